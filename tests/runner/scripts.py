"""Tests that are scripts: each executable in tests/scripts, and the proofs of installation.

A script of tests/scripts runs once on each host, as HOST/script/NAME, in an empty directory. It
exits with 0 to pass and with 77 to be skipped. The host's programs and ours are first on its PATH:

  OMPI_PREFIX, OMPI_SERIES    the host's prefix, and 4.1 or 5.0
  OSC_RDMA_PREFIX             where the component is installed
  OSC_RDMA_TOP                the top of the source
  OSC_RDMA_PRELOADS           a rank's LD_PRELOAD, for "served" in tests/support/expect.sh
  OSC_RDMA_PROGRAMS           holds each of tests/programs that the script names in it
  OSC_RDMA_TEST_PLUGINS       the simulated NIC and accelerator, if the script names this
"""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

from . import compiler, component, launch, process
from .component import Build
from .header import Header
from .model import Attempt, Test, Tier
from .places import TESTS, TOP
from .plan import Plan

DEFAULT_LIMIT = 120


def _environment(build: Build, script: Path) -> dict[str, str]:
    host, text = build.host, script.read_text()
    environment = {
        "PATH": f"{build.prefix}/bin:{host.prefix}/bin:{os.environ['PATH']}",
        "OMPI_PREFIX": str(host.prefix), "OMPI_SERIES": host.series,
        "OSC_RDMA_PREFIX": str(build.prefix), "OSC_RDMA_TOP": str(TOP),
        "OSC_RDMA_SOURCE": str(component.SOURCE), "OSC_RDMA_PRELOADS": launch.preloads(build),
        "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    for name in re.findall(r"\$OSC_RDMA_PROGRAMS/(\w+)", text):
        program = compiler.program(build, TESTS / "programs" / f"{name}.c")
        environment["OSC_RDMA_PROGRAMS"] = str(program.parent)
    if "OSC_RDMA_TEST_PLUGINS" in text:
        environment["OSC_RDMA_TEST_PLUGINS"] = str(compiler.test_plugins(build))
    return environment


def _run(script: Path, limit: int, build: Optional[Build], attempt: Attempt) -> None:
    environment = launch.own_btl_files(attempt) | (_environment(build, script) if build else {})
    process.run(attempt, [script], limit, environment).require_success()


def _test(name: str, script: Path, header: Header, plan: Optional[Plan] = None) -> Test:
    tier = Tier.FULL if "slow" in header else Tier.QUICK if "quick" in header else Tier.CI
    build = plan.build if plan else None
    return Test(name, functools.partial(_run, script, header.number("limit", DEFAULT_LIMIT), build),
                max(tier, plan.tier) if plan else tier, heavy="slow" in header,
                alone="alone" in header,
                prepare=functools.partial(component.install, build) if build else None)


def tests(plans: list[Plan]) -> Iterator[Test]:
    for script in sorted(TOP.glob("scripts/prove-*")):
        yield _test(f"install/{script.name.removeprefix('prove-')}", script, Header(script))
    for script in sorted(TESTS.glob("scripts/*")):
        if script.is_file() and os.access(script, os.X_OK):
            header = Header(script)
            for plan in plans:
                if header.allows_series(plan.build.host.series):
                    yield _test(f"{plan.build.name}/script/{script.stem}", script, header, plan)
