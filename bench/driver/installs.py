"""Installs the MPI libraries; builds ours and the programs, with the test runner's code."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from runner import component, hosts
from runner.compiler import compile_c, test_plugins
from runner.model import Failure, Skip
from runner.places import CACHE, TESTS, TOP, WORK
from runner.steps import locked, need_packages, once, output_of

from . import history
from .peers import Library, Peer

BENCH = TOP / "bench"
MPICH_PREFIX = CACHE / "mpich-conda"

_FLAGS = ("-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-pthread")
_SOURCES: dict[str, tuple[str, ...]] = {
    **{name: (f"{name}.c", "flavor.c") for name in ("yardstick", "patterns")},
    "senders": ("senders.c",),
    "apps": ("apps.c", "hash_table.c", "halo.c", "harness.c"),
    **{name: (f"{name}.c", "harness.c") for name in ("sweep", "threads", "idle", "compute", "mix")},
}


@dataclass(frozen=True)
class Installation:
    compiler: tuple[str, ...]
    launcher: Path


def _host(library: Library) -> hosts.Host:
    if library is Library.OMPI_5:
        return hosts.REFERENCE
    host = hosts.system_host()
    if host.series != "4.1":
        raise Skip(f"the distribution's Open MPI is {host.series}, not 4.1")
    return host


def _install_mpich() -> None:
    with locked(MPICH_PREFIX):
        if (MPICH_PREFIX / "bin" / "mpiexec").exists():
            return
        if not shutil.which("micromamba"):
            raise Skip("MPICH comes from conda-forge, and micromamba is not on PATH")
        print(f"Installing conda-forge's MPICH into {MPICH_PREFIX}", flush=True)
        try:
            output_of(["micromamba", "create", "--yes", "--prefix", MPICH_PREFIX,
                       "--override-channels", "--channel", "conda-forge", "mpich=5.0"])
        except Failure as failure:
            shutil.rmtree(MPICH_PREFIX, ignore_errors=True)
            raise Skip(f"micromamba failed: {str(failure).splitlines()[-1]}") from failure


@once
def install(library: Library) -> Installation:
    """Raises Skip if this machine cannot have the library."""
    if library is Library.MPICH:
        _install_mpich()
        # Its mpicc would call conda's own compiler, and its libraries are not on the search path.
        return Installation(("env", "MPICH_CC=gcc", str(MPICH_PREFIX / "bin" / "mpicc"),
                             f"-Wl,-rpath,{MPICH_PREFIX / 'lib'}"),
                            MPICH_PREFIX / "bin" / "mpiexec")
    host = _host(library)
    hosts.install(host)
    return Installation((str(host.program("mpicc")),), host.program("mpirun"))


def wrapper(peer: Peer) -> list[str]:
    """The words to put before the launcher. For ours, it first builds what is out of date."""
    if peer.commit:
        return [str(history.install(peer.commit, _host(peer.library)) / "bin" / "with-osc-rdma")]
    if not peer.is_ours:
        return []
    build = component.Build(_host(peer.library))
    component.install(build)
    return [str(build.prefix / "bin" / "with-osc-rdma")]


def simulated_nic() -> Path:
    """The directory of its plugin."""
    return test_plugins(component.Build(hosts.REFERENCE))


def build_id(peer: Peer) -> str:
    """The commit, and a digest of the plugin, which also tells uncommitted changes apart."""
    build = component.Build(_host(peer.library))
    header = (build.objects / "osc_rdma_build.h").read_text()
    commit = re.search(r'OSC_RDMA_COMMIT\s+"(.*)"', header)
    plugin = (build.prefix / "lib" / "openmpi" / "mca_osc_rdma.so").read_bytes()
    return f"{commit[1] if commit else 'unknown'}/{hashlib.sha256(plugin).hexdigest()[:8]}"


@once
def program_command(library: Library, program: str) -> list[str]:
    """The command of one rank, with witness.c in it."""
    directory = WORK / "bench" / library.name.lower()
    compiler = [*install(library).compiler, *_FLAGS]
    witness = BENCH / "witness.c"
    if program == "nwchem":
        need_packages("nwchem-openmpi", "nwchem-data")
        preload = compile_c(directory / "witness.so", [*compiler, "-shared", "-fPIC"], [witness])
        return ["env", "OMP_NUM_THREADS=1", f"LD_PRELOAD={preload}", "nwchem.openmpi",
                str(TESTS / "apps" / "water.nw")]
    sources = [*(BENCH / name for name in _SOURCES[program]), BENCH / "timing.c", witness]
    return [str(compile_c(directory / program, compiler, sources, ["-lm"]))]
