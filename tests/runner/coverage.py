"""Line coverage of the component's source, merged over the hosts."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

from .component import Build
from .places import TOP, WORK

REQUIRED_PERCENT = 90
MISSED = WORK / "lines-not-covered.txt"


def reset(builds: list[Build]) -> None:
    for build in builds:
        for counts in build.objects.rglob("*.gcda"):
            counts.unlink()


def _measure(builds: list[Build]) -> dict[Path, dict[int, bool]]:
    """Returns, for each file, whether each of its executable lines ran."""
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    for build in builds:
        for notes in build.objects.rglob("*.gcno"):
            if notes.is_relative_to(build.objects / "tests"):
                continue
            report = subprocess.run(["gcov", "--json-format", "--stdout", notes], text=True,
                                    cwd=build.objects, capture_output=True, check=True)
            for file in json.loads(report.stdout)["files"]:
                source = (build.objects / file["file"]).resolve()
                if not source.is_relative_to(TOP):
                    continue
                name = source.relative_to(TOP)
                if name.parts[0] == "tools" or name.is_relative_to("compat/include"):
                    continue
                for line in file["lines"]:
                    number = line["line_number"]
                    files[name][number] = files[name].get(number, False) or line["count"] > 0
    return files


def report(builds: list[Build]) -> float:
    """Prints a table, and returns the percentage of all lines that ran."""
    covered = total = 0
    with open(MISSED, "w") as missed:
        for name, lines in sorted(_measure(builds).items()):
            ran = sum(lines.values())
            print(f"{100 * ran / len(lines):6.1f}%  {ran:5} of {len(lines):<5} {name}")
            text = (TOP / name).read_text().splitlines()
            missed.writelines(f"{name}:{number}: {text[number - 1].strip()}\n"
                              for number in sorted(lines) if not lines[number])
            covered, total = covered + ran, total + len(lines)
    percent = 100 * covered / max(total, 1)
    print(f"{percent:6.1f}%  {covered:5} of {total:<5} lines in all; the rest are in {MISSED}")
    return percent
