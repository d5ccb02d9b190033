"""Checks a merged trace of tests/programs/report_windows.c: check_trace.py FILE TRANSPORT."""

import json
import sys
from collections import Counter
from typing import Any

NAME = '"a\\b"\n\u00e9\u00ff%s'

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)["traceEvents"]


def named(rank: int, name: str) -> list[dict[str, Any]]:
    found = [event for event in events if event["pid"] == rank and event["name"] == name]
    assert found, f"rank {rank} has no {name}"
    return found


def end(event: dict[str, Any]) -> float:
    return float(event["ts"] + event["dur"])


assert {event["pid"] for event in events} == {0, 1, 2}
assert named(2, "MPI_Put")[0]["args"] == {"window": NAME, "target": 1, "bytes": 4,
                                          "transport": sys.argv[2]}
for rank, epoch in ((0, "fence epoch"), (0, "access epoch"), (1, "exposure epoch"),
                    (2, "lock epoch on rank 1"), (2, "lock_all epoch")):
    assert named(rank, epoch)
begun, ended = (Counter(event["id"] for event in events if event["ph"] == phase) for phase in "be")
assert begun == ended

# The wait lies within its call, and ends after the holder has begun to unlock.
wait = named(2, "wait for the lock on rank 1, held by rank 0")[0]
lock = [call for call in named(2, "MPI_Win_lock") if call["ts"] <= wait["ts"]][-1]
assert lock["args"]["mode"] == "exclusive" and end(wait) <= end(lock) + 0.01

# By one clock, no rank leaves a fence before another has entered it. The error of measurement is
# far below this, and the ranks' own clocks are far more apart.
SLACK = 100_000
assert named(0, "MPI_Win_unlock")[-1]["ts"] < end(lock) + SLACK
fences = [named(rank, "MPI_Win_fence")[0] for rank in range(3)]
assert max(fence["ts"] for fence in fences) < min(map(end, fences)) + SLACK
