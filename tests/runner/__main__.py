"""Builds the component for each Open MPI, and runs the linters and the tests.

A test's name is HOST/SETUP/PROGRAM, HOST/script/NAME, lint/NAME or install/NAME. A pattern is a
shell pattern for a name or its first parts; with no slash, for any one part. Slow tests, the
outside suites and the applications need --full, or a pattern whose last part names them.

  scripts/test lint
  scripts/test '5.0/tcp/*'
  scripts/test '*/*/lock_*'
  scripts/test '5.0/tcp/mpich:*' '4.1/*/app:nwchem'
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from . import apps, armci, coverage, hosts, lint, mpich, programs, scripts
from .component import Build
from .execution import Run
from .header import assignments
from .launch import Launcher, Overrides
from .model import Failure, Test
from .selection import Exclusions, is_selected
from .setups import SETUPS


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
    add("--full", action="store_true", help="every test on every host and set-up (hours)")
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


def _all_tests(options: argparse.Namespace, builds: list[Build]) -> Iterator[Test]:
    """Yields the long tests first, so that the run does not end waiting for one."""
    overrides = Overrides(options.stock, assignments(" ".join(options.mca)), options.limit)
    ours = not options.coverage and not options.stock
    sanitized = [Build(hosts.REFERENCE, "asan")] if ours else []
    launchers = [Launcher(build, setup, overrides)
                 for build in builds + sanitized for setup in SETUPS.values()]
    if ours:
        yield from lint.tests()
    if not options.stock:
        yield from scripts.tests(builds)
    yield from apps.tests(launchers)
    # Listing a suite means downloading it, which a run of other tests should not wait for.
    for name, suite_tests in (("armci", armci.tests), ("mpich", mpich.tests)):
        if options.full or not options.patterns or any(name in p for p in options.patterns):
            yield from suite_tests([each for each in launchers if each.build in builds])
    yield from programs.tests(launchers)


def _choose(options: argparse.Namespace, builds: list[Build]) -> list[Test]:
    exclusions = Exclusions()
    chosen, left_out = [], 0
    for test in _all_tests(options, builds):
        if is_selected(test, options.patterns, options.full):
            reason = None if options.excluded else exclusions.reason_for(test)
            if options.list:
                print(test.name + (f"  (left out: {reason})" if reason else ""))
            if reason:
                left_out += 1
            else:
                chosen.append(test)
    for pattern in options.patterns:
        if not any(is_selected(test, [pattern], options.full) for test in chosen):
            raise Failure(f"no test to run matches {pattern}; see --list and --excluded")
    if left_out and not options.list:
        print(f"Left out by tests/exclusions.txt: {left_out}")
    return chosen


def _test(options: argparse.Namespace, run: Run) -> None:
    variant = "gcov" if options.coverage else "plain"
    builds = [Build(host, variant) for host in (hosts.REFERENCE, hosts.system_host())]
    tests = _choose(options, builds)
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
        if not options.patterns and percent < coverage.REQUIRED_PERCENT:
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
