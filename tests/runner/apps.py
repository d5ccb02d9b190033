"""Real applications from the distribution, unchanged, as the tests app:NAME."""

import functools
import re
from collections.abc import Iterator

from . import outside
from .launch import Job, Launcher
from .model import Attempt, Failure, Test, Tier
from .places import TESTS
from .process import Result
from .steps import need_packages, output_of

APPS = TESTS / "apps"
WATER_ENERGY = -76.243158186
TOLERANCE = 1e-9


def _prints(line: str, result: Result) -> None:
    result.require_success()
    if line not in result.output.splitlines():
        raise Failure(f'it did not print "{line}"')


def _has_water_energy(result: Result) -> None:
    result.require_success()
    found = re.search(r"Total CCSD\(T\) energy:\s*(\S+)", result.output)
    if not found or not abs(float(found[1]) - WATER_ENERGY) <= TOLERANCE:
        raise Failure(f"the energy is {found[1] if found else 'missing'}, not {WATER_ENERGY}")


def _nwchem(launcher: Launcher, attempt: Attempt) -> None:
    need_packages("nwchem-openmpi", "nwchem-data")
    job = Job(["nwchem.openmpi", APPS / "water.nw"], ranks=2, limit=240,
              environment={"OMP_NUM_THREADS": "1"})
    launcher.run(attempt, job, _has_water_energy)


def _mpi4py(launcher: Launcher, attempt: Attempt) -> None:
    need_packages("python3-mpi4py")
    launcher.run(attempt, Job(["/usr/bin/python3", APPS / "counter.py"], ranks=4),
                 functools.partial(_prints, "counter: ok"))


def _coarrays(launcher: Launcher, attempt: Attempt) -> None:
    need_packages("gfortran", "libcoarrays-openmpi-dev")
    output_of(["caf.openmpi", APPS / "halo.f90", "-o", "halo"], attempt.scratch)
    launcher.run(attempt, Job([attempt.scratch / "halo"], ranks=4),
                 functools.partial(_prints, "halo: ok"))


def tests(launchers: list[Launcher]) -> Iterator[Test]:
    for launcher in launchers:
        if not launcher.build.host.is_distribution:  # the one that they are linked to
            continue
        for name, run in (("nwchem", _nwchem), ("mpi4py", _mpi4py), ("coarrays", _coarrays)):
            yield launcher.test(f"app:{name}", functools.partial(run, launcher),
                                Tier.CI if outside.is_on_node_or_tcp(launcher) else Tier.FULL)
