"""What runs where, and in which tier: one line for each build of the component."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from . import hosts
from .component import Build
from .model import Tier
from .setups import SETUPS

_QUICK_SETUPS = ("node", "tcp", "sim-ugni")
_USERS_SCRIPTS = ("install_check", "install_module", "install_wrapper", "parameters*", "wrong_host")


@dataclass(frozen=True)
class Plan:
    """A build, and the set-ups on which it runs every program. The others wait for --full."""

    build: Build
    ci: tuple[str, ...] = ()
    quick: tuple[str, ...] = ()
    light: tuple[str, ...] = ()  # on these CI runs tests/programs, but not tests/cases
    setups: tuple[str, ...] = tuple(SETUPS)  # those that it has at all
    only: tuple[str, ...] = ("*",)  # patterns for the programs and unit tests that it has at all
    scripts: tuple[str, ...] = ("*",)  # the same for tests/scripts

    @property
    def tier(self) -> Tier:
        """The first tier that has this build."""
        return Tier.QUICK if self.quick else Tier.CI if self.ci or self.light else Tier.FULL

    def has(self, program: str) -> bool:
        return any(fnmatchcase(program, pattern) for pattern in self.only)

    def has_script(self, script: str) -> bool:
        return any(fnmatchcase(script, pattern) for pattern in self.scripts)

    def tier_of(self, setup: str) -> Tier:
        return Tier.QUICK if setup in self.quick else Tier.CI if setup in self.ci else Tier.FULL


def _beyond_local(variant: str) -> list[Plan]:
    return [
        Plan(Build(hosts.REFERENCE, variant), ci=("node", "tcp"),
             light=("copy", "message", "ofi-shm", "pml-ucx", "ucx-shm", "sim-minimal",
                    "sim-strict")),
        Plan(Build(hosts.system_host(), variant), ci=_QUICK_SETUPS),
        Plan(Build(hosts.REFERENCE, "asan"), light=("tcp", "sim-ugni")),
        Plan(Build(hosts.REFERENCE, "tsan"), ci=("node", "tcp", "sim-ugni"),
             only=("model_*threads", "threads_free_after_release")),
        # The same releases again, so one set-up for each kind of transport shows what differs.
        *(Plan(Build(host, variant), setups=_QUICK_SETUPS, scripts=_USERS_SCRIPTS)
          for host in (hosts.CONDA_5, hosts.CONDA_4)),
    ]


def plans(variant: str, every_host: bool) -> list[Plan]:
    """Returns the plan for the local Open MPI and, if asked, those for all the others."""
    local = Build(hosts.local_host(), variant)
    found = {plan.build: plan for plan in (_beyond_local(variant) if every_host else [])
             if hosts.can_have(plan.build.host)}
    found[local] = replace(found.get(local, Plan(local)), quick=_QUICK_SETUPS)
    return list(found.values())
