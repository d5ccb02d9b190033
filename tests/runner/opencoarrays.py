"""The suite of OpenCoarrays 2.10.2, the runtime of GNU Fortran's coarrays, as opencoarrays:NAME."""

import functools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from . import outside
from .hosts import Host
from .launch import Job, Launcher
from .model import Attempt, Failure, Test, Tier
from .process import Result
from .steps import locked, need_packages, once, output_of

LIMIT = 600


@once
def _configured(host: Host) -> Path:
    need_packages("cmake", "gfortran")
    directory = outside.build_directory("opencoarrays", host)
    with locked(directory):
        if not (directory / "Makefile").exists():
            output_of(["cmake", "-S", outside.source_of("open-coarrays"), "-B", directory,
                       "-DCMAKE_BUILD_TYPE=Release", f"-DMPI_C_COMPILER={host.program('mpicc')}",
                       f"-DMPI_Fortran_COMPILER={host.program('mpifort')}",
                       f"-DMPIEXEC_EXECUTABLE={host.program('mpirun')}"])
    return directory


@once
def _build(host: Host) -> None:
    with locked(_configured(host)):
        output_of(["make", f"-j{os.cpu_count()}"], _configured(host))


def _listed_runs(host: Host) -> Iterator[tuple[str, Job, str]]:
    """Yields the name, the job and the sign of success of each test that cafrun would start."""
    listing = json.loads(output_of(["ctest", "--show-only=json-v1"], _configured(host)))
    for test in listing["tests"]:
        if "-np" in test["command"]:
            ranks, *command = test["command"][test["command"].index("-np") + 1:]
            properties = {each["name"]: each["value"] for each in test["properties"]}
            yield (test["name"], Job(command, int(ranks), LIMIT),
                   "|".join(properties["PASS_REGULAR_EXPRESSION"]))


def _judge(success: str, result: Result) -> None:
    result.require_success()
    if not re.search(success, result.output, re.DOTALL):  # as in CTest
        raise Failure(f'it did not print "{success}"')


def _run(launcher: Launcher, job: Job, success: str, attempt: Attempt) -> None:
    _build(launcher.build.host)
    launcher.run(attempt, job, functools.partial(_judge, success))


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    for launcher in filter(outside.is_on_node_or_tcp, launchers):
        if launcher.build.host.is_distribution:  # the reference is built without Fortran
            for name, job, success in _listed_runs(launcher.build.host):
                yield launcher.test(f"opencoarrays:{name}",
                                    functools.partial(_run, launcher, job, success), Tier.FULL)
