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
from .peers import AGAINST, PEERS, STRICT, Peer
from .samples import OK, Sample
from .scenes import LIMITS, LISTS, MAKE_LIST, ROUND_TRIP, SCENES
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
    return interpret(launch, status, _witnesses(2, f"{routes}||") + lines)


def _witnesses(ranks: int, keys: str) -> str:
    return "".join(f"witness|{rank}|Open MPI v5.0.7|/lib/mca_osc_rdma.so|{keys}|\n"
                   for rank in range(ranks))


def _is_proved(scene: str, peer: Peer, keys: str, ranks: int = 2) -> bool:
    """`keys` is ROUTES|BTL|LENIENT."""
    kernel = _SCENES[scene].kernels[0]
    launch = Launch(_SCENES[scene], peer, (kernel,), [0, 1], 20)
    return bool(interpret(launch, 0, f"{_witnesses(ranks, keys)}{kernel} 1.0\n").times)


def _race(scene: str, times: Mapping[str, float]) -> list[Sample]:
    """One run of every peer of the scene, each taking 100 for a kernel unless `times` names it."""
    return [row for peer in dict.fromkeys((*_SCENES[scene].peers, *times))
            for row in _run(scene, peer, times.get(peer, 100))]


def _with(rows: list[Sample], peer: str, kernel: str, time: float) -> list[Sample]:
    return [replace(row, nanoseconds=time) if (row.peer, row.kernel) == (peer, kernel) else row
            for row in rows]


class Output(unittest.TestCase):
    def test_times_count_only_for_the_peer_that_served(self) -> None:
        lines = "put_8 1.5\nget_8 2.0\n"
        self.assertEqual(_read("ours", _OURS_OVER_TCP, lines).times, {"put_8": 1.5, "get_8": 2})
        self.assertEqual(_read("stock", "", lines).times, {"put_8": 1.5, "get_8": 2})
        for peer, routes in (("ours", ""), ("ours", "self:direct,node:direct"), ("ucx", ""),
                             ("stock", _OURS_OVER_TCP), ("mpich-ucx", "")):
            self.assertEqual(set(_read(peer, routes, lines).statuses.values()), {"unproved"})

    def test_each_network_and_variant_of_ours_is_proved(self) -> None:
        ours, earlier = PEERS["ours"], replace(PEERS["ours"], name=AGAINST, commit="abc")
        for scene, peer, right, wrong in (
                ("sim", ours, "remote:rdma|sim|", "remote:rdma|ofi|"),
                ("sim", ours, "remote:rdma|sim|", "remote:rdma+message|sim|"),
                ("sim", PEERS[STRICT], "remote:rdma|sim|false", "remote:rdma|sim|true"),
                ("sim", PEERS[STRICT], "remote:rdma|sim|false", "remote:rdma|sim|"),
                ("pml-ucx", ours, "remote:message||", "remote:ucx||"),
                ("tcp", earlier, "remote:message||", "||"),
                ("patterns-alloc_mem-busy", ours, "node:copy+mailbox||", "remote:message||"),
                ("patterns-alloc_mem-busy", PEERS["ours-allocate"], "node:direct||",
                 "node:copy+mailbox||")):
            with self.subTest(scene=scene, peer=peer.name, wrong=wrong):
                self.assertTrue(_is_proved(scene, peer, right))
                self.assertFalse(_is_proved(scene, peer, wrong))

    def test_every_rank_must_testify(self) -> None:
        self.assertTrue(_is_proved("senders", PEERS["ours"], "node:copy+mailbox||", 64))
        self.assertFalse(_is_proved("senders", PEERS["ours"], "node:copy+mailbox||", 63))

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
        peers = [row for peer in _SCENES["tcp"].peers[2:] for row in _run("tcp", peer, 1)]
        for times, outcome in (({"put_8": 109, "fence_put": 219}, Outcome.MET),
                               ({"put_8": 111}, Outcome.MISSED),
                               ({"fence_put": 221}, Outcome.MISSED)):
            rows = peers + _run("tcp", "ours", 100, times)
            self.assertEqual(_outcome(rows, "fastest peer"), outcome)

    def test_each_mean_turns_at_its_bound(self) -> None:
        """The last column is the slowest time of that variant of ours that meets the target."""
        for scene, target, ours, peer, slowest in (
                ("sim", "2.6 times", "ours", "stock", 100 / 2.6),
                ("patterns-sim", "2 times", STRICT, "stock", 100 / 2),
                ("pml-ucx", "8 times", "ours", "ucx", 100 / 8),
                ("patterns-allocate", "1.15 times", "ours", "sm", 100 / 1.15),
                ("patterns-allocate-threads", "1.15 times", "ours", "sm", 100 / 1.15),
                ("patterns-create", "3.5 times", STRICT, "stock", 100 / 3.5),
                ("patterns-alloc_mem-busy", "allocated", "ours", "ours-allocate", 120),
                ("node-allocate", "other commit", "ours", AGAINST, 100 / 0.97),
                ("node-create", "other commit", "ours", AGAINST, 100 / 0.97),
                ("tcp", "other commit", "ours", AGAINST, 100 / 0.97)):
            others = dict.fromkeys(_SCENES[scene].peers, 1)
            for factor, outcome in ((0.99, Outcome.MET), (1.01, Outcome.MISSED)):
                with self.subTest(scene=scene, target=target, outcome=outcome):
                    rows = _race(scene, {**others, peer: 100, ours: factor * slowest})
                    self.assertEqual(_outcome(rows, target), outcome)

    def test_each_bound_on_a_kernel_turns_there(self) -> None:
        """Every other time is 100."""
        for scene, target, ours, kernel, slowest in (
                ("sim", "atomics", "ours", "fetch_add_contended", 120),
                ("sim", "than stock", "ours", "lock_put", 110),
                ("patterns-sim", "than stock", "ours", "mcs_lock", 110),
                ("pml-ucx", "than ucx", "ours", "put_8", 110),
                ("patterns-allocate", "lists", "ours", "get_list", 130),
                ("patterns-allocate", "fastest", "ours", "rget_wait", 110),
                ("patterns-create", "lists", STRICT, "acc_list", 180),
                ("patterns-create", "fastest", STRICT, "put_4k", 110),
                ("patterns-create", "than stock", "ours", "acc_list", 110),
                ("patterns-alloc_mem-busy", "fastest", "ours", "counter", 110),
                ("patterns-tcp", "lists", STRICT, "get_list", 350),
                ("patterns-tcp", "fastest", STRICT, "put_4k", 110),
                ("patterns-tcp", "than stock", "ours", "put_4k", 110),
                ("mix-sim", "than against", "ours", "mix_runs_1", 105),
                ("senders", "past senders", "ours", "probe_past_senders", 125),
                ("idle-tcp", "idle window", "ours", "ping_idle_window", 105),
                ("nwchem-tcp", "fastest", "ours-4.1", "whole_run", 105)):
            for step, outcome in ((-1, Outcome.MET), (1, Outcome.MISSED)):
                with self.subTest(scene=scene, target=target, outcome=outcome):
                    rows = _with(_race(scene, {AGAINST: 100}), ours, kernel, slowest + step)
                    self.assertEqual(_outcome(rows, target), outcome)

    def test_lists_answer_to_their_limit_and_not_to_a_peer(self) -> None:
        rows = _with(_race("patterns-allocate", {}), "mpich", LISTS[0], 1)
        self.assertEqual(_outcome(rows, "fastest"), Outcome.MET)
        rows = _with(_race("patterns-tcp", {}), STRICT, MAKE_LIST, 50)
        self.assertEqual(_outcome(_with(rows, STRICT, ROUND_TRIP, 19), "lists"), Outcome.MISSED)

    def test_the_other_commit_is_no_rival(self) -> None:
        self.assertEqual(_outcome(_race("ofi", {AGAINST: 1}), "fastest"), Outcome.MET)
        self.assertEqual(_outcome(_race("mix-sim", {}), "than against"), Outcome.UNMEASURED)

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
