"""Runs a test's command under a time limit, and leaves none of its processes behind."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .model import Attempt, Failure, Skip
from .steps import Command, quoted

SKIP_STATUS = 77
GRACE_SECONDS = 3

# This machine's own network is no part of a test. Pretend hosts name their interface themselves.
_LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo"}

# Nor are its devices, and hwloc's search for them is half of a short job's time.
NO_DEVICE_SEARCH = {"HWLOC_COMPONENTS": "-pci,-linuxio", "HWLOC_PLUGINS_PATH": os.devnull}

interrupted = threading.Event()


@dataclass(frozen=True)
class Result:
    status: int
    output: str

    def require_success(self) -> None:
        if self.status == SKIP_STATUS:
            lines = self.output.splitlines()
            raise Skip(next((line for line in lines if "skip" in line.lower()),
                            lines[0] if lines else "no reason given"))
        if self.status != 0:
            raise Failure(f"exit status {self.status}")


def _signal_session(leader: int, number: int) -> None:
    """mpirun gives each rank a process group of its own, but they stay in its session."""
    for entry in os.listdir("/proc"):
        with contextlib.suppress(OSError):
            if entry.isdigit() and os.getsid(int(entry)) == leader:
                os.kill(int(entry), number)


def _ends_within(child: "subprocess.Popen[bytes]", seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while child.poll() is None:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def run(attempt: Attempt, command: Command, limit: float,
        environment: Optional[Mapping[str, str]] = None,
        directory: Optional[Path] = None) -> Result:
    """Runs `command`, by default in the scratch directory, appending its output to the log."""
    if environment:
        command = ["env", *(f"{name}={value}" for name, value in environment.items()), *command]
    attempt.command = (f"cd {directory} && " if directory else "") + quoted(command)
    with open(attempt.log, "ab") as log:
        log.write(f"$ {attempt.command}\n".encode())
        log.flush()
        output_start, start = log.tell(), time.monotonic()
        child = subprocess.Popen(command, cwd=directory or attempt.scratch, start_new_session=True,
                                 env={**os.environ, **_LOOPBACK, **NO_DEVICE_SEARCH,
                                      "TMPDIR": str(attempt.scratch)},
                                 stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    while not _ends_within(child, 0.2):
        if interrupted.is_set() or time.monotonic() - start > limit:
            break
    finished = child.poll() is not None
    if not finished:
        _signal_session(child.pid, signal.SIGTERM)
        _ends_within(child, GRACE_SECONDS)
    _signal_session(child.pid, signal.SIGKILL)
    status = child.wait()
    attempt.seconds += time.monotonic() - start
    if not finished:
        raise Failure("interrupted" if interrupted.is_set() else f"timed out after {limit:g} s")
    return Result(status, attempt.log.read_bytes()[output_start:].decode(errors="replace"))
