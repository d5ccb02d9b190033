"""Builds another commit of this project from its git history, into the cache."""

import os
import subprocess
import tempfile
from pathlib import Path

from runner.hosts import Host
from runner.places import CACHE, TOP
from runner.steps import locked, once, output_of


def resolve(revision: str) -> str:
    """The commit that a revision names, or nothing."""
    command = ["git", "rev-parse", "--quiet", "--verify", "--short=12", "--end-of-options",
               f"{revision}^{{commit}}"]
    return subprocess.run(command, cwd=TOP, capture_output=True, text=True).stdout.strip()


@once
def install(commit: str, host: Host) -> Path:
    """Makes a release build, as for the checkout itself, and returns its prefix."""
    prefix = CACHE / "commits" / f"{commit}-{host.name}"
    stamp = prefix / "installed"
    with locked(prefix):
        if not stamp.exists():
            print(f"Building commit {commit} for Open MPI {host.name}", flush=True)
            with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
                source = Path(scratch)
                output_of(["git", "archive", "--output", source / "source.tar", commit], TOP)
                output_of(["tar", "--extract", "--file", "source.tar"], source)
                (source / "COMMIT").write_text(commit)
                output_of([source / "autogen.sh"], source)
                output_of([source / "configure", f"--with-ompi={host.prefix}",
                           f"--prefix={prefix}"], source)
                output_of(["make", f"-j{os.cpu_count()}"], source)
                output_of(["make", "install"], source)
            stamp.touch()
    return prefix
