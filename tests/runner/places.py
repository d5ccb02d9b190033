"""Where the project's files and the runner's products are."""

import functools
import hashlib
import os
import subprocess
from pathlib import Path


def digest(path: Path) -> str:
    """Tells paths apart in the name of a directory."""
    return hashlib.sha256(bytes(path)).hexdigest()[:8]


TOP = Path(__file__).resolve().parents[2]
TESTS = TOP / "tests"
SCRIPT_LIBRARY = TOP / "scripts" / "lib"

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("OSC_RDMA_CACHE") or _USER_CACHE / "osc-rdma").absolute()

# What is built from this checkout. Other checkouts share the rest of the cache.
WORK = CACHE / "checkouts" / f"{TOP.name}-{digest(TOP)}"
LOGS = WORK / "logs"


@functools.cache
def project_files() -> list[Path]:
    """Returns every file of the project, committed or not, relative to TOP."""
    listing = subprocess.check_output([SCRIPT_LIBRARY / "list-sources"], text=True)
    return [Path(line) for line in listing.splitlines()]
