"""scripts/bench: plans the launches, runs them, and writes the report."""

import argparse
import contextlib
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from runner import process
from runner.model import Failure, Skip
from runner.steps import need_packages

from . import installs, launch, machine, report, samples
from .figures import by_scene
from .launch import Launch
from .options import chosen_scenes, names_peer, parse
from .peers import AGAINST, PEERS, Peer
from .race import Heat, Race, clock
from .scenes import Scene


def _is_chosen(peer: Peer, options: argparse.Namespace) -> bool:
    if peer.is_ours:
        return not options.without_ours
    return options.peers is None or any(names_peer(word, peer.name) for word in options.peers)


def _prepare_launches(scene: Scene, options: argparse.Namespace,
                      left_out: dict[str, str]) -> list[Launch]:
    launches = []
    peers = [PEERS[name] for name in scene.peers if _is_chosen(PEERS[name], options)]
    if options.against:
        peers.append(replace(PEERS[scene.peers[0]], name=AGAINST, commit=options.against))
    for peer in peers:
        if peer.name not in left_out:
            each = Launch(scene, peer, scene.select_kernels(options.kernels), options.cores,
                          options.limit or scene.limit, dict(options.mca) if peer.is_ours else {})
            try:
                launch.command(each)  # so that nothing is built while something is timed
                launches.append(each)
            except Skip as reason:
                left_out[peer.name] = str(reason)
    return launches


def _plan(options: argparse.Namespace) -> list[Heat]:
    heats = []
    left_out: dict[str, str] = {}
    for scene in chosen_scenes(options):
        if scene.network.has_two_hosts:
            if not machine.can_pretend_hosts():
                left_out[scene.name] = "pretend hosts need root"
                continue
            need_packages("iproute2")
        if launches := _prepare_launches(scene, options, left_out):
            heats.append(Heat(scene, launches, options.runs or scene.runs))
    for name, reason in left_out.items():
        print(f"Left out {name}: {reason}")
    if not heats:
        raise Failure("nothing is left to run")
    count = sum(len(heat.launches) * heat.runs for heat in heats)
    print(f"{count} launches in {len(heats)} scene(s); estimated time "
          f"{clock(sum(heat.seconds for heat in heats))} (minutes:seconds)", flush=True)
    return heats


def _race(heats: list[Heat], directory: Path) -> int:
    """Returns the exit status. An interrupt ends the launch in flight, and keeps all the others."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: process.interrupted.set())
    race = Race(heats, directory)
    with contextlib.suppress(KeyboardInterrupt):
        for heat in heats:
            race.run(heat)
            figures = by_scene(samples.load(directory))[heat.scene.name]
            print(f"\n{report.scene_section(figures)}\n", flush=True)
    return 130 if process.interrupted.is_set() else int(race.ours_failed)


def _python_with_matplotlib() -> str:
    if subprocess.run([sys.executable, "-c", "import matplotlib"],
                      stderr=subprocess.DEVNULL).returncode == 0:
        return sys.executable
    need_packages("python3-matplotlib")
    return "/usr/bin/python3"


def _report(directory: Path, scene_names: list[str], plots: bool) -> None:
    """The files cover all that is in the directory; the terminal, only the named scenes."""
    try:
        scenes = by_scene(samples.load(directory))
    except ValueError as error:
        raise Failure(str(error)) from error
    report.write(directory, list(scenes.values()))
    print(report.verdict_section(scenes[name] for name in scene_names if scenes[name].samples))
    print(f"\nThe report is {directory / 'report.md'}", flush=True)
    if plots:
        drawing = [_python_with_matplotlib(), "-B", "-m", "driver.plots", str(directory)]
        if subprocess.run(drawing).returncode != 0:
            raise Failure("the plots could not be drawn")


def _main(options: argparse.Namespace) -> int:
    default = installs.BENCH / "results" / time.strftime("%Y%m%d-%H%M%S")
    directory = (options.out or default).absolute()
    if options.report_only:
        _report(directory, [scene.name for scene in chosen_scenes(options)], not options.no_plots)
        return 0
    heats = _plan(options)
    if options.dry_run:
        for each in (each for heat in heats for each in heat.launches):
            print(f"\n# {each.scene.name}, {each.peer.name}\n{shlex.join(launch.command(each))}")
        return 0
    status = _race(heats, directory)
    if (directory / samples.FILE_NAME).exists():
        _report(directory, [heat.scene.name for heat in heats], not options.no_plots)
    return status


if __name__ == "__main__":
    try:
        sys.exit(_main(parse()))
    except (Failure, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
