"""Runs the peers of each scene interleaved, shows progress, and records every launch at once."""

import sys
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from . import installs, launch, machine, samples
from .launch import Launch, Reading
from .samples import Sample
from .scenes import Scene

_START_UP_SECONDS, _START_UP_SECONDS_ON_TWO_HOSTS = 0.4, 0.8
_MOST_FAILURES = 2


@dataclass(frozen=True)
class Heat:
    """One scene: the launches that take turns, and how many turns each gets."""
    scene: Scene
    launches: list[Launch]
    runs: int

    @property
    def seconds_of_launch(self) -> float:
        two_hosts = self.scene.network.has_two_hosts
        start_up = _START_UP_SECONDS_ON_TWO_HOSTS if two_hosts else _START_UP_SECONDS
        share = len(self.launches[0].kernels) / len(self.scene.kernels)
        return start_up + share * (self.scene.seconds - start_up)

    @property
    def seconds(self) -> float:
        return self.seconds_of_launch * len(self.launches) * self.runs


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0)), 60)
    return f"{minutes}:{rest:02}"


class Race:
    def __init__(self, heats: list[Heat], directory: Path) -> None:
        self.ours_failed = False
        self._directory = directory
        self._started = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%SZ")
        self._start = time.monotonic()
        self._seconds_left = sum(heat.seconds for heat in heats)
        (directory / "logs").mkdir(parents=True, exist_ok=True)

    def run(self, heat: Heat) -> None:
        failures = {each.peer.name: 0 for each in heat.launches}
        for run in range(1, heat.runs + 1):
            self._show(heat, run)
            # Each peer takes each place in the order, so that none always follows the same one.
            turn = run % len(heat.launches)
            for each in heat.launches[turn:] + heat.launches[:turn]:
                if failures[each.peer.name] < _MOST_FAILURES:
                    failures[each.peer.name] += self._launch(each, run)
                self._seconds_left -= heat.seconds_of_launch

    def _show(self, heat: Heat, run: int) -> None:
        print(f"[{clock(time.monotonic() - self._start)}, about {clock(self._seconds_left)} left] "
              f"{heat.scene.name}, run {run} of {heat.runs}", file=sys.stderr, flush=True)

    def _launch(self, each: Launch, run: int) -> int:
        """Returns how much it counts towards giving the peer up."""
        name = f"{each.scene.name}.{each.peer.name}.{self._started}.{run}.log"
        log = self._directory / "logs" / name
        reading = launch.run(each, log, first=run == 1)
        self._record(each, run, reading)
        if not reading.problem:
            return 0
        self.ours_failed |= each.peer.is_ours
        print(f"  {each.peer.name}: {reading.problem}; see {log}", file=sys.stderr, flush=True)
        return _MOST_FAILURES if reading.hopeless else 1

    def _record(self, each: Launch, run: int, reading: Reading) -> None:
        build = each.peer.commit
        if each.peer.is_ours:
            build = " ".join([installs.build_id(each.peer), *map("=".join, each.mca.items())])
        samples.append(self._directory, [
            Sample(self._started, machine.description(), each.scene.name, each.peer.name, build,
                   reading.served_by, run, kernel, status, reading.times.get(kernel))
            for kernel, status in reading.statuses.items()])
