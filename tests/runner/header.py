"""Reads the comments at the top of a test program or script, which say how to run it.

In C each is a line "/* KEY: VALUE */"; in a script, "# KEY: VALUE".

  ranks: N              required in a program
  setups: PATTERN...    only on these set-ups (on the reference host, CI runs all of them)
  hosts: SERIES...      only on these Open MPI series; 5.0+ is 5.0 and later
  limit: SECONDS
  nodes: N              this many pretend hosts, on the set-ups that have any
  one-node              shares memory among all its ranks, so only on set-ups of one node
  cyclic                deal the ranks to the pretend hosts in turn, and not in blocks
  mca: NAME=VALUE...    more MCA parameters; several such lines give the runs NAME@1, NAME@2, ...
  routes: KIND=PATTERN...   overrides what tests/support/route_check.c expects
  routes: none          the program creates no window
  expect-abort: REGEX   must fail, and print this
  expect-output: REGEX
  slow                  only under --full, or when a pattern names it
  long                  takes seconds, so below --full runs only where plan.py runs everything
  quick                 a script that also runs with no flag: it installs and fetches nothing
  lenient               relies on osc_rdma_lenient, as every lax_* does, so no strict set-up has it
  alone                 while no other test runs
"""

import re
from collections import defaultdict
from pathlib import Path

from .model import Failure

_LINE = re.compile(r"(?:/\*|#) (?:(ranks|setups|hosts|limit|nodes|mca|routes|expect-abort|"
                   r"expect-output):\s*(.*?)|"
                   r"(cyclic|slow|long|quick|alone|lenient|one-node))(?:\s*\*/)?")


def assignments(text: str) -> dict[str, str]:
    """Turns "a=1 b=2" into a dictionary."""
    if not all("=" in word for word in text.split()):
        raise Failure(f"expected NAME=VALUE, not {text!r}")
    return dict(word.split("=", 1) for word in text.split())


class Header:
    def __init__(self, file: Path) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for line in file.read_text().splitlines():
            found = _LINE.fullmatch(line.rstrip())
            if found:
                self._values[found[1] or found[3]].append(found[2] or "")
            elif line.startswith("#include") or not re.match(r"$|#|/\*| \*", line):
                break

    def __contains__(self, key: str) -> bool:
        return bool(self._values[key])

    def lines(self, key: str) -> list[str]:
        return self._values[key]

    def words(self, key: str) -> list[str]:
        return " ".join(self._values[key]).split()

    def number(self, key: str, default: int = 0) -> int:
        return int(self._values[key][0]) if key in self else default

    def allows_series(self, series: str) -> bool:
        return "hosts" not in self or any(
            float(series) >= float(word[:-1]) if word.endswith("+") else series == word
            for word in self.words("hosts"))
