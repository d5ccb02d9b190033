"""Draws the PNG plots of a results directory: python3 -m driver.plots DIRECTORY

A program of its own, since matplotlib may be installed for another Python than the driver's."""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from . import samples
from .figures import Figures, by_scene
from .peers import AGAINST
from .scenes import LIMITS, OPERATIONS, SWEEP_SIZES

# Okabe and Ito's colours, which the colour-blind can tell apart; the markers differ too.
_STYLES = {
    "ours": ("#000000", "o"), "stock": ("#D55E00", "s"), "sm": ("#009E73", "^"),
    "pt2pt": ("#009E73", "v"), "ucx": ("#0072B2", "D"), "mpich": ("#CC79A7", "P"),
    "mpich-ucx": ("#CC79A7", "P"), "mpich-ofi": ("#E69F00", "X"), AGAINST: ("#56B4E9", "*"),
}
_OPERATION_TITLES = {"put": "MPI_Put", "get": "MPI_Get", "acc": "MPI_Accumulate"}
_PLAIN_NUMBER = FuncFormatter(lambda value, _: f"{value:,.10g}")
_DOTS_PER_INCH = 110


def _size_label(size: int) -> str:
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit:
            return f"{size // unit} {name}"
    return f"{size} B"


def _draw_sweep(figures: Figures) -> Figure:
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    latencies, bandwidths = figure.subplots(2, len(OPERATIONS), sharex=True, sharey="row")
    lines = {}
    for operation, latency, bandwidth in zip(OPERATIONS, latencies, bandwidths):
        for peer in figures.peers:
            times = {size: time for size in SWEEP_SIZES
                     if (time := figures.best(peer, f"{operation}_{size}"))}
            colour, marker = _STYLES[peer]
            ours = peer == figures.ours
            style = {"color": colour, "marker": marker, "markersize": 3.5,
                     "linewidth": 2.2 if ours else 1.1, "zorder": 3 if ours else 2}
            lines[peer], = latency.plot(list(times), [time / 1000 for time in times.values()],
                                        **style)
            bandwidth.plot(list(times), [size / time for size, time in times.items()], **style)
        latency.set_title(f"{_OPERATION_TITLES[operation]} and flush")
        latency.set_yscale("log")
        latency.yaxis.set_major_formatter(_PLAIN_NUMBER)
        bandwidth.set_xscale("log", base=2)
        ticks = SWEEP_SIZES[::3]
        bandwidth.set_xticks(ticks, [_size_label(size) for size in ticks], fontsize=8)
        bandwidth.set_xlabel("size")
        latency.grid(alpha=0.3)
        bandwidth.grid(alpha=0.3)
    latencies[0].set_ylabel("latency, microseconds (lower is better)")
    bandwidths[0].set_ylabel("bandwidth, GB/s (higher is better)")
    latencies[0].legend(lines.values(), lines.keys())
    figure.suptitle(figures.scene.title)
    return figure


def _draw_speedups(figures: Figures) -> Figure:
    labels = [*(kernel for kernel in figures.kernels if kernel not in LIMITS), "geometric mean"]
    figure = Figure(figsize=(8.5, 1.6 + 0.27 * len(labels)), layout="constrained")
    axes = figure.subplots()
    for peer in figures.rivals:
        mean = figures.mean_speedup(peer)
        if mean:
            speedups = {**figures.speedups(peer), labels[-1]: mean}
            colour, marker = _STYLES[peer]
            axes.scatter(speedups.values(), [labels.index(label) for label in speedups], s=42,
                         color=colour, marker=marker, alpha=0.85, zorder=3,
                         label=f"{peer}: {mean:.2f}")
    axes.set_xscale("log")
    left, right = axes.get_xlim()
    left, right = min(left, 0.5), max(right, 2)
    axes.set_xlim(left, right)
    axes.axvspan(left, 1, color="0.92", zorder=0)
    axes.axvline(1, color="black", linewidth=1)
    axes.axhline(len(labels) - 1.5, color="black", linewidth=0.5)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(_PLAIN_NUMBER)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlabel("speed-up: the peer's time over ours (in the grey part, ours is slower)")
    axes.grid(alpha=0.3)
    axes.legend(title="peer: mean", loc="upper left", bbox_to_anchor=(1.01, 1))
    figure.suptitle(figures.scene.title)
    return figure


def _draw(figures: Figures) -> Figure | None:
    if figures.scene.program == "sweep":
        return _draw_sweep(figures) if any(each.nanoseconds for each in figures.samples) else None
    if figures.scene.program in ("yardstick", "patterns", "threads", "apps"):
        return _draw_speedups(figures) if any(map(figures.speedups, figures.rivals)) else None
    return None


def main(directory: Path) -> None:
    for name, figures in by_scene(samples.load(directory)).items():
        if figure := _draw(figures):
            figure.savefig(directory / f"{name}.png", dpi=_DOTS_PER_INCH)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
