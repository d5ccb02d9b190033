"""samples.csv: one row for each kernel of each launch. The whole report is drawn from it."""

import csv
from dataclasses import asdict, dataclass, fields
from pathlib import Path

FILE_NAME = "samples.csv"
OK = "ok"


@dataclass(frozen=True)
class Sample:
    started: str  # of the invocation: only rows that share it were interleaved
    machine: str
    scene: str
    peer: str
    build: str  # identifies a binary of this project's; empty for any other
    served_by: str
    run: int
    kernel: str
    status: str  # OK, "wrong", "failed", "timeout" or "unproved"
    nanoseconds: float | None


def append(directory: Path, samples: list[Sample]) -> None:
    with open(directory / FILE_NAME, "a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Sample)], lineterminator="\n")
        if file.tell() == 0:
            writer.writeheader()
        writer.writerows(asdict(sample) for sample in samples)


def _parse(row: dict[str, str]) -> Sample:
    return Sample(row["started"], row["machine"], row["scene"], row["peer"], row["build"],
                  row["served_by"], int(row["run"]), row["kernel"], row["status"],
                  float(row["nanoseconds"]) if row["status"] == OK else None)


def load(directory: Path) -> list[Sample]:
    """Raises ValueError if the file is not one that `append` wrote."""
    with open(directory / FILE_NAME, newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file)
        try:
            return [_parse(row) for row in reader]
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{file.name}, line {reader.line_num}: not a sample") from error


def without_superseded(samples: list[Sample]) -> list[Sample]:
    """Once a kernel has run on a newer build, an older build's best time must not stand for it."""
    newest = {(sample.scene, sample.peer, sample.kernel): sample.build for sample in samples}
    return [sample for sample in samples
            if sample.build == newest[sample.scene, sample.peer, sample.kernel]]
