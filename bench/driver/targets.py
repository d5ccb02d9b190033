"""The speed targets, and a verdict on each. All are ratios of best times."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum

from .figures import Figures, ratio
from .peers import AGAINST, STRICT, is_ours
from .scenes import (BURSTS, LISTS, MAKE_LIST, MEBIBYTES, OPERATIONS, ROUND_TRIP, SINGLE_OPERATIONS,
                     SWEEP_SIZES)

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


def _rivals(figures: Figures) -> list[str]:
    return [peer for peer in figures.scene.peers if not is_ours(peer)]


def _absent(figures: Figures, peers: Iterable[str]) -> list[str]:
    return [peer for peer in peers if peer not in figures.peers]


Target = Callable[[Figures], Verdict]


@dataclass(frozen=True)
class Mean:
    """The geometric mean of the peer's time over ours is at least `bound`."""
    peer: str
    bound: float
    wording: str = ""

    def __call__(self, figures: Figures) -> Verdict:
        scene, total = figures.scene.name, len(figures.scene.window_kernels)
        target = (f"geometric mean {self.wording}" if self.wording
                  else f"geometric mean at least {self.bound:g} times as fast as {self.peer}")
        mean, count = figures.mean_speedup(self.peer), len(figures.speedups(self.peer))
        if mean is None:
            return Verdict(scene, target, Outcome.UNMEASURED)
        if count < total:  # the mean of some kernels says nothing of the whole
            return Verdict(scene, target, Outcome.UNMEASURED,
                           f"{mean:.3f} over {count} of {total} kernels")
        return Verdict(scene, target, Outcome.MET if mean >= self.bound else Outcome.MISSED,
                       f"{mean:.3f}")


@dataclass(frozen=True)
class Within:
    """Each kernel takes at most `bound` times our own time for `limit`, plus some round trips."""
    what: str
    kernels: tuple[str, ...]
    bound: float
    limit: str
    round_trips: float = 0

    def __call__(self, figures: Figures) -> Verdict:
        target = f"{self.what} within {self.bound:g} times {self.limit}"
        unit = figures.best(figures.ours, self.limit)
        if self.round_trips:
            target += f" plus {self.round_trips:g} round trips"
            trip = figures.best(figures.ours, ROUND_TRIP)
            unit = unit + trip * self.round_trips / self.bound if unit and trip else None
        ratios = {kernel: ratio(figures.best(figures.ours, kernel), unit)
                  for kernel in self.kernels}
        return _at_most(figures, target, self.bound, ratios)


@dataclass(frozen=True)
class NotBehind:
    """No kernel is slower than `margin` times the peer's, or the fastest of the scene's rivals."""
    peer: str = ""
    but: tuple[str, ...] = ()
    margin: float = PEER_MARGIN
    # Less than a round trip is not remote completion; a fence also has to synchronise.
    at_least_a_round_trip: bool = False

    def _time_to_beat(self, figures: Figures, peers: list[str], kernel: str) -> float | None:
        fastest = figures.fastest(peers, kernel)
        if fastest is None or not self.at_least_a_round_trip:
            return fastest
        round_trip = figures.best(figures.ours, ROUND_TRIP) or 0
        return max(fastest, round_trip * (2 if kernel == "fence_put" else 1))

    def __call__(self, figures: Figures) -> Verdict:
        peers = [self.peer] if self.peer else _rivals(figures)
        target = (f"no {'other ' if self.but else ''}kernel more than {self.margin - 1:.0%} slower "
                  f"than {self.peer or 'the fastest peer'}")
        if self.at_least_a_round_trip:
            target += ", counted as at least one round trip (fence_put: two)"
        ratios = {kernel: ratio(figures.best(figures.ours, kernel),
                                self._time_to_beat(figures, peers, kernel))
                  for kernel in figures.scene.window_kernels if kernel not in self.but}
        return _at_most(figures, target, self.margin, ratios, _absent(figures, peers))


@dataclass(frozen=True)
class Strict:
    """A target that is stated with leniency off."""
    target: Target

    def __call__(self, figures: Figures) -> Verdict:
        verdict = self.target(figures.seen_from(STRICT))
        return replace(verdict, target=f"leniency off: {verdict.target}")


def _near_best_round_trip(figures: Figures) -> Verdict:
    round_trip = figures.fastest(figures.scene.peers, ROUND_TRIP)
    ratios = {kernel: ratio(figures.best(figures.ours, kernel), round_trip)
              for kernel in SINGLE_OPERATIONS}
    return _at_most(figures, f"the five single operations within 1.25 times the best {ROUND_TRIP}",
                    1.25, ratios, _absent(figures, _rivals(figures)))


def _no_cliff(figures: Figures) -> Verdict:
    ratios = {f"{operation}_{size}": ratio(figures.best(figures.ours, f"{operation}_{size}"),
                                           figures.best(figures.ours, f"{operation}_{2 * size}"))
              for operation in OPERATIONS for size in SWEEP_SIZES[:-1]}
    return _at_most(figures, f"no size slower than the next larger (noise: {SWEEP_NOISE:g})",
                    SWEEP_NOISE, ratios)


def _async_costs_little(figures: Figures) -> Verdict:
    slowdown = ratio(figures.best("ours-async", "compute"), figures.best("ours", "compute"))
    return _at_most(figures, "a rank that nobody accesses loses under 2% of its compute speed",
                    1 / 0.98, {"time with it over time without": slowdown})


def _async_makes_progress(figures: Figures) -> Verdict:
    waited = ratio(figures.best("ours-async", "access_busy_target"), BUSY_TARGET_NANOSECONDS)
    return _at_most(figures, "lock, put and unlock finish while the target computes",
                    0.5, {"share of the target's busy time": waited})


_SINGLES = "the five single operations"
_LARGE = "1 MiB put, get and accumulate"
_OWN_MEMORY = (Mean("stock", 3.5), Mean("stock", 5), _near_best_round_trip, NotBehind())
_MAPPED_PATTERNS = (Mean("sm", 1.15), Within("lists", LISTS, 1.3, MAKE_LIST), NotBehind(but=LISTS))
_NOTHING_LOST = Mean(AGAINST, 0.97, "has lost at most 3% to the other commit")

# By the scene's name, or else by its scenario's.
_TARGETS: dict[str, tuple[Target, ...]] = {
    "node-allocate": (
        Mean("stock", 1.3), Mean("stock", 1.75), Mean("sm", 1 / 1.05, "within 5% of sm, or better"),
        Mean("sm", 1.2), Within(_LARGE, MEBIBYTES, 1.15, "limit_memcpy_1m"), NotBehind()),
    "node-create": _OWN_MEMORY,
    "node-dynamic": _OWN_MEMORY,
    "tcp": (
        Mean("stock", 10),
        Within(f"{_SINGLES} and lock_get", (*SINGLE_OPERATIONS, "lock_get"), 1.25, ROUND_TRIP),
        # Under leniency an exclusive lock is held on return, which is one more round trip.
        Strict(Within("lock_put", ("lock_put",), 1.25, ROUND_TRIP)),
        Within(_SINGLES, SINGLE_OPERATIONS, 1.15, ROUND_TRIP),
        Within("bursts", BURSTS, 5, ROUND_TRIP), Within("bursts", BURSTS, 4, ROUND_TRIP),
        Within(_LARGE, MEBIBYTES, 1.3, "limit_send_1m"), NotBehind(at_least_a_round_trip=True)),
    "ofi": (Mean("stock", 1.3), NotBehind()),
    "sim": (
        Within("one-element atomics", ("acc_8", "fetch_add", "compare_swap", "fetch_add_contended"),
               1.2, "put_8"),
        Mean("stock", 2.6), NotBehind("stock")),
    "pml-ucx": (Mean("ucx", 8), NotBehind("ucx")),
    "patterns-allocate": _MAPPED_PATTERNS,
    "patterns-allocate-threads": _MAPPED_PATTERNS,
    "patterns-create": (
        Strict(Mean("stock", 3.5)), Strict(Within("lists", LISTS, 1.8, MAKE_LIST)),
        Strict(NotBehind(but=LISTS)), NotBehind("stock")),
    "patterns-alloc_mem-busy": (
        Mean("ours-allocate", 1 / 1.2, "within 1.2 times that of an allocated window"),
        NotBehind(but=LISTS)),
    "patterns-tcp": (
        Strict(Within("lists", LISTS, 1, MAKE_LIST, round_trips=2.5)),
        Strict(NotBehind(but=LISTS)), NotBehind("stock")),
    "patterns-sim": (Strict(Mean("stock", 2)), NotBehind("stock")),
    "mix": (NotBehind(AGAINST, margin=NOISE),),
    # Open MPI's own progress grows by a tenth between the two, with stock too.
    "senders": (Within("progress beside 62 past senders", ("probe_past_senders",), 1.25,
                       "probe_one_sender"),),
    "sweep": (_no_cliff,),
    "nwchem-node": (NotBehind(margin=NOISE),),
    "nwchem-tcp": (NotBehind(margin=NOISE),),
    "idle": (Within("send and receive beside an idle window", ("ping_idle_window",), NOISE,
                    "ping_no_window"),),
    "oversubscribed": (Mean("stock", 1, "no slower than stock"), NotBehind("stock")),
    "async": (_async_costs_little, _async_makes_progress),
}


def judge(figures: Figures) -> list[Verdict]:
    scene = figures.scene
    targets = _TARGETS.get(scene.name, _TARGETS.get(scene.scenario, ()))
    if AGAINST in figures.peers and scene.program == "yardstick":
        targets += (_NOTHING_LOST,)
    verdicts = [target(figures) for target in targets]
    broken = sorted({f"{sample.kernel} {sample.status}" for sample in figures.samples
                     if is_ours(sample.peer) and sample.nanoseconds is None})
    if broken:
        found = ", ".join(broken[:3]) + (f" and {len(broken) - 3} more" if broken[3:] else "")
        verdicts.insert(0, Verdict(figures.scene.name, "every run of ours finishes, and is right",
                                   Outcome.MISSED, found))
    return verdicts
