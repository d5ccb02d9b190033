"""The command line."""

import argparse
import os
import textwrap
from pathlib import Path

from . import history, machine
from .peers import PEERS
from .scenes import FEW_RUNS, FULL_RUNS, SCENARIOS, SCENES, Scene

_DESCRIPTION = """\
Races this component against its peers, interleaved on pinned cores, and writes report.md (times,
ratios, a verdict on each speed target), summary.csv, samples.csv and plots. Use an idle machine.

Invocations into one directory add up. Where a kernel has run on several builds of ours, only the
latest counts. A peer that fails is recorded as such; only a failure of ours fails the command."""

_EXAMPLES = """\
examples:
  scripts/bench                                         everything
  scripts/bench node-create tcp --runs 3
  scripts/bench tcp --peers ours --kernels '*_burst'    ours alone, while tuning
  scripts/bench tcp --peers ours --against HEAD~3       what the last three commits did
  scripts/bench --report-only --out DIR                 redraw from DIR/samples.csv"""


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _cores(text: str) -> list[int]:
    usable = {str(cpu): cpu for cpu in sorted(os.sched_getaffinity(0))}
    if not set(_words(text)) <= set(usable):
        raise argparse.ArgumentTypeError(f"the usable CPUs are {', '.join(usable)}")
    return [usable[word] for word in _words(text)]


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _commit(text: str) -> str:
    commit = history.resolve(text)
    if not commit:
        raise argparse.ArgumentTypeError(f"this checkout's git history has no commit {text!r}")
    return commit


def names_peer(word: str, peer: str) -> bool:
    """A word also names its variants: mpich stands for mpich-ucx and mpich-ofi too."""
    return peer == word or peer.startswith(f"{word}-")


def _epilogue() -> str:
    lines = ["scenarios, and the scenes that can be named in their place:"]
    for scenario in SCENARIOS:
        scenes = [scene.name for scene in SCENES if scene.scenario == scenario != scene.name]
        lines.append(textwrap.fill(f"  {scenario:16}{' '.join(scenes)}", 96,
                                   subsequent_indent=" " * 18, break_on_hyphens=False))
    peers = textwrap.fill(" ".join(PEERS), 96, initial_indent="  ", subsequent_indent="  ",
                          break_on_hyphens=False)
    return "\n".join([*lines, "", "peers:", peers, "", _EXAMPLES])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("scripts/bench", description=_DESCRIPTION, epilog=_epilogue(),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("names", nargs="*", metavar="SCENARIO", help="default: all")
    add("--peers", type=_words, metavar="LIST", help="race ours against these only")
    add("--against", type=_commit, metavar="COMMIT",
        help='also race that commit of this project, as the peer "against"')
    add("--without-ours", action="store_true", help="run only the peers")
    add("--kernels", type=_words, default=["*"], metavar="LIST",
        help="names or shell patterns; the limit kernels always run")
    add("--runs", type=_positive, metavar="N",
        help=f"take the best of N (default: {FULL_RUNS}, but {FEW_RUNS} for sweep, threads, apps, "
             "oversubscribed and patterns-tcp-threads)")
    add("--out", type=Path, metavar="DIR", help="default: a new directory in bench/results")
    add("--report-only", action="store_true", help="run nothing; redraw the report in --out")
    add("--no-plots", action="store_true", help="skip the plots")
    add("--dry-run", action="store_true", help="build, then print the commands and the estimate")
    add("--mca", type=_setting, action="append", default=[], metavar="NAME=VALUE",
        help="an MCA parameter for ours; it counts as another build")
    add("--cores", type=_cores, default=machine.distinct_cores(), metavar="LIST",
        help="rank 0's CPU, rank 1's, then more for threads (default: the first cores)")
    add("--limit", type=_positive, metavar="SECONDS",
        help="for one launch (default: 12 times the scene's usual, and at least 20)")
    return parser


def chosen_scenes(options: argparse.Namespace) -> list[Scene]:
    return [scene for scene in SCENES
            if (not options.names or {scene.name, scene.scenario} & set(options.names))
            and scene.select_kernels(options.kernels)]


def parse() -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_intermixed_args()
    options.names = _words(" ".join(options.names))
    for name in options.names:
        if not any(name in (scene.name, scene.scenario) for scene in SCENES):
            parser.error(f"no scenario is called {name}; there are {', '.join(SCENARIOS)}")
    for word in options.peers or ():
        if not any(names_peer(word, peer) for peer in PEERS):
            parser.error(f"no peer is called {word}; there are {', '.join(PEERS)}")
    for pattern in options.kernels:
        if not any(scene.select_kernels([pattern]) for scene in chosen_scenes(options)):
            parser.error(f"no kernel of these scenarios matches {pattern}")
    if options.report_only and not options.out:
        parser.error("--report-only needs --out")
    if len(options.cores) < 2 and not options.report_only:
        parser.error("the benchmark needs two cores; --cores can name two hardware threads")
    return options
