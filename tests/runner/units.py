"""The unit tests of tests/unit, as HOST/unit/NAME. They link the component and need no mpirun."""

import functools
from collections.abc import Iterator
from pathlib import Path

from . import compiler, process
from .component import Build
from .header import Header
from .launch import DEFAULT_LIMIT, SANITIZER_ENVIRONMENT
from .model import Attempt, Test
from .places import TESTS
from .plan import Plan


def _run(build: Build, source: Path, limit: int, attempt: Attempt) -> None:
    program = compiler.program(build, source)
    process.run(attempt, [program], limit,
                SANITIZER_ENVIRONMENT.get(build.variant)).require_success()


def tests(plans: list[Plan]) -> Iterator[Test]:
    for source in sorted(TESTS.glob("unit/*.c")):
        limit = Header(source).number("limit", DEFAULT_LIMIT)
        for plan in (each for each in plans if each.has(source.stem)):
            yield Test(f"{plan.build.name}/unit/{source.stem}",
                       functools.partial(_run, plan.build, source, limit), plan.tier,
                       prepare=functools.partial(compiler.component_archive, plan.build))
