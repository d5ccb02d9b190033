"""Chooses tests by pattern, and reads the list of those that are left out."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Optional

from .model import Failure, Test, Tier
from .places import TESTS

EXCLUSIONS = TESTS / "exclusions.txt"


def matches(name: str, pattern: str) -> bool:
    """A pattern with no slash may match any one part of a name. "@RUN" may be left off."""
    if "/" not in pattern:
        return any(fnmatchcase(part, pattern + rest)
                   for part in name.split("/") for rest in ("", "@*"))
    return any(fnmatchcase(name, pattern + rest) for rest in ("", "@*", "/*"))


def _names_program(name: str, pattern: str) -> bool:
    """Tells a pattern such as "*/tcp/mpich:*" from one that takes a whole host or set-up."""
    last = pattern.rsplit("/", 1)[-1]
    return last != "*" and matches(name.rsplit("/", 1)[-1], last)


def names_host(pattern: str) -> bool:
    """A host's name begins with its series, and no other part of a name with a digit."""
    return bool(re.match(r"\[?\d", pattern))


def is_selected(test: Test, patterns: Sequence[str], tier: Tier) -> bool:
    if not patterns:
        return test.tier <= tier
    return any(matches(test.name, pattern)
               and (tier == Tier.FULL or not test.heavy or _names_program(test.name, pattern))
               for pattern in patterns)


class Exclusions:
    def __init__(self) -> None:
        self._reasons: dict[str, str] = {}
        for line in EXCLUSIONS.read_text().splitlines():
            if line.strip() and not line.startswith("#"):
                patterns, _, reason = line.partition(" -- ")
                if not reason.strip():
                    raise Failure(f"{EXCLUSIONS.name} gives no reason for: {line}")
                self._reasons.update(dict.fromkeys(patterns.split(), reason.strip()))

    def reason_for(self, test: Test) -> Optional[str]:
        return next((reason for pattern, reason in self._reasons.items()
                     if matches(test.name, pattern)), None)
