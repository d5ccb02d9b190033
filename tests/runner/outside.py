"""What the outside suites share: where they are built, and where CI runs them."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from .hosts import REFERENCE, Host
from .launch import Launcher
from .model import Tier
from .places import CACHE, digest
from .steps import Command, library_script, locked, output_of

HOST_NOISE = (
    "Warning: setpgid",  # from the launcher, now and then
    "OSC UCX component priority set inside component query failed",  # from 5.0.7, with stock too
)

# Begins a command that uses mpicc. conda's would call a compiler that we do not install.
WITH_SYSTEM_COMPILER = ("env", "OMPI_CC=cc")


def source_of(suite: str) -> Path:
    return Path(library_script("fetch-source", suite))


def build_directory(suite: str, host: Host) -> Path:
    """Their programs do not depend on the checkout, so all checkouts share them."""
    return CACHE / "suites" / f"{suite}-{host.name}-{digest(host.prefix)}"


def tier_of(launcher: Launcher) -> Tier:
    in_ci = launcher.build.name == REFERENCE.name and launcher.setup.name == "node"
    return Tier.CI if in_ci else Tier.FULL


def is_on_node_or_tcp(launcher: Launcher) -> bool:
    return launcher.setup.name in ("node", "tcp")


@contextlib.contextmanager
def scratch_beside(product: Path) -> Iterator[Path]:
    """A product is renamed into place, so that one that exists is whole."""
    scratch = product.with_name(f".{product.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    yield scratch
    (scratch / product.name).rename(product)
    shutil.rmtree(scratch)


def build_library(library: Path, command: Command, headers: dict[str, str]) -> Path:
    """Writes `headers` beside `library`, and archives the objects that `command` makes."""
    with locked(library):
        if not library.exists():
            for name, text in headers.items():
                (library.parent / name).parent.mkdir(exist_ok=True)
                (library.parent / name).write_text(text)
            with scratch_beside(library) as scratch:
                output_of([*command, "-c"], scratch)
                output_of(["ar", "rcs", library.name, *scratch.glob("*.o")], scratch)
    return library


def build_program(program: Path, command: Command) -> Path:
    with locked(program):
        if not program.exists():
            with scratch_beside(program) as scratch:
                output_of([*command, "-lm", "-o", scratch / program.name])
    return program


def said(output: str) -> list[str]:
    """Returns a job's lines, less blank ones and those that Open MPI itself prints."""
    return [line for line in output.splitlines()
            if line.strip() and not any(noise in line for noise in HOST_NOISE)]
