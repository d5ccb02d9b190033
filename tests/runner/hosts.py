"""The Open MPI installations that the tests run on. plan.py says what runs on each."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .model import Failure
from .places import CACHE
from .steps import library_script, need_packages, once, output_of

_DISTRIBUTION = Path("/usr")
_TOOLS = ("gcc", "libc6-dev", "make", "autoconf", "automake", "libtool", "pkg-config", "iproute2")


@dataclass(frozen=True)
class Host:
    name: str  # begins with the series
    series: str
    prefix: Path
    installer: tuple[str, ...] = ()  # the script of scripts/lib that fills the prefix

    @property
    def is_distribution(self) -> bool:
        return self.prefix == _DISTRIBUTION

    def program(self, name: str) -> Path:
        """Where Debian has several MPIs, plain mpicc and mpirun may be another's."""
        specific = self.prefix / "bin" / f"{name}.openmpi"
        return specific if specific.exists() else self.prefix / "bin" / name


def _from_conda(release: str) -> Host:
    series = release.rpartition(".")[0]
    return Host(f"{series}-conda", series, CACHE / f"conda-openmpi-{release}",
                ("conda-ompi", release))


REFERENCE = Host("5.0", "5.0", CACHE / "ompi-5.0.7", ("reference-ompi",))

# CUDA builds with no development headers, of the releases whose source Debian has.
CONDA_5, CONDA_4 = _from_conda("5.0.7"), _from_conda("4.1.4")


def _series_in(prefix: Path) -> Optional[str]:
    """Returns None if the mpicc there is another MPI's."""
    try:
        banner = output_of([Host("", "", prefix).program("mpicc"), "--showme:version"])
    except Failure:
        return None
    found = re.search(r"Open MPI (\d+\.\d+)", banner)
    return found[1] if found else None


@once
def system_host() -> Host:
    """Returns the distribution's Open MPI, which is 4.1 on Debian 12."""
    need_packages(*_TOOLS, "libopenmpi-dev", "openmpi-bin", "libucx-dev")
    series = _series_in(_DISTRIBUTION)
    if not series:
        raise Failure(f"there is no Open MPI in {_DISTRIBUTION}")
    return Host(f"{series}-system" if series == REFERENCE.series else series, series, _DISTRIBUTION)


@once
def local_host() -> Host:
    """Returns the Open MPI on PATH, or else the distribution's."""
    mpicc = shutil.which("mpicc")
    prefix = Path(mpicc).parent.resolve().parent if mpicc else _DISTRIBUTION
    series = _series_in(prefix)
    if prefix == _DISTRIBUTION or not series:
        return system_host()
    need_packages(*_TOOLS)
    known = {host.prefix: host for host in (REFERENCE, CONDA_5, CONDA_4)}
    return known.get(prefix, Host(f"{series}-path", series, prefix))


def can_have(host: Host) -> bool:
    return host not in (CONDA_5, CONDA_4) or bool(shutil.which("micromamba"))


def install(host: Host) -> None:
    if host.installer:
        library_script(*host.installer)


def configure_options(host: Host) -> list[str]:
    """Returns what tells our configure of an installed host."""
    mpicc = host.program("mpicc")
    options = [f"--with-ompi={host.prefix}"]
    if not any((Path(directory) / below / "ompi_config.h").exists() for below in ("", "openmpi")
               for directory in output_of([mpicc, "--showme:incdirs"]).split()):
        release = re.findall(r"\d+\.\d+\.\d+", output_of([mpicc, "--showme:version"]))[-1]
        options.append(f"--with-ompi-source={library_script('ompi-source', release)}")
    return options
