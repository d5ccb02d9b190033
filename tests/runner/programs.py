"""The C programs of tests/cases and tests/programs, as tests."""

import functools
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from . import compiler, setups
from .header import Header, assignments
from .hosts import REFERENCE
from .launch import DEFAULT_LIMIT, Job, Launcher
from .model import Attempt, Failure, Test, Tier
from .places import TESTS, TOP
from .process import SKIP_STATUS, Result


def _sources() -> list[Path]:
    return sorted([*TESTS.glob("cases/*.c"), *TESTS.glob("programs/*.c")])


def _judge(header: Header, result: Result) -> None:
    if "expect-abort" not in header or result.status == SKIP_STATUS:
        result.require_success()
    elif result.status == 0:
        raise Failure("it should have aborted")
    for pattern in header.lines("expect-abort") + header.lines("expect-output"):
        if not re.search(pattern, result.output, re.MULTILINE):
            raise Failure(f"the output does not match {pattern}")


def _run(launcher: Launcher, source: Path, header: Header, mca: str, attempt: Attempt) -> None:
    if "ranks" not in header:
        raise Failure(f"{source.name} does not begin with /* ranks: N */")
    routes = " ".join(header.words("routes"))
    job = Job([compiler.program(launcher.build, source)], header.number("ranks"),
              limit=header.number("limit", DEFAULT_LIMIT), mca=assignments(mca),
              nodes=header.number("nodes"), cyclic="cyclic" in header,
              routes={} if routes == "none" else assignments(routes),
              evidence=() if routes == "none" else ("checked",))
    launcher.run(attempt, job, functools.partial(_judge, header))


def _tier(launcher: Launcher, source: Path, header: Header) -> Tier:
    if "slow" in header or ("long" in header and launcher.build.is_sanitized):
        return Tier.FULL
    is_named = "setups" in header and launcher.build.name == REFERENCE.name
    is_light = launcher.setup.name in launcher.plan.light and source.parent.name == "programs"
    if (is_named or is_light) and "long" not in header:
        return min(launcher.tier, Tier.CI)
    return launcher.tier


def _on(launcher: Launcher, source: Path, header: Header) -> Iterator[Test]:
    build, setup = launcher.build, launcher.setup
    if not header.allows_series(build.host.series) or not any(
            fnmatchcase(setup.name, pattern) for pattern in header.words("setups") or ["*"]):
        return
    if setup.has_checker or (setup.nodes > 1 and "one-node" in header):
        return
    if setup.is_strict and (source.stem.startswith("lax_") or "lenient" in header):
        return
    runs = header.lines("mca") or [""]
    for number, mca in enumerate(runs, 1):
        yield launcher.test(source.stem + (f"@{number}" if len(runs) > 1 else ""),
                            functools.partial(_run, launcher, source, header, mca),
                            _tier(launcher, source, header), heavy="slow" in header,
                            alone="alone" in header)


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    headers = {source: Header(source) for source in _sources()}
    for source, header in headers.items():
        for pattern in header.words("setups"):
            if not any(fnmatchcase(name, pattern) for name in setups.SETUPS):
                raise Failure(f"{source.relative_to(TOP)}: no set-up is called {pattern}")
    for launcher in launchers:
        for source, header in headers.items():
            if launcher.plan.has(source.stem):
                yield from _on(launcher, source, header)
