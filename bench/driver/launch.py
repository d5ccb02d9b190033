"""One launch of one peer in one scene: its command, and what its output says."""

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from runner import process
from runner.apps import TOLERANCE, WATER_ENERGY
from runner.model import Attempt, Failure
from runner.places import TESTS

from . import installs, machine
from .peers import Library, Peer, doubt, mca_parameters, rank_environment, read_witnesses
from .samples import OK
from .scenes import Network, Placement, Scene

# What stock prints, at this verbosity, when it uses a NIC and not its fallback over messages.
_STOCK_VERBOSITY = {"osc_base_verbose": "100"}
_STOCK_ON_NIC = "selected btl: {}"


@dataclass(frozen=True)
class Launch:
    scene: Scene
    peer: Peer
    kernels: tuple[str, ...]
    cores: list[int]
    limit: float
    mca: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    statuses: dict[str, str]  # of every kernel asked for
    times: dict[str, float]  # of those that are OK
    served_by: str = ""
    problem: str = ""
    hopeless: bool = False  # another timeout would cost too much; a wrong set-up stays wrong


def _launcher_flags(launch: Launch) -> list[str]:
    two_hosts = launch.scene.network.has_two_hosts
    if launch.peer.library is Library.MPICH:
        return ["-hosts", "host1,host2"] if two_hosts else []
    flags = ["--bind-to", "none", "--oversubscribe"]
    if two_hosts:
        flags += ["--host", "host1,host2"]
    elif launch.scene.ranks > 2:  # short of slots, Open MPI 5 makes every rank yield
        flags += ["--host", f"localhost:{launch.scene.ranks}"]
    if os.geteuid() == 0:
        flags.append("--allow-run-as-root")
    yields = launch.scene.placement is Placement.ONE_CORE
    for name, value in {"mpi_yield_when_idle": str(int(yields)),
                        **mca_parameters(launch.peer, launch.scene.network), **launch.mca}.items():
        flags += ["--mca", name, value]
    return flags


def command(launch: Launch) -> list[str]:
    """Installs and builds whatever the command needs. Raises Skip if this machine cannot."""
    scene, peer = launch.scene, launch.peer
    words = []
    if scene.network.has_two_hosts:
        # PMIx's default store, gds/shmem2, has crashed when launched across pretend hosts.
        words += [str(TESTS / "support" / "on-hosts"), "2", "env", "PMIX_MCA_gds=hash"]
    if scene.network is Network.SIM:
        path = f"{installs.simulated_nic()}:SYSTEM_DEFAULT"
        words += ["env", f"OMPI_MCA_opal_mca_base_component_path={path}"]
    launcher = installs.install(peer.library).launcher
    words += [*installs.wrapper(peer), str(launcher), *_launcher_flags(launch),
              "-n", str(scene.ranks), str(installs.BENCH / "pin"),
              *machine.cores_of_ranks(scene, launch.cores)]
    environment = rank_environment(peer, scene.network)
    if environment:
        words += ["env", *map("=".join, environment.items())]
    words += installs.program_command(peer.library, scene.program)
    if scene.program != "nwchem":
        words += [peer.flavor or scene.flavor, *scene.modes,
                  *(launch.kernels if launch.kernels != scene.kernels else ())]
    return words


def _execute(launch: Launch, log: Path) -> tuple[int | None, str]:
    """The exit status, which is None after a timeout, and the output so far."""
    log.write_text("")
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        try:
            result = process.run(Attempt(log, Path(scratch)), command(launch), launch.limit)
        except Failure:
            if process.interrupted.is_set():
                raise KeyboardInterrupt from None
            return None, log.read_text(errors="replace")
    return result.status, result.output


def _has_right_energy(output: str) -> bool:
    found = re.search(r"Total CCSD\(T\) energy:\s*(-?\d+\.\d+)", output)
    return found is not None and abs(float(found[1]) - WATER_ENERGY) <= TOLERANCE


def _nothing(launch: Launch, status: str, problem: str) -> Reading:
    return Reading(dict.fromkeys(launch.kernels, status), {}, problem=problem,
                   hopeless=status in ("timeout", "unproved"))


def interpret(launch: Launch, exit_status: int | None, output: str) -> Reading:
    """Keeps the kernels that a launch finished before it failed, if it is known who served them."""
    ending = "timeout" if exit_status is None else "failed"
    problem = (f"over the time limit of {launch.limit:g} s" if exit_status is None
               else f"exit status {exit_status}" if exit_status else "")
    witnesses = read_witnesses(output)
    if {witness.rank for witness in witnesses} != set(map(str, range(launch.scene.ranks))):
        return _nothing(launch, ending if problem else "unproved",
                        problem or "not every rank said what served it")
    for witness in witnesses:
        if reason := doubt(witness, launch.peer, launch.scene):
            return _nothing(launch, "unproved", reason)
    if launch.scene.program == "nwchem" and problem:
        return _nothing(launch, ending, problem)
    if launch.scene.program == "nwchem" and not _has_right_energy(output):
        return _nothing(launch, "wrong", f"the energy is not {WATER_ENERGY}")

    # Not anchored at the end, where a launcher may join another rank's output to the line.
    printed = dict(re.findall(r"^(\w+) (\d+\.\d|wrong)", output, re.M))
    statuses = {kernel: ending if kernel not in printed
                else "wrong" if printed[kernel] == "wrong" else OK for kernel in launch.kernels}
    served_by = witnesses[0].summary()
    if problem and set(statuses.values()) == {OK}:
        problem += ", after its last kernel"
        if launch.peer.is_ours:
            return _nothing(launch, ending, problem)
        served_by += f" ({problem})"  # a peer's bad ending does not spare us its times
    bad = [f"{kernel} {status}" for kernel, status in statuses.items() if status != OK]
    times = {kernel: float(printed[kernel]) for kernel in statuses if statuses[kernel] == OK}
    problem = ", ".join(filter(None, [*bad[:1], problem]))
    return Reading(statuses, times, served_by, problem, hopeless=exit_status is None)


def _stock_uses_nic(launch: Launch, log: Path) -> bool:
    """A BTL declines in silence. The verbosity that shows it would spoil a timed launch."""
    probe = replace(launch, kernels=launch.kernels[:1], mca=_STOCK_VERBOSITY)
    return _STOCK_ON_NIC.format(launch.scene.network.nic) in _execute(probe, log)[1]


def run(launch: Launch, log: Path, first: bool) -> Reading:
    nic = launch.scene.network.nic
    if first and nic and not launch.peer.is_this_project and not _stock_uses_nic(launch, log):
        return _nothing(launch, "unproved", f"it did not select btl/{nic}")
    return interpret(launch, *_execute(launch, log))
