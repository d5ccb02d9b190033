"""Tests that are scripts: each executable in tests/scripts, and the proofs of installation.

A script of tests/scripts runs once on each host, as HOST/script/NAME, in an empty directory. It
exits with 0 to pass and with 77 to be skipped. The host's programs and ours are first on its PATH:

  OMPI_PREFIX, OMPI_SERIES    the host's prefix, and 4.1 or 5.0
  OSC_RDMA_PREFIX             where the component is installed
  OSC_RDMA_TOP                the top of the source
  OSC_RDMA_PROGRAMS           the built test programs and route_check.so, if the script names this
  OSC_RDMA_TEST_PLUGINS       the simulated NIC and accelerator, if the script names this
"""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from . import compiler, component, process, programs
from .component import Build
from .header import Header
from .model import Attempt, Test
from .places import TESTS, TOP

DEFAULT_LIMIT = 120


def _environment(build: Build, script: Path) -> dict[str, str]:
    host, text = build.host, script.read_text()
    environment = {
        "PATH": f"{build.prefix}/bin:{host.prefix}/bin:{os.environ['PATH']}",
        "OMPI_PREFIX": str(host.prefix), "OMPI_SERIES": host.series,
        "OSC_RDMA_PREFIX": str(build.prefix), "OSC_RDMA_TOP": str(TOP),
        "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    if "OSC_RDMA_PROGRAMS" in text:
        compiler.route_check(host)
        for source in programs.sources():
            if Header(source).allows_series(host.series):
                compiler.program(host, source)
        environment["OSC_RDMA_PROGRAMS"] = str(compiler.program_directory(host))
    if "OSC_RDMA_TEST_PLUGINS" in text:
        environment["OSC_RDMA_TEST_PLUGINS"] = str(compiler.test_plugins(build))
    return environment


def _run_on(build: Build, script: Path, limit: int, attempt: Attempt) -> None:
    process.run(attempt, [script], limit, _environment(build, script)).require_success()


def _run_proof(script: Path, limit: int, attempt: Attempt) -> None:
    process.run(attempt, [script], limit).require_success()


def tests(builds: list[Build]) -> Iterator[Test]:
    for script in sorted(TESTS.glob("scripts/*")):
        if not script.is_file() or not os.access(script, os.X_OK):
            continue
        header = Header(script)
        limit, slow = header.number("limit", DEFAULT_LIMIT), "slow" in header
        for build in builds:
            if header.allows_series(build.host.series):
                yield Test(f"{build.name}/script/{script.stem}",
                           functools.partial(_run_on, build, script, limit),
                           default=not slow, heavy=slow, alone="alone" in header,
                           prepare=functools.partial(component.install, build))

    for script in sorted(TOP.glob("scripts/prove-*")):
        header = Header(script)
        yield Test(f"install/{script.name.removeprefix('prove-')}",
                   functools.partial(_run_proof, script, header.number("limit", DEFAULT_LIMIT)),
                   default="slow" not in header, heavy="slow" in header, alone="alone" in header)
