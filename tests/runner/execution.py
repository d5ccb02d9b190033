"""Runs the chosen tests, several at a time, and reports on them."""

import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import process
from .model import Attempt, Failure, Skip, Test
from .places import LOGS

SLOW_SECONDS = 5
PROGRESS_SECONDS = 30
EXCERPT_LINES = 24


def _excerpt(log: Path) -> list[str]:
    """Returns both ends of a log, less its command: the cause is usually at one of them."""
    text = log.read_text(errors="replace").replace("\0", "")
    lines = [line[:300] for line in text.splitlines()
             if line.strip("- ") and not line.startswith("$ ")]
    half = EXCERPT_LINES // 2
    return lines if len(lines) <= EXCERPT_LINES else [*lines[:half], "...", *lines[-half:]]


@dataclass
class Run:
    verbose: bool = False
    fail_fast: bool = False
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _total: int = 0
    _last_progress: float = field(default_factory=time.monotonic)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def execute(self, tests: list[Test], jobs: int) -> None:
        self._total = len(tests)
        for alone, workers in ((False, jobs), (True, 1)):
            with ThreadPoolExecutor(workers) as pool:
                try:
                    list(pool.map(self._attempt, [test for test in tests if test.alone == alone]))
                except BaseException:
                    process.interrupted.set()
                    raise

    def _attempt(self, test: Test) -> None:
        if process.interrupted.is_set() or (self.fail_fast and self.failed):
            return
        log = LOGS / f"{test.name}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")
        outcome = None
        with tempfile.TemporaryDirectory(prefix="osc-test.") as scratch:
            attempt = Attempt(log, Path(scratch))
            try:
                test.run(attempt)
            except (Failure, Skip) as ending:
                outcome = ending
        with self._lock:
            if isinstance(outcome, Failure):
                self._report_failure(test, attempt, str(outcome))
            elif outcome:
                self.skipped[str(outcome)].append(test.name)
            else:
                self.passed += 1
                if self.verbose or attempt.seconds > SLOW_SECONDS:
                    print(f"ok   {test.name} ({attempt.seconds:.1f} s)")
            self._report_progress()

    def _report_failure(self, test: Test, attempt: Attempt, why: str) -> None:
        if process.interrupted.is_set():
            return
        self.failed.append(test.name)
        summary, _, detail = why.partition("\n")
        with open(attempt.log, "a") as log:
            log.write(detail)
        print(f"FAIL {test.name} ({attempt.seconds:.1f} s): {summary}")
        for line in _excerpt(attempt.log):
            print(f"     | {line}")
        if attempt.command:
            print(f"     command: {attempt.command}")
        print(f"     log: {attempt.log}")

    def _report_progress(self) -> None:
        if time.monotonic() - self._last_progress > PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            print(f"...  {self.passed + len(self.failed) + self._skips} of {self._total} done")

    @property
    def _skips(self) -> int:
        return sum(map(len, self.skipped.values()))

    def summarise(self) -> None:
        for reason, names in self.skipped.items():
            others = f" and {len(names) - 1} more" if len(names) > 1 else ""
            print(f"skipped: {names[0]}{others}: {reason}")
        for name in sorted(self.failed):
            print(f"failed: {name}")
        print(f"{self.passed} passed, {len(self.failed)} failed"
              + (f", {self._skips} skipped" if self._skips else ""))
