"""The Open MPI installations that the tests run on."""

import re
from dataclasses import dataclass
from pathlib import Path

from .model import Failure
from .places import CACHE
from .steps import library_script, need_packages, once, output_of


@dataclass(frozen=True)
class Host:
    name: str
    series: str
    prefix: Path

    def program(self, name: str) -> Path:
        """Where Debian has several MPIs, plain mpicc and mpirun may be another's."""
        specific = self.prefix / "bin" / f"{name}.openmpi"
        return specific if specific.exists() else self.prefix / "bin" / name


REFERENCE = Host("5.0", "5.0", CACHE / "ompi-5.0.7")


@once
def system_host() -> Host:
    """Returns the distribution's Open MPI, which is 4.1 on Debian 12."""
    need_packages("gcc", "make", "autoconf", "automake", "libtool", "pkg-config", "iproute2",
                  "libopenmpi-dev", "openmpi-bin")
    prefix = Path("/usr")
    banner = output_of([Host("", "", prefix).program("mpicc"), "--showme:version"])
    found = re.search(r"Open MPI (\d+\.\d+)", banner)
    if not found:
        raise Failure(f"the mpicc in {prefix} is not Open MPI's")
    series = found[1]
    return Host("system" if series == REFERENCE.series else series, series, prefix)


def install(host: Host) -> None:
    if host == REFERENCE:
        library_script("reference-ompi")
