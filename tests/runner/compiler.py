"""Has tests/build.mk build the test programs, and the libraries that are loaded into them."""

import os
from collections.abc import Sequence
from pathlib import Path

from . import component
from .component import Build
from .places import TESTS
from .steps import Command, locked, once, output_of


def built(build: Build) -> Path:
    return build.objects / "tests" / "built"


def _make(build: Build, directory: str, target: str) -> None:
    component.configure(build)
    with locked(build.objects):
        print(output_of(["make", "--silent", f"-j{os.cpu_count()}", target, "V=1"],
                        build.objects / directory), end="", flush=True)


@once
def component_archive(build: Build) -> None:
    """Builds what the unit tests link."""
    _make(build, ".", "libcomponent.a")


@once
def program(build: Build, source: Path) -> Path:
    name = source.relative_to(TESTS).with_suffix("")
    _make(build, "tests", f"built/{name}")
    return built(build) / name


@once
def preload(build: Build, name: str) -> Path:
    _make(build, "tests", f"built/{name}.so")
    return built(build) / f"{name}.so"


@once
def test_plugins(build: Build) -> Path:
    """Builds the simulated NIC and accelerator, and returns their directory."""
    _make(build, "tests", "plugins")
    return built(build) / "plugins"


def compile_c(product: Path, compiler: Command, sources: Sequence[Path],
              libraries: Command = ()) -> Path:
    """Compiles a program that is outside the component's build, such as a benchmark for MPICH."""
    with locked(product):
        print(output_of([*compiler, *sources, *libraries, "-o", product]), end="", flush=True)
    return product
