"""Starts an MPI job on a build and set-up, and proves that the component served it."""

import functools
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from . import compiler, component, process, races
from .component import Build
from .model import Attempt, Failure, Skip, Test, Tier
from .places import TESTS
from .plan import Plan
from .process import Result
from .setups import Setup, expected_routes
from .steps import Command, once, output_of

DEFAULT_LIMIT = 60

# Open MPI itself leaks, so leaks are left to the tests that count them. Its and UCX's hooks on
# madvise run in a thread that ThreadSanitizer has already let go, and crash it.
SANITIZER_ENVIRONMENT = {
    "asan": {"ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
             "UBSAN_OPTIONS": "print_stacktrace=1"},
    "tsan": {"TSAN_OPTIONS": f"suppressions={TESTS / 'support' / 'tsan' / 'suppressions'}",
             "UCX_MEM_EVENTS": "no", "OMPI_MCA_memory": "^patcher"},
}


@dataclass(frozen=True)
class Job:
    command: Command
    ranks: int
    limit: int = DEFAULT_LIMIT
    mca: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    nodes: Optional[int] = None  # how many pretend hosts, where the set-up has any
    cyclic: bool = False  # ranks are dealt to those hosts in turn
    routes: Mapping[str, str] = field(default_factory=dict)  # overrides the set-up's
    evidence: tuple[str, ...] = ("checked",)  # route_check must record one of these, if any


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in every job."""

    stock: bool = False
    mca: Mapping[str, str] = field(default_factory=dict)
    limit: Optional[int] = None


@once
def _can_pretend_hosts() -> bool:
    probe = ["unshare", "--net", "--mount", "true"]
    return subprocess.run(probe, stderr=subprocess.DEVNULL).returncode == 0


@once
def _asan_runtime(build: Build) -> str:
    return output_of([*component.configured(build, "CC"), "-print-file-name=libasan.so"]).strip()


def preloads(build: Build, *more: str) -> str:
    """Returns the LD_PRELOAD of a rank: the route check, what the build needs, and `more`."""
    libraries = [_asan_runtime(build)] if build.variant == "asan" else []
    libraries += [str(compiler.preload(build, name)) for name in ("route_check", *more)]
    if build.variant == "tsan":
        libraries.append(str(compiler.preload(build, "last_release")))
    if component.configured(build, "OSC_RDMA_PRELOAD") == ["yes"]:
        libraries.append(str(build.prefix / "lib/osc-rdma/osc_rdma_preload.so"))
    return ":".join(libraries)


def own_btl_files(attempt: Attempt) -> dict[str, str]:
    """btl/sm names its files by a 16-bit hash of a process id, so jobs need a directory each."""
    return {f"OMPI_MCA_btl_{name}_backing_directory": str(attempt.scratch)
            for name in ("sm", "vader")}


def _host_list(ranks: int, nodes: int) -> str:
    shares = ((ranks + nodes - 1 - node) // nodes for node in range(nodes))
    return ",".join(f"host{node + 1}:{share}" for node, share in enumerate(shares) if share)


@dataclass(frozen=True)
class Launcher:
    plan: Plan
    setup: Setup
    overrides: Overrides

    @property
    def build(self) -> Build:
        return self.plan.build

    @property
    def tier(self) -> Tier:
        return self.plan.tier_of(self.setup.name)

    def test(self, program: str, run: Callable[[Attempt], None], tier: Tier, *,
             heavy: bool = True, alone: bool = False) -> Test:
        prepare = component.configure if self.overrides.stock else component.install
        return Test(f"{self.build.name}/{self.setup.name}/{program}", run, tier, heavy, alone,
                    functools.partial(prepare, self.build))

    def on_hosts(self, nodes: int) -> list[str]:
        """Returns the words that run a command on the first of that many pretend hosts."""
        if not _can_pretend_hosts():
            raise Skip("pretend hosts need root")
        return [str(TESTS / "support" / "on-hosts"), str(nodes)]

    def run(self, attempt: Attempt, job: Job,
            judge: Callable[[Result], None] = Result.require_success) -> None:
        """Runs the job. `judge` raises Failure unless the result is right."""
        evidence = attempt.log.with_suffix(".routes")
        evidence.write_text("")
        mca = {"mpi_yield_when_idle": "1", **self.setup.mca, **job.mca, **self.overrides.mca}
        environment = {**own_btl_files(attempt), **self.setup.environment, **job.environment}
        if not self.overrides.stock:
            environment.update(self._checks(job, mca, evidence))
        command = [*self._mpirun(job, mca), "env",
                   *(f"{name}={value}" for name, value in environment.items()), *job.command]
        slowdown = self.setup.slowdown * (1 if self.build.variant == "checked" else 3)
        result = process.run(attempt, command, self.overrides.limit or job.limit * slowdown)

        if "route check failed" in result.output:
            raise Failure("a window was not served as this set-up expects")
        if self.setup.has_checker:
            result = races.without_known_findings(Path(job.command[0]).name, result)
        judge(result)
        recorded = {line.split()[0] for line in evidence.read_text().splitlines()}
        if job.evidence and not self.overrides.stock and not recorded.intersection(job.evidence):
            raise Failure("no window was checked, so nothing shows that the component served")

    def _mpirun(self, job: Job, mca: Mapping[str, str]) -> list[str]:
        host = self.build.host
        before: list[str] = []
        flags = ["--oversubscribe", "--bind-to", "none"]
        if os.geteuid() == 0:
            flags.append("--allow-run-as-root")
        if self.setup.nodes > 1:
            nodes = job.nodes or self.setup.nodes
            before += self.on_hosts(nodes)
            flags += ["--host", _host_list(job.ranks, nodes)]
            flags += ["--map-by", "node"] if job.cyclic else []
        if self.setup.nodes > 1 or self.build.variant == "tsan":
            # PMIx's default store, gds/shmem2, has crashed when launched across pretend hosts, and
            # maps itself at an address that ThreadSanitizer keeps.
            before += ["env", "PMIX_MCA_gds=hash"]
        if any("sim" in value.split(",") for value in mca.values()):
            path = f"{compiler.test_plugins(self.build)}:SYSTEM_DEFAULT"
            before += ["env", f"OMPI_MCA_opal_mca_base_component_path={path}"]
        if not self.overrides.stock:
            before.append(str(self.build.prefix / "bin" / "with-osc-rdma"))
        for name, value in mca.items():
            if name == "btl" and host.series == "4.1":
                value = ",".join("vader" if btl == "sm" else btl for btl in value.split(","))
            flags += ["--mca", name, value]
        return [*before, str(host.program("mpirun")), *flags, "-n", str(job.ranks)]

    def _checks(self, job: Job, mca: Mapping[str, str], evidence: Path) -> dict[str, str]:
        """Returns the environment that loads route_check, and any sanitizer, into a rank."""
        environment = {"ROUTES_EVIDENCE": str(evidence)}
        for name, many_hosts in (("ROUTES_ONE_HOST", False), ("ROUTES_MANY_HOSTS", True)):
            routes = expected_routes(mca.get("osc_rdma_paths"), self.setup.nic, many_hosts)
            environment[name] = ",".join(map("=".join, {**routes, **job.routes}.items()))
        return {**environment, **SANITIZER_ENVIRONMENT.get(self.build.variant, {}),
                "LD_PRELOAD": preloads(self.build, *self.setup.preloads)}
