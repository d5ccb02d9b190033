"""Checks the driver's judgement on made-up output and times; it launches nothing.

    PYTHONPATH=bench:tests python3 -B -m driver.selftest"""

import tempfile
import unittest
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from . import samples
from .figures import by_scene
from .launch import Launch, Reading, interpret
from .peers import PEERS
from .samples import OK, Sample
from .scenes import LIMITS, SCENES
from .targets import Outcome, judge

_SCENES = {scene.name: scene for scene in SCENES}
_OURS_OVER_TCP = "self:direct,remote:message"


def _run(scene: str, peer: str, usual: float, others: Mapping[str, float] = {},
         build: str = "") -> list[Sample]:
    return [Sample("now", "machine", scene, peer, build, "", 1, kernel, OK,
                   others.get(kernel, usual)) for kernel in _SCENES[scene].kernels]


def _outcome(rows: list[Sample], target: str) -> Outcome:
    verdicts = judge(by_scene(rows)[rows[0].scene])
    outcome, = (verdict.outcome for verdict in verdicts if target in verdict.target)
    return outcome


def _read(peer: str, routes: str, lines: str, status: int | None = 0) -> Reading:
    launch = Launch(_SCENES["tcp"], PEERS[peer], ("put_8", "get_8"), [0, 1], 20)
    witnesses = "".join(f"witness|{rank}|Open MPI v5.0.7|/lib/mca_osc_rdma.so|{routes}||\n"
                        for rank in (0, 1))
    return interpret(launch, status, witnesses + lines)


class Output(unittest.TestCase):
    def test_times_count_only_for_the_peer_that_served(self) -> None:
        lines = "put_8 1.5\nget_8 2.0\n"
        self.assertEqual(_read("ours", _OURS_OVER_TCP, lines).times, {"put_8": 1.5, "get_8": 2})
        self.assertEqual(_read("stock", "", lines).times, {"put_8": 1.5, "get_8": 2})
        for peer, routes in (("ours", ""), ("ours", "self:direct,node:direct"), ("ucx", ""),
                             ("stock", _OURS_OVER_TCP), ("mpich-ucx", "")):
            self.assertEqual(set(_read(peer, routes, lines).statuses.values()), {"unproved"})

    def test_a_bad_ending_is_recorded(self) -> None:
        self.assertEqual(_read("stock", "", "put_8 1.5\n", None).statuses,
                         {"put_8": OK, "get_8": "timeout"})
        self.assertEqual(_read("stock", "", "put_8 wrong\n", 1).statuses,
                         {"put_8": "wrong", "get_8": "failed"})
        self.assertEqual(_read("ours", _OURS_OVER_TCP, "put_8 1.5\nget_8 2.0\n", 139).times, {})


class Verdicts(unittest.TestCase):
    def test_the_mean_takes_best_runs_and_leaves_out_limits(self) -> None:
        rows = (_run("ofi", "ours", 100, dict.fromkeys(LIMITS, 1e9)) + _run("ofi", "ours", 1e9)
                + _run("ofi", "stock", 131))
        self.assertEqual(_outcome(rows, "1.3 times"), Outcome.MET)
        self.assertEqual(_outcome(rows + _run("ofi", "stock", 129), "1.3 times"), Outcome.MISSED)

    def test_some_kernels_or_peers_do_not_meet_a_target(self) -> None:
        rows = _run("node-create", "ours", 1) + _run("node-create", "stock", 100)
        self.assertEqual(_outcome(rows[1:], "least 5 times"), Outcome.UNMEASURED)
        self.assertEqual(_outcome(rows, "fastest peer"), Outcome.PARTIAL)

    def test_over_tcp_a_peer_takes_at_least_a_round_trip(self) -> None:
        peers = [row for peer in _SCENES["tcp"].peers[1:] for row in _run("tcp", peer, 1)]
        for times, outcome in (({"put_8": 109, "fence_put": 219}, Outcome.MET),
                               ({"put_8": 111}, Outcome.MISSED),
                               ({"fence_put": 221}, Outcome.MISSED)):
            rows = peers + _run("tcp", "ours", 100, times)
            self.assertEqual(_outcome(rows, "fastest peer"), outcome)

    def test_a_cliff_in_the_sweep(self) -> None:
        for time, outcome in ((110, Outcome.MET), (120, Outcome.MISSED)):
            rows = _run("sweep-tcp", "ours", 100, {"get_4096": time})
            self.assertEqual(_outcome(rows, "no size"), outcome)

    def test_one_wrong_result_voids_the_kernel(self) -> None:
        rows = _run("ofi", "ours", 1)
        rows.append(replace(rows[0], status="wrong", nanoseconds=None))
        self.assertIsNone(by_scene(rows)["ofi"].best("ours", rows[0].kernel))
        self.assertEqual(_outcome(rows, "is right"), Outcome.MISSED)

    def test_invocations_add_up_and_a_new_build_supersedes(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            samples.append(Path(name), _run("ofi", "stock", 6) + _run("ofi", "ours", 1, build="a"))
            samples.append(Path(name), _run("ofi", "ours", 2, build="b"))
            figures = by_scene(samples.load(Path(name)))["ofi"]
        self.assertEqual(figures.speedup("stock", "put_8"), 3)


if __name__ == "__main__":
    unittest.main()
