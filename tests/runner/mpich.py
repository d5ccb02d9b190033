"""MPICH's RMA suite (test/mpi/rma of MPICH 4.0.2), as the tests mpich:NAME."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import outside
from .hosts import Host
from .launch import Job, Launcher
from .model import Attempt, Failure, Test
from .process import Result
from .steps import once

LIMIT = 180  # as in MPICH's own runner, unless its list gives another

# On the ranks that the suite gives it, accfence2_am finds its sums too large and makes no window.
WINDOWLESS = {"allocmem", "accfence2_am"}

# Beside other jobs each round trip can cost a time slice, and these then overrun the limit.
MANY_ROUND_TRIPS = {"atomic_rmw_gacc", "large_acc_flush_local", "manyget"}

_CONFIGURATION = "".join(f"#define {macro}\n" for macro in (
    "HAVE_STDARG_H", "HAVE_STDLIB_H", "HAVE_STRING_H", "HAVE_UNISTD_H", "HAVE_MPI_WIN_CREATE",
    "USE_STRICT_MPI", "THREAD_PACKAGE_NAME THREAD_PACKAGE_NONE"))

# dtpools uses two names that MPI 3.0 removed.
_DTPOOLS_CONFIGURATION = "".join(
    f"#undef MPI_Type_{kind}\n#define MPI_Type_{kind} MPI_Type_create_{kind}\n"
    for kind in ("hvector", "hindexed"))


def _suite() -> Path:
    return outside.source_of("mpich") / "test" / "mpi"


def _listed_runs() -> Iterator[list[str]]:
    """Yields the suite's own list, less a benchmark and what MPICH runs only on request (@)."""
    for line in (_suite() / "rma" / "testlist.in").read_text().splitlines():
        if line and line[0] not in "#@" and "-iter=10000" not in line:
            yield line.replace("arg=", "").split()


def _datatype_runs() -> Iterator[list[str]]:
    """Yields a fixed sample of the random derived datatypes. Accumulates take no mixed types."""
    programs: dict[str, str] = {}
    for line in (_suite() / "maint" / "dtp-test-config.txt").read_text().splitlines():
        if line.startswith("rma/"):
            fields = line[len("rma/"):].split(":")
            programs.setdefault(fields[0], fields[4])
    seed = 0
    for name, ranks in programs.items():
        mixed = ",MPI_INT:4+MPI_DOUBLE:8" if name.startswith(("get", "put", "epoch")) else ""
        for counts, sizes in [("1,17,1018", 4), ("65530", 2)][:1 if int(ranks) > 2 else 2]:
            seed += 1
            yield [name, ranks, f"-typelist=MPI_INT{mixed}", f"-counts={counts}",
                   f"-testsizes={sizes}", f"-seed={seed}"]


def _compiler(host: Host) -> list[str]:
    directories = (outside.build_directory("mpich", host) / "include", _suite() / "include",
                   _suite() / "dtpools" / "include", _suite() / "rma")
    return [*outside.WITH_SYSTEM_COMPILER, str(host.program("mpicc")), "-O0", "-g", "-w",
            *(f"-I{d}" for d in directories)]


@once
def _library(host: Host) -> Path:
    sources = [*(_suite() / "util" / f"mtest{part}.c" for part in ("", "_common", "_single")),
               *_suite().glob("dtpools/src/*.c")]
    return outside.build_library(
        outside.build_directory("mpich", host) / "libmtest.a", [*_compiler(host), *sources],
        {"include/mpitestconf.h": _CONFIGURATION, "dtpoolsconf.h": _DTPOOLS_CONFIGURATION})


def _automake_words(variable: str) -> list[str]:
    makefile = (_suite() / "rma" / "Makefile.am").read_text()
    found = re.search(rf"^{variable} *=(.*)", makefile, re.MULTILINE)
    return found[1].replace("$(AM_CPPFLAGS)", "").split() if found else []


@once
def _program(host: Host, name: str) -> Path:
    sources = [_suite() / "rma" / file for file in _automake_words(f"{name}_SOURCES")
               or [f"{name}.c"] if file.endswith(".c")]
    return outside.build_program(
        outside.build_directory("mpich", host) / name,
        [*_compiler(host), *_automake_words(f"{name}_CPPFLAGS"), *sources, _library(host)])


def _judge(result: Result) -> None:
    result.require_success()
    if outside.said(result.output) != [" No Errors"]:
        raise Failure('it printed more or less than "No Errors"')


def _run(launcher: Launcher, words: list[str], attempt: Attempt) -> None:
    name, ranks, *arguments = words
    has_limit = arguments and arguments[-1].startswith("timeLimit=")
    limit = int(arguments.pop().partition("=")[2]) if has_limit else LIMIT
    # MPITEST_MAXBUFFER bounds each dtpools buffer, which is otherwise 1 GiB.
    job = Job([_program(launcher.build.host, name), *arguments], int(ranks), limit,
              environment={"MPITEST_MAXBUFFER": str(16 << 20)},
              evidence=("idle",) if name in WINDOWLESS else ("checked",))
    launcher.run(attempt, job, _judge)


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    runs = [*_listed_runs(), *_datatype_runs()]
    totals = Counter(words[0] for words in runs)
    for launcher in launchers:
        seen: Counter[str] = Counter()
        for words in runs:
            name = words[0]
            seen[name] += 1
            suffix = f"@{seen[name]}" if totals[name] > 1 else ""
            yield launcher.test(f"mpich:{name}{suffix}", functools.partial(_run, launcher, words),
                                outside.tier_of(launcher), alone=name in MANY_ROUND_TRIPS)
