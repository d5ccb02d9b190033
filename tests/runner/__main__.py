"""Builds the component, and runs its tests.

With no flag it runs a few minutes of them on the Open MPI on PATH, or else on the distribution's.
--ci and --full add other hosts, of which Open MPI 5.0.7 is built from source the first time.

A test's name is HOST/SETUP/PROGRAM, HOST/unit/NAME, HOST/script/NAME, lint/NAME or install/NAME. A
pattern is a shell pattern for a name or its first parts; with no slash, for any one part. It may
choose any set-up, and, if it begins with a host's name, any host. Slow tests, the outside suites
and the applications need --full, or a pattern whose last part names them.

  scripts/test 'lock_*'
  scripts/test '*/tcp/*'
  scripts/test lint
  scripts/test '5.0/tcp/mpich:*' '4.1/*/app:nwchem'
"""

import argparse
import io
import os
import re
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from . import (apps, armci, coverage, lint, mpi4py, mpich, opencoarrays, plan, programs, roce,
               scripts, units)
from .execution import Run
from .header import assignments
from .launch import Launcher, Overrides
from .model import Failure, Test, Tier
from .plan import Plan
from .selection import Exclusions, is_selected, names_host
from .setups import SETUPS

# The outside suites, each with the first tier that runs any of it.
_SUITES = (("armci", Tier.CI, armci.tests), ("mpich", Tier.CI, mpich.tests),
           ("mpi4py", Tier.FULL, mpi4py.tests), ("opencoarrays", Tier.FULL, opencoarrays.tests))


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__,
                                     epilog=f"set-ups: {' '.join(SETUPS)}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN")
    add("--ci", dest="tier", action="store_const", const=Tier.CI, default=Tier.QUICK,
        help="add the other hosts, more set-ups, the outside suites and all linters")
    add("--full", dest="tier", action="store_const", const=Tier.FULL,
        help="every test on every host and set-up (hours)")
    add("--list", action="store_true", help="name the tests, and run none")
    add("--build", action="store_true", help="build the component for the tests, and run none")
    add("--coverage", action="store_true", help="measure line coverage of the component's source")
    add("-j", "--jobs", type=_positive, default=max(3, len(os.sched_getaffinity(0)) // 2),
        help="tests to run at a time (default: %(default)s)")
    add("-v", "--verbose", action="store_true", help="name each test that passes, with its time")
    add("-x", "--fail-fast", action="store_true", help="start no more tests after a failure")
    add("--mca", action="append", default=[], metavar="NAME=VALUE", help="add to every MPI job")
    add("--limit", type=_positive, metavar="SECONDS", help="replace every MPI job's time limit")
    add("--stock", action="store_true", help="run the MPI jobs without osc-rdma, to compare")
    add("--excluded", action="store_true", help="also run what tests/exclusions.txt leaves out")
    return parser.parse_intermixed_args()


def _all_tests(options: argparse.Namespace, plans: list[Plan]) -> Iterator[Test]:
    """Yields the long tests first, so that the run does not end waiting for one."""
    overrides = Overrides(options.stock, assignments(" ".join(options.mca)), options.limit)
    launchers = [Launcher(each, SETUPS[name], overrides) for each in plans for name in each.setups]
    unsanitized = [each for each in launchers if not each.build.is_sanitized]
    if not options.stock:
        yield from scripts.tests([each for each in plans if not each.build.is_sanitized])
        yield from units.tests(plans)
    if not options.stock and not options.coverage:
        yield from lint.tests()
    yield from apps.tests(unsanitized)
    # Listing a suite means downloading it, which a run of other tests should not wait for.
    for name, tier, suite_tests in _SUITES:
        if (options.tier == Tier.FULL or (options.tier >= tier and not options.patterns)
                or any(re.search(rf"(^|/){name}", pattern) for pattern in options.patterns)):
            yield from suite_tests(unsanitized)
    yield from programs.tests(launchers)
    yield from roce.tests(plans, overrides)


def _choose(options: argparse.Namespace, plans: list[Plan]) -> list[Test]:
    exclusions = Exclusions()
    chosen, left_out = [], 0
    for test in _all_tests(options, plans):
        if is_selected(test, options.patterns, options.tier):
            reason = None if options.excluded else exclusions.reason_for(test)
            if options.list:
                print(test.name + (f"  (left out: {reason})" if reason else ""))
            if reason:
                left_out += 1
            else:
                chosen.append(test)
    for pattern in options.patterns:
        if not any(is_selected(test, [pattern], options.tier) for test in chosen):
            raise Failure(f"no test to run matches {pattern}; see --list and --excluded")
    if left_out and not options.list:
        print(f"Left out by tests/exclusions.txt: {left_out}")
    return chosen


def _test(options: argparse.Namespace, run: Run) -> None:
    plans = plan.plans("gcov" if options.coverage else "checked",
                       options.tier > Tier.QUICK or any(map(names_host, options.patterns)))
    if options.coverage or options.stock:
        plans = [each for each in plans if not each.build.is_sanitized]
    builds = [each.build for each in plans]
    tests = _choose(options, plans)
    if options.list:
        return
    with ThreadPoolExecutor(options.jobs) as pool:
        for step in [pool.submit(test.prepare) for test in tests if test.prepare]:
            step.result()
    if options.build:
        return
    if options.coverage:
        coverage.reset(builds)
    run.execute(tests, options.jobs)
    if options.coverage:
        percent = coverage.report(builds)
        is_whole = options.tier > Tier.QUICK and not options.patterns
        if is_whole and percent < coverage.REQUIRED_PERCENT:
            run.failed.append(f"coverage is below {coverage.REQUIRED_PERCENT}%")


def main() -> int:
    options = _parse_arguments()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.list:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    run = Run(options.verbose, options.fail_fast)
    try:
        _test(options, run)
    except Failure as failure:
        print(failure)
        run.failed.append("preparing the tests")
    except KeyboardInterrupt:
        run.failed.append("the run was interrupted")
    if run.failed or not (options.list or options.build):
        run.summarise()
    return 1 if run.failed else 0


if __name__ == "__main__":
    sys.exit(main())
