"""The one-sided tests of mpi4py 4.0.3, as mpi4py:CLASS."""

import functools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import outside
from .hosts import Host
from .launch import Job, Launcher
from .model import Attempt, Failure, Test, Tier
from .process import Result
from .steps import locked, need_packages, once, output_of

PYTHON = "/usr/bin/python3"  # the one that python3-dev is for
MODULES = ("test_win", "test_rma", "test_rma_nb")
RANKS = 4
LIMIT = 600


def _suite() -> Path:
    return outside.source_of("mpi4py") / "test"


@once
def _package(host: Host) -> Path:
    """Builds mpi4py for this host, and returns its place. Debian 12's Cython is too old for it."""
    need_packages("python3-dev", "python3-setuptools", "python3-numpy")
    package = outside.build_directory("mpi4py", host) / "lib"
    with locked(package):
        if not package.exists():
            print(f"Building mpi4py for Open MPI {host.name}", flush=True)
            with outside.scratch_beside(package) as scratch:
                shutil.copytree(_suite().parent, scratch / "source")
                output_of([*outside.WITH_SYSTEM_COMPILER, "CFLAGS=-O0",
                           f"PYTHONPATH={outside.source_of('cython')}",
                           f"MPICC={host.program('mpicc')}", PYTHON, "-B", "setup.py", "build",
                           "--build-lib", scratch / package.name], scratch / "source")
    return package


def _judge(result: Result) -> None:
    result.require_success()
    counts = [int(count) for count in re.findall(r"Ran (\d+) test", result.output)]
    if len(counts) != RANKS or 0 in counts:
        raise Failure("not every rank ran tests")


def _run(launcher: Launcher, module: str, name: str, attempt: Attempt) -> None:
    job = Job([PYTHON, "-B", _suite() / f"{module}.py", "--verbose", name], RANKS, LIMIT,
              environment={"PYTHONPATH": str(_package(launcher.build.host))})
    launcher.run(attempt, job, _judge)


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    for module in MODULES:
        names = re.findall(r"^class (Test\w+)", (_suite() / f"{module}.py").read_text(), re.M)
        for launcher in filter(outside.is_on_node_or_tcp, launchers):
            for name in names:
                yield launcher.test(f"mpi4py:{module}.{name}",
                                    functools.partial(_run, launcher, module, name), Tier.FULL)
