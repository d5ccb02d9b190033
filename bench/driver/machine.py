"""The machine: its cores, its description, and whether it can pretend to be two hosts."""

import functools
import os
import platform
import re
import subprocess
from pathlib import Path

from .scenes import Network, Placement, Scene

_MOST_ORIGIN_CORES = 4  # threads.c has that many threads


def distinct_cores() -> list[int]:
    """One hardware thread of each core that this process may use."""
    first_of_core: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first_of_core.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(first_of_core.values())


def cores_of_ranks(scene: Scene, cores: list[int]) -> list[str]:
    """The CPU lists of rank 0, the origin, and of rank 1."""
    origin, target = [cores[0]], cores[1]
    if scene.placement is Placement.ONE_CORE:
        target = cores[0]
    elif scene.placement is Placement.THREADED:
        origin += cores[2:_MOST_ORIGIN_CORES + 1]
        # With only two cores, threads can run at once only on the target's, which TCP needs.
        if len(origin) == 1 and scene.network is Network.NODE:
            origin.append(target)
    return [",".join(map(str, origin)), str(target)]


@functools.cache
def description() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs"


@functools.cache
def can_pretend_hosts() -> bool:
    probe = ["unshare", "--net", "--mount", "true"]
    return subprocess.run(probe, stderr=subprocess.DEVNULL).returncode == 0
