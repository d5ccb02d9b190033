"""Compiles test programs and the libraries loaded into them, when they are out of date."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from . import component
from .component import Build
from .hosts import Host
from .model import Failure
from .places import TESTS, WORK
from .steps import Command, locked, once, output_of

PROGRAM_FLAGS = ["-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-pthread", f"-I{TESTS / 'cases'}"]
PLUGINS = {"mca_btl_sim.so": "simnic", "mca_accelerator_sim.so": "accelerator"}


def _is_current(product: Path, record: Path, command: list[str]) -> bool:
    try:
        last_command, inputs = json.loads(record.read_text())
        built = product.stat().st_mtime
        return last_command == command and all(Path(i).stat().st_mtime <= built for i in inputs)
    except FileNotFoundError:
        return False


def compile_c(product: Path, compiler: Command, sources: Sequence[Path],
              libraries: Command = ()) -> Path:
    """Builds `product`, unless its command, sources and headers are as they were."""
    front = [*map(str, compiler), *map(str, sources)]
    command = [*front, *map(str, libraries), "-o", str(product)]
    record = product.with_name(f".{product.name}.inputs")
    with locked(product):
        if not _is_current(product, record, command):
            record.unlink(missing_ok=True)
            rules = output_of([*front, "-w", "-MM"])
            print(output_of(command), end="", flush=True)
            record.write_text(json.dumps([command, re.findall(r"(?<= )/\S+", rules)]))
    return product


def program_directory(host: Host) -> Path:
    return WORK / f"{host.name}-programs"


@once
def program(host: Host, source: Path) -> Path:
    return compile_c(program_directory(host) / source.stem,
                     [host.program("mpicc"), *PROGRAM_FLAGS], [source], ["-lm", "-ldl"])


@once
def route_check(host: Host) -> Path:
    return compile_c(program_directory(host) / "route_check.so",
                     [host.program("mpicc"), *PROGRAM_FLAGS, "-shared", "-fPIC"],
                     [TESTS / "support" / "route_check.c"])


def plugin_sources(host: Host, directory: str) -> list[Path]:
    if directory == "accelerator" and host.series == "4.1":  # which has no such framework
        return []
    return sorted((TESTS / directory).glob("*.c"))


@once
def test_plugins(build: Build) -> Path:
    """Builds the simulated NIC and accelerator, and returns their directory."""
    directory = build.home / "test-plugins"
    sanitizers = component.SANITIZERS.split() if build.variant == "asan" else []
    compiler = [*component.configured(build, "CC"), *component.compiler_flags(build), *sanitizers,
                "-UNDEBUG", "-g", "-shared", "-fPIC", "-Wl,-z,defs"]
    for name, source_directory in PLUGINS.items():
        sources = plugin_sources(build.host, source_directory)
        if sources:
            compile_c(directory / name, compiler, sources, component.configured(build, "OMPI_LIBS"))
    if not directory.exists():
        raise Failure("tests/simnic has no sources")
    return directory
