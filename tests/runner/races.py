"""Holds the race checker's findings in an outside program against the list of its true races."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

from .model import Failure
from .places import TESTS
from .process import Result

KNOWN_RACES = TESTS / "known_races.txt"

_FINDING = re.compile(r"^osc-rdma: race:.*\n(?:  .*\n)+", re.MULTILINE)
_LOG_IS_FULL = re.compile(r"^-+\nosc/rdma has stopped checking.*?^-+\n|"
                          r"^[^\n]*(check-log-full|base_help_aggregate)[^\n]*\n",
                          re.MULTILINE | re.DOTALL)


def _known_in(program: str) -> list[str]:
    lines = (line.partition(" -- ")[0].split(maxsplit=1)
             for line in KNOWN_RACES.read_text().splitlines() if line and line[0] != "#")
    return [finding for pattern, finding in lines if fnmatchcase(program, pattern)]


def without_known_findings(program: str, result: Result) -> Result:
    """Returns what the program itself printed. Any other finding is a failure."""
    for finding in _FINDING.findall(result.output):
        if not any(re.search(known, finding, re.DOTALL) for known in _known_in(program)):
            raise Failure(f"the checker has a finding that {KNOWN_RACES.name} does not list")
    return replace(result, output=_LOG_IS_FULL.sub("", _FINDING.sub("", result.output)))
