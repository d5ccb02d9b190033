"""What a test is, and how it ends."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Optional


class Failure(Exception):
    """Ends a test, or the preparation of tests, as failed."""


class Skip(Exception):
    """Ends a test that cannot run on this machine."""


class Tier(enum.IntEnum):
    """How much a run with no pattern does. Each tier includes those before it."""

    QUICK = enum.auto()
    CI = enum.auto()
    FULL = enum.auto()


@dataclass
class Attempt:
    """One run of a test."""

    log: Path
    scratch: Path  # an empty directory, removed afterwards
    command: str = ""  # the last one run
    seconds: float = 0.0  # spent in commands, not in building them


@dataclass(frozen=True)
class Test:
    name: str
    run: Callable[[Attempt], None]
    tier: Tier = Tier.CI
    heavy: bool = False  # a pattern that ends in "/*" passes it over
    alone: bool = False  # runs while no other test does
    prepare: Optional[Callable[[], object]] = None  # if this fails, no test runs
