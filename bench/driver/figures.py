"""From samples to figures: each kernel's best time and spread, and ratios between peers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from .peers import AGAINST, is_ours
from .samples import Sample, without_superseded
from .scenes import LIMITS, SCENES, Scene


@dataclass
class Cell:
    """The runs of one kernel on one peer."""
    times: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def best(self) -> float | None:
        """None if no run finished, or if any gave a wrong result: that is no speed at all."""
        return min(self.times) if self.times and "wrong" not in self.failures else None

    @property
    def spread(self) -> float:
        """How far the median run lies above the best, as a fraction."""
        return median(self.times) / min(self.times) - 1


class Figures:
    """The results of one scene. Ratios are to `ours`, by default the scene's first peer."""

    def __init__(self, scene: Scene, samples: Iterable[Sample], ours: str = "") -> None:
        self.scene = scene
        self.samples = [sample for sample in samples if sample.scene == scene.name]
        self._cells: dict[tuple[str, str], Cell] = {}
        for sample in self.samples:
            cell = self._cells.setdefault((sample.peer, sample.kernel), Cell())
            if sample.nanoseconds is None:
                cell.failures.append(sample.status)
            else:
                cell.times.append(sample.nanoseconds)
        self.ours = ours or scene.peers[0]
        self.peers = [peer for peer in (*scene.peers, AGAINST)
                      if any((peer, kernel) in self._cells for kernel in scene.kernels)]
        self.rivals = [peer for peer in self.peers if not is_ours(peer)]
        self.kernels = [kernel for kernel in scene.kernels
                        if any((peer, kernel) in self._cells for peer in self.peers)]

    def seen_from(self, ours: str) -> "Figures":
        return Figures(self.scene, self.samples, ours)

    def cell(self, peer: str, kernel: str) -> Cell:
        return self._cells.get((peer, kernel), Cell())

    def best(self, peer: str, kernel: str) -> float | None:
        return self.cell(peer, kernel).best

    def fastest(self, peers: Iterable[str], kernel: str) -> float | None:
        return min(filter(None, (self.best(peer, kernel) for peer in peers)), default=None)

    def speedup(self, peer: str, kernel: str) -> float | None:
        """How many times as fast ours is."""
        return ratio(self.best(peer, kernel), self.best(self.ours, kernel))

    def speedups(self, peer: str) -> dict[str, float]:
        """For the kernels that both finished, the limits aside."""
        found = {kernel: self.speedup(peer, kernel) for kernel in self.kernels}
        return {kernel: value for kernel, value in found.items() if value and kernel not in LIMITS}

    def mean_speedup(self, peer: str) -> float | None:
        speedups = self.speedups(peer)
        return geometric_mean(speedups.values()) if speedups else None

    def mean_speedup_of_medians(self, peer: str) -> float | None:
        """Far from the mean of the best runs, it shows that one side had luck that the other
        lacked."""
        speedups = [median(self.cell(peer, kernel).times)
                    / median(self.cell(self.ours, kernel).times) for kernel in self.speedups(peer)]
        return geometric_mean(speedups) if speedups else None


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


def by_scene(samples: list[Sample]) -> dict[str, Figures]:
    current = without_superseded(samples)
    return {scene.name: Figures(scene, current) for scene in SCENES}
