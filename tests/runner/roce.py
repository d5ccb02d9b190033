"""The set-ups on a real verbs device: Soft-RoCE, in the emulated machine of tests/support/on-roce.

A boot is slow, so the machine stays up from one test to the next. So is a job, so only the cases
and the model run there, and each alone.
"""

import atexit
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Optional

from . import process, programs
from .hosts import REFERENCE
from .launch import Launcher, Overrides
from .model import Failure, Skip, Test, Tier
from .places import LOGS, TESTS
from .plan import Plan
from .setups import PML_UCX, UCX, Setup
from .steps import need_packages

_HOSTS = 3  # a job takes two, unless it asks for more
_BOOT_LIMIT = 300
_PACKAGES = ("qemu-system-x86", "busybox-static", "kmod", "iproute2", "ibverbs-providers")
_JOB_QUEUE = TESTS / "support" / "job-queue"


@dataclass(frozen=True)
class Flavor:
    """One way to use the device."""

    name: str
    nic: str  # as in Setup
    mca: Mapping[str, str]
    environment: Mapping[str, str]


_FLAVORS = (
    # Under btl/uct, UCX's registration cache misses an munmap, and the NIC then writes to pages
    # that are gone, for stock too. Open MPI's own cache, above it, stays on.
    Flavor("roce", "uct",
           {"pml": "ob1", "btl": "self,sm,tcp,uct", "btl_uct_memory_domains": "rxe0"},
           {"UCX_IB_REG_METHODS": "direct"}),
    Flavor("roce-ucp", UCX, PML_UCX, {"UCX_TLS": "rc_verbs,ud_verbs,self"}),
)

# The suffix of a set-up's name, the delay of its wire each way, its slowdown, and what CI runs on
# it. One case waits for tens of thousands of round trips in turn, and takes 13 minutes.
_WIRES = (
    ("", "", 5, ("model@1", "threads_one_window")),
    ("-delayed", "5ms", 20, ("fence_then_other_epochs",)),
)


class _Machine:
    """Runs one job at a time. It sees the logs' directory as we do, which is how jobs reach it."""

    def __init__(self, delay: str) -> None:
        self._delay = delay
        self._directory = tempfile.TemporaryDirectory(prefix=".roce.", dir=LOGS)
        self.queue = Path(self._directory.name)
        with open(self.queue / "log", "ab") as log:
            self._child = subprocess.Popen(
                [TESTS / "support" / "on-roce", str(_HOSTS), _JOB_QUEUE, self.queue, "serve"],
                env={**os.environ, **process.NO_DEVICE_SEARCH, "ROCE_SHARE": str(LOGS),
                     "ROCE_DELAY": delay},
                cwd=self.queue, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def await_boot(self) -> None:
        deadline = time.monotonic() + _BOOT_LIMIT
        while not (self.queue / "ready").exists():
            if self._child.poll() == process.SKIP_STATUS:
                raise Skip("Soft-RoCE needs Debian's kernel for amd64, which apt cannot fetch")
            if (self._child.poll() is not None or time.monotonic() > deadline
                    or process.interrupted.is_set()):
                log = (self.queue / "log").read_text(errors="replace")
                raise Failure(f"the emulated machine did not boot\n{log}")
            time.sleep(0.1)

    def can_serve(self, delay: str) -> bool:
        """A job that overran its limit is still running there."""
        return (delay == self._delay and self._child.poll() is None
                and (self.queue / "ready").exists() and not (self.queue / "job").exists())

    def stop(self) -> None:
        self._child.terminate()
        self._child.wait()
        self._directory.cleanup()


_machine: Optional[_Machine] = None


@atexit.register
def _stop_machine() -> None:
    global _machine
    if _machine:
        _machine.stop()
        _machine = None


def _running_machine(delay: str) -> _Machine:
    global _machine
    if _machine and _machine.can_serve(delay):
        return _machine
    _stop_machine()
    if os.uname().machine != "x86_64":
        raise Skip("the emulated machine for Soft-RoCE runs this one's programs, and is an x86-64")
    try:
        need_packages(*_PACKAGES)
    except Failure as failure:
        raise Skip(f"Soft-RoCE needs Debian's {', '.join(_PACKAGES)}") from failure
    _machine = _Machine(delay)
    _machine.await_boot()
    return _machine


@dataclass(frozen=True)
class _RoceLauncher(Launcher):
    delay: str

    def on_hosts(self, nodes: int) -> list[str]:
        if nodes > _HOSTS:
            raise Failure(f"the emulated machine has {_HOSTS} hosts, not {nodes}")
        return [str(_JOB_QUEUE), str(_running_machine(self.delay).queue), "run"]


def _setup(flavor: Flavor, suffix: str, slowdown: int) -> Setup:
    # Jobs come one at a time, and each host has a /dev/shm of its own.
    environment = {"OMPI_MCA_btl_sm_backing_directory": "/dev/shm", **flavor.environment}
    return Setup(flavor.name + suffix, {"osc": "rdma,sm", **flavor.mca}, nodes=2, nic=flavor.nic,
                 environment=environment, slowdown=slowdown)


def _tests_of(launcher: Launcher, in_ci: tuple[str, ...]) -> Iterator[Test]:
    wanted = {"model", "dirty_heap", *(case.stem for case in TESTS.glob("cases/*.c"))}
    found = {test.name.rsplit("/", 1)[1]: test for test in programs.tests([launcher])}
    if missing := set(in_ci) - set(found):
        raise Failure(f"{launcher.setup.name} names tests that do not exist: {sorted(missing)}")
    for name, test in found.items():
        if name.partition("@")[0] in wanted:
            yield replace(test, tier=Tier.CI if name in in_ci else Tier.FULL, alone=True)


def tests(plans: list[Plan], overrides: Overrides) -> Iterator[Test]:
    """Those on one wire come together, since a change of wire is a boot."""
    for plan in plans:
        if plan.build.name == REFERENCE.name:  # the distribution's Open MPI has no btl/uct
            for suffix, delay, slowdown, in_ci in _WIRES:
                for flavor in _FLAVORS:
                    launcher = _RoceLauncher(plan, _setup(flavor, suffix, slowdown), overrides,
                                             delay)
                    yield from _tests_of(launcher, in_ci)
