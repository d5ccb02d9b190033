"""The report: Markdown that also reads well in a terminal, and summary.csv."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .figures import Cell, Figures
from .peers import STRICT
from .scenes import LIMITS
from .targets import Outcome, Verdict, judge

_LEGEND = """\
Times are nanoseconds for one step: the best of the runs, then how far above it the median run lay.
"x PEER" is that peer's time over ours, so above 1 ours is faster. Geometric means leave out the
limit kernels, which use no window. The count of network operations for each call is not timed
here: the test suite asserts it on the simulated NIC. "ours-strict" has osc_rdma_lenient off."""


def _table(rows: list[list[str]], numeric: bool) -> str:
    """The first row is the heading. A numeric table is aligned right after its first column."""
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    if not numeric:
        widths[-1] = 5  # free text, where one long entry would pad every row
    rule = ["-" * (width - 1) + (":" if numeric and index else "-")
            for index, width in enumerate(widths)]
    return "\n".join(
        "| " + " | ".join(text.rjust(width) if numeric and index else text.ljust(width)
                          for index, (text, width) in enumerate(zip(row, widths))) + " |"
        for row in (rows[0], rule, *rows[1:]))


def _time(cell: Cell) -> str:
    if cell.best is None:
        return "/".join(sorted(set(cell.failures))) or "-"
    time = f"{cell.best:,.1f}" if cell.best < 100 else f"{cell.best:,.0f}"
    return f"{time} {cell.spread:>+5.0%}" if len(cell.times) > 1 else time


def _ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _times_table(figures: Figures) -> str:
    rivals = figures.rivals if figures.ours in figures.peers else []
    rows = [["kernel", *figures.peers, *(f"x {peer}" for peer in rivals)]]
    for kernel in figures.kernels:
        rows.append([kernel, *(_time(figures.cell(peer, kernel)) for peer in figures.peers),
                     *("" if kernel in LIMITS else _ratio(figures.speedup(peer, kernel))
                       for peer in rivals)])
    if rivals and len(figures.kernels) > 1:
        means = {"geometric mean": figures.mean_speedup,
                 "the same of medians": figures.mean_speedup_of_medians}
        if STRICT in figures.peers:
            means[f"mean for {STRICT}"] = figures.seen_from(STRICT).mean_speedup
        rows += [[label, *("" for _ in figures.peers), *(_ratio(mean(peer)) for peer in rivals)]
                 for label, mean in means.items()]
    return _table(rows, numeric=True)


def _provenance(figures: Figures, peer: str) -> str:
    samples = [sample for sample in figures.samples if sample.peer == peer]
    counts = sorted(len(figures.cell(peer, kernel).times) for kernel in figures.kernels)
    runs = str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}"
    notes = [f"best of {runs}"]
    notes += sorted({sample.served_by for sample in samples if sample.served_by})
    notes += sorted({f"build {sample.build}" for sample in samples if sample.build})
    bad_launches = {(sample.started, sample.run, sample.status) for sample in samples
                    if sample.nanoseconds is None}
    notes += [f"**{status}** in {count} of its launches"
              for status, count in Counter(launch[2] for launch in bad_launches).items()]
    return f"- {peer}: " + "; ".join(notes)


def scene_section(figures: Figures) -> str:
    notes = [_provenance(figures, peer) for peer in figures.peers]
    absent = [peer for peer in figures.scene.peers if peer not in figures.peers]
    if absent:
        notes.append(f"- not run: {', '.join(absent)}")
    invocations = {frozenset(sample.started for sample in figures.samples if sample.peer == peer)
                   for peer in figures.peers}
    if len(invocations) > 1:
        notes.append("- These peers were not all interleaved: their runs come from different "
                     "invocations, so the machine's drift is in the ratios.")
    if not set(figures.scene.window_kernels) <= set(figures.kernels):
        notes.append("- Only some of the kernels ran.")
    heading = f"## {figures.scene.name}: {figures.scene.title}"
    return "\n\n".join((heading, _times_table(figures), "\n".join(notes)))


def verdict_section(scenes: Iterable[Figures]) -> str:
    verdicts: list[Verdict] = [verdict for figures in scenes for verdict in judge(figures)]
    if not verdicts:
        return "## Targets\n\nThese scenes have none."
    rows = [["verdict", "scene", "target", "found"]]
    rows += [[verdict.outcome.value, verdict.scene, verdict.target, verdict.found]
             for verdict in verdicts]
    counts = Counter(verdict.outcome for verdict in verdicts)
    tally = ", ".join(f"{counts[outcome]} {outcome.value.lower()}" for outcome in Outcome
                      if counts[outcome])
    return f"## Targets\n\n{_table(rows, numeric=False)}\n\n{tally}."


def _write_summary(path: Path, scenes: Iterable[Figures]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("scene", "kernel", "peer", "runs", "failures", "best_ns", "spread",
                         "time_over_ours"))
        for figures in scenes:
            for kernel in figures.kernels:
                for peer in figures.peers:
                    cell, speedup = figures.cell(peer, kernel), figures.speedup(peer, kernel)
                    writer.writerow((figures.scene.name, kernel, peer, len(cell.times),
                                     len(cell.failures), cell.best,
                                     round(cell.spread, 4) if cell.best else None,
                                     round(speedup, 4) if speedup else None))


def write(directory: Path, scenes: list[Figures]) -> None:
    measured = [figures for figures in scenes if figures.samples]
    machines = sorted({sample.machine for figures in measured for sample in figures.samples})
    sections = ["# Benchmark", f"Machine: {'; '.join(machines)}.", _LEGEND,
                verdict_section(scenes), *map(scene_section, measured)]
    (directory / "report.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    _write_summary(directory / "summary.csv", measured)
