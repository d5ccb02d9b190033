"""Builds and installs the component, as a user would, for each host and variant."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import hosts
from .hosts import Host
from .places import TESTS, TOP, WORK, project_files
from .steps import locked, once, output_of

SOURCE = WORK / "source"

_TSAN_HEADERS = TESTS / "support" / "tsan"
_ASAN = "-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"

# "plain" is the release build, which the benchmark measures. The tests use the others.
VARIANTS: dict[str, list[str]] = {
    "plain": [],
    "checked": ["--enable-assertions"],
    "asan": ["--enable-assertions", "--disable-lto", f"CFLAGS=-O1 -g {_ASAN}"],
    # GCC warns of each fence, which ThreadSanitizer does not understand.
    "tsan": ["--enable-assertions", "--disable-lto", "CFLAGS=-O1 -g -fsanitize=thread -Wno-tsan",
             f"CPPFLAGS=-I{_TSAN_HEADERS}"],
    "gcov": ["--enable-assertions", "--disable-lto",
             "CFLAGS=-O0 -g --coverage -fprofile-update=atomic",
             "LDFLAGS=-Wl,--exclude-libs,libgcov.a"],
}
_SANITIZED = ("asan", "tsan")


@dataclass(frozen=True)
class Build:
    host: Host
    variant: str = "plain"

    @property
    def is_sanitized(self) -> bool:
        return self.variant in _SANITIZED

    @property
    def name(self) -> str:
        """The first part of a test's name. A coverage run measures the checked build's tests."""
        return f"{self.host.name}-{self.variant}" if self.is_sanitized else self.host.name

    @property
    def home(self) -> Path:
        return WORK / f"{self.host.name}-{self.variant}"

    @property
    def objects(self) -> Path:
        return self.home / "build"

    @property
    def prefix(self) -> Path:
        return self.home / "prefix"


@once
def _mirror_source() -> None:
    """Links the project's files into the cache, and runs autogen.sh there.

    The checkout stays clean, and a build that its owner made in it cannot get in the way.
    """
    with locked(SOURCE):
        wanted = set(project_files())
        if (TOP / ".git").exists():
            wanted.add(Path(".git"))
        for link in list(SOURCE.rglob("*")):
            if link.is_symlink() and not link.exists():
                link.unlink()
        for file in wanted:
            link = SOURCE / file
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(TOP / file)

        generated = SOURCE / "Makefile.in"
        inputs = [TOP / file for file in wanted if file.suffix in (".ac", ".am", ".m4")]
        if not generated.exists() or any(
                file.stat().st_mtime > generated.stat().st_mtime for file in inputs):
            print("Running autogen.sh", flush=True)
            output_of([SOURCE / "autogen.sh"])
            generated.touch()


@once
def configure(build: Build) -> None:
    hosts.install(build.host)
    _mirror_source()
    options = [*hosts.configure_options(build.host), f"--prefix={build.prefix}", "--enable-werror",
               *VARIANTS[build.variant]]
    # Make cannot know that a new header stands in front of one that an object was built from.
    shadows = sorted(_TSAN_HEADERS.rglob("*.h")) if build.variant == "tsan" else []
    wanted = repr([*options, *map(str, shadows)])
    record = build.objects / "configured-with"
    with locked(build.objects):
        if not record.exists() or record.read_text() != wanted:
            print(f"Configuring for Open MPI {build.host.name} ({build.variant})", flush=True)
            shutil.rmtree(build.objects, ignore_errors=True)
            build.objects.mkdir()
            output_of([SOURCE / "configure", *options], build.objects)
            record.write_text(wanted)
        output_of(["make", "osc_rdma_build.h"], build.objects)


@once
def install(build: Build) -> None:
    configure(build)
    with locked(build.objects):
        output_of(["make", "--keep-going", f"-j{os.cpu_count()}"], build.objects)
        # Installing only after a change spares a run that is using the files just now.
        stamp = build.prefix / "installed"
        products = [*build.objects.glob("*.la"), build.objects / "with-osc-rdma",
                    build.objects / "modulefiles/osc-rdma", build.objects / "site-setting",
                    build.objects / "self-test", TOP / "tools/check"]
        if not stamp.exists() or any(
                file.stat().st_mtime > stamp.stat().st_mtime for file in products):
            output_of(["make", "install"], build.objects)
            stamp.touch()


@once
def configured(build: Build, variable: str) -> list[str]:
    """Returns the words of a variable that configure has set."""
    configure(build)
    found = re.search(rf"^{variable} = (.*)", (build.objects / "Makefile").read_text(), re.M)
    assert found, variable
    return shlex.split(found[1])


def compiler_flags(build: Build) -> list[str]:
    """Returns the flags with which the component's sources compile."""
    return [*configured(build, "OSC_RDMA_CFLAGS"), f"-I{TOP}", f"-I{build.objects}",
            *configured(build, "OMPI_CPPFLAGS"), "-idirafter", str(TOP / "compat" / "include")]
