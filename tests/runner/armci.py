"""The tests of ARMCI-MPI 0.4, the layer between Global Arrays and MPI, as armci:NAME@MODE."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from . import outside
from .hosts import Host
from .launch import Job, Launcher
from .model import Attempt, Failure, Test, Tier
from .process import Result
from .steps import once

RANKS = 2  # as in its own "make check"
LIMIT = 120  # armci-test sleeps a lot

# ARMCI-MPI avoids derived datatypes when it is built on Open MPI; "direct" makes it use them.
MODES: dict[str, dict[str, str]] = {
    "default": {},
    "create": {"ARMCI_USE_WIN_ALLOCATE": "0"},
    "direct": {"ARMCI_STRIDED_METHOD": "DIRECT", "ARMCI_IOV_METHOD": "DIRECT"},
}


def _source() -> Path:
    return outside.source_of("armci-mpi")


def _listed_programs() -> list[Path]:
    """Returns the suite's own TESTS, less ctree/ (no MPI calls) and three long benchmarks."""
    names = []
    for makefile in _source().glob("tests/**/Makefile.mk"):
        for block in re.findall(r"^TESTS.*?(?:\n\n|\Z)", makefile.read_text(), re.M | re.S):
            names += re.findall(r"tests/\S+", re.sub("#.*", "", block))
    return sorted(Path(name) for name in names if not re.search("/ctree/|_latency$|-perf$", name))


def _compiler(host: Host) -> list[str]:
    return [*outside.WITH_SYSTEM_COMPILER, str(host.program("mpicc")), "-O1", "-g", "-w",
            f"-I{outside.build_directory('armci', host)}", f"-I{_source() / 'src'}"]


@once
def _library(host: Host) -> Path:
    sources = re.findall(r"src/[a-z_-]*\.c", (_source() / "Makefile.am").read_text())
    configuration = "".join(f"#define HAVE_{header}_H 1\n"
                            for header in ("ERRNO", "STDINT", "STRING", "UNISTD"))
    return outside.build_library(outside.build_directory("armci", host) / "libarmci.a",
                                 [*_compiler(host), *(_source() / file for file in sources)],
                                 {"armciconf.h": configuration})


@once
def _program(host: Host, program: Path) -> Path:
    sources = [f"{program}.c"]
    if program.name == "test_parmci":
        sources.append(f"{program}_lib.c")
    elif program.parent.name == "lu":
        sources.append(f"{program.parent}/lu_timing.c")
    return outside.build_program(
        outside.build_directory("armci", host) / program.name,
        [*_compiler(host), *(_source() / file for file in sources), _library(host)])


def _judge(result: Result) -> None:
    result.require_success()
    if any(re.search(r"\bfail(ed)?\b", line, re.I) for line in outside.said(result.output)):
        raise Failure("it reported a failure, though it exited with 0")


def _run(launcher: Launcher, program: Path, mode: str, attempt: Attempt) -> None:
    # Some of these use ARMCI's groups and messages alone, and make no window.
    job = Job([_program(launcher.build.host, program)], RANKS, LIMIT, environment=MODES[mode],
              evidence=("checked", "idle"))
    launcher.run(attempt, job, _judge)


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    programs = _listed_programs()
    for launcher in launchers:
        for program in programs:
            # The modes do nothing to the tests of plain MPI.
            for mode in ["default"] if program.parent.name == "mpi" else list(MODES):
                yield launcher.test(f"armci:{program.name}@{mode}",
                                    functools.partial(_run, launcher, program, mode),
                                    outside.tier_of(launcher) if mode == "default" else Tier.FULL)
