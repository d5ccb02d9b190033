"""The speed targets, and a verdict on each. All are ratios of best times."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

from .figures import Figures, ratio
from .peers import is_ours
from .scenes import (BURSTS, MEBIBYTES, OPERATIONS, SINGLE_OPERATIONS, SWEEP_SIZES, WINDOW_KERNELS,
                     Network)

ROUND_TRIP = "limit_round_trip"
PEER_MARGIN = 1.10
# What "no slower" lets pass as noise. A peer raced against itself differs by about 5% in a mean or
# a long run, and by more in the sweep, whose rounds are short.
NOISE = 1.05
SWEEP_NOISE = 1.15
# compute.c keeps the target busy for 0.2 s; an access that waited for it takes nearly all of that.
BUSY_TARGET_NANOSECONDS = 2e8


class Outcome(Enum):
    MET = "met"
    MISSED = "MISSED"
    PARTIAL = "met so far"  # holds for what was measured, which is not all
    UNMEASURED = "not measured"


@dataclass(frozen=True)
class Verdict:
    scene: str
    target: str
    outcome: Outcome
    found: str = ""


def _at_most(figures: Figures, target: str, bound: float, ratios: Mapping[str, float | None],
             absent: Iterable[str] = ()) -> Verdict:
    """`absent` names the peers that should have been compared with, and were not."""
    known = sorted(((value, name) for name, value in ratios.items() if value), reverse=True)
    if not known:
        return Verdict(figures.scene.name, target, Outcome.UNMEASURED)
    misses = [entry for entry in known if entry[0] > bound]
    found = ", ".join(f"{name} {value:.3f}" for value, name in misses or known[:1])
    if not misses and len(known) > 1:
        found = f"worst: {found}"
    gaps = [f"without {peer}" for peer in absent]
    if len(known) < len(ratios):
        gaps.append(f"{len(known)} of {len(ratios)} measured")
    outcome = Outcome.MISSED if misses else Outcome.PARTIAL if gaps else Outcome.MET
    return Verdict(figures.scene.name, target, outcome,
                   f"{found} ({', '.join(gaps)})" if gaps else found)


def _mean(figures: Figures, peer: str, bound: float, target: str = "") -> Verdict:
    target = target or f"geometric mean at least {bound:g} times as fast as {peer}"
    mean, count = figures.mean_speedup(peer), len(figures.speedups(peer))
    if mean is None:
        return Verdict(figures.scene.name, target, Outcome.UNMEASURED)
    if count < len(WINDOW_KERNELS):  # the mean of some kernels says nothing of the whole
        return Verdict(figures.scene.name, target, Outcome.UNMEASURED,
                       f"{mean:.3f} over {count} of {len(WINDOW_KERNELS)} kernels")
    outcome = Outcome.MET if mean >= bound else Outcome.MISSED
    return Verdict(figures.scene.name, target, outcome, f"{mean:.3f}")


def _near_limit(figures: Figures, what: str, kernels: Iterable[str], bound: float,
                limit: str) -> Verdict:
    ratios = {kernel: ratio(figures.best(figures.ours, kernel), figures.best(figures.ours, limit))
              for kernel in kernels}
    return _at_most(figures, f"{what} within {bound:g} times {limit}", bound, ratios)


def _absent_rivals(figures: Figures) -> list[str]:
    return [peer for peer in figures.scene.peers if not is_ours(peer) and peer not in figures.peers]


def _time_to_beat(figures: Figures, kernel: str) -> float | None:
    fastest = figures.fastest(figures.rivals, kernel)
    if fastest is None or figures.scene.network is not Network.TCP:
        return fastest
    # Less than a round trip is not remote completion; a fence also has to synchronise.
    round_trip = figures.best(figures.ours, ROUND_TRIP) or 0
    return max(fastest, round_trip * (2 if kernel == "fence_put" else 1))


def _against_fastest_peer(figures: Figures) -> Verdict:
    target = "no kernel more than 10% slower than the fastest peer"
    if figures.scene.network is Network.TCP:
        target += ", counted as at least one round trip (fence_put: two)"
    ratios = {kernel: ratio(figures.best(figures.ours, kernel), _time_to_beat(figures, kernel))
              for kernel in WINDOW_KERNELS}
    return _at_most(figures, target, PEER_MARGIN, ratios, _absent_rivals(figures))


def _allocate(figures: Figures) -> Iterator[Verdict]:
    yield _mean(figures, "stock", 1.3)
    yield _mean(figures, "stock", 1.75)
    yield _mean(figures, "sm", 1 / 1.05, "geometric mean within 5% of sm, or better")
    yield _mean(figures, "sm", 1.2)
    yield _near_limit(figures, "1 MiB put, get and accumulate", MEBIBYTES, 1.15, "limit_memcpy_1m")
    yield _against_fastest_peer(figures)


def _own_memory(figures: Figures) -> Iterator[Verdict]:
    yield _mean(figures, "stock", 3.5)
    yield _mean(figures, "stock", 5)
    round_trip = figures.fastest(figures.peers, ROUND_TRIP)
    ratios = {kernel: ratio(figures.best(figures.ours, kernel), round_trip)
              for kernel in SINGLE_OPERATIONS}
    yield _at_most(figures, f"the five single operations within 1.25 times the best {ROUND_TRIP}",
                   1.25, ratios, _absent_rivals(figures))
    yield _against_fastest_peer(figures)


def _tcp(figures: Figures) -> Iterator[Verdict]:
    yield _mean(figures, "stock", 10)
    yield _near_limit(figures, "the five single operations, lock_put and lock_get",
                      (*SINGLE_OPERATIONS, "lock_put", "lock_get"), 1.25, ROUND_TRIP)
    yield _near_limit(figures, "the five single operations", SINGLE_OPERATIONS, 1.15, ROUND_TRIP)
    yield _near_limit(figures, "bursts", BURSTS, 5, ROUND_TRIP)
    yield _near_limit(figures, "bursts", BURSTS, 4, ROUND_TRIP)
    yield _near_limit(figures, "1 MiB put, get and accumulate", MEBIBYTES, 1.3, "limit_send_1m")
    yield _against_fastest_peer(figures)


def _ofi(figures: Figures) -> Iterator[Verdict]:
    yield _mean(figures, "stock", 1.3)
    yield _against_fastest_peer(figures)


def _sweep(figures: Figures) -> Iterator[Verdict]:
    ratios = {f"{operation}_{size}": ratio(figures.best(figures.ours, f"{operation}_{size}"),
                                           figures.best(figures.ours, f"{operation}_{2 * size}"))
              for operation in OPERATIONS for size in SWEEP_SIZES[:-1]}
    yield _at_most(figures, f"no size slower than the next larger (noise: {SWEEP_NOISE:g})",
                   SWEEP_NOISE, ratios)


def _nwchem(figures: Figures) -> Iterator[Verdict]:
    if figures.scene.program == "nwchem":
        slowdown = ratio(figures.best(figures.ours, "whole_run"),
                         figures.fastest(figures.rivals, "whole_run"))
        yield _at_most(figures, f"no slower than on the best peer that runs it (noise: {NOISE:g})",
                       NOISE, {"time over the best peer's": slowdown}, _absent_rivals(figures))


def _idle(figures: Figures) -> Iterator[Verdict]:
    slowdown = ratio(figures.best(figures.ours, "ping_idle_window"),
                     figures.best(figures.ours, "ping_no_window"))
    yield _at_most(figures, f"an idle window does not slow send and receive (noise: {NOISE:g})",
                   NOISE, {"time with it over time without": slowdown})


def _oversubscribed(figures: Figures) -> Iterator[Verdict]:
    yield _mean(figures, "stock", 1, "geometric mean no slower than stock")
    ratios = {kernel: ratio(1, figures.speedup("stock", kernel)) for kernel in WINDOW_KERNELS}
    yield _at_most(figures, "no kernel more than 10% slower than stock", PEER_MARGIN, ratios)


def _async(figures: Figures) -> Iterator[Verdict]:
    slowdown = ratio(figures.best("ours-async", "compute"), figures.best("ours", "compute"))
    yield _at_most(figures, "a rank that nobody accesses loses under 2% of its compute speed",
                   1 / 0.98, {"time with it over time without": slowdown})
    waited = ratio(figures.best("ours-async", "access_busy_target"), BUSY_TARGET_NANOSECONDS)
    yield _at_most(figures, "lock, put and unlock finish while the target computes",
                   0.5, {"share of the target's busy time": waited})


_TARGETS_OF_SCENARIO = {
    "node-allocate": _allocate, "node-create": _own_memory, "node-dynamic": _own_memory,
    "tcp": _tcp, "ofi": _ofi, "sweep": _sweep, "apps": _nwchem, "idle": _idle,
    "oversubscribed": _oversubscribed, "async": _async,
}


def judge(figures: Figures) -> list[Verdict]:
    targets = _TARGETS_OF_SCENARIO.get(figures.scene.scenario)
    verdicts = list(targets(figures)) if targets else []
    broken = sorted({f"{sample.kernel} {sample.status}" for sample in figures.samples
                     if is_ours(sample.peer) and sample.nanoseconds is None})
    if broken:
        found = ", ".join(broken[:3]) + (f" and {len(broken) - 3} more" if broken[3:] else "")
        verdicts.insert(0, Verdict(figures.scene.name, "every run of ours finishes, and is right",
                                   Outcome.MISSED, found))
    return verdicts
