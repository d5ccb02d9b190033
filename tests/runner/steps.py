"""Preparation: steps that run once however many tests need them."""

import contextlib
import fcntl
import functools
import shlex
import subprocess
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, Optional, TypeVar, Union, cast

from .model import Failure
from .places import SCRIPT_LIBRARY

Command = Sequence[Union[str, Path]]
Step = TypeVar("Step", bound=Callable[..., Any])


def once(step: Step) -> Step:
    """Remembers a step's result or failure for each set of arguments. Other threads wait."""
    locks: dict[Hashable, threading.Lock] = {}
    results: dict[Hashable, object] = {}

    @functools.wraps(step)
    def remembered(*arguments: Hashable) -> object:
        with locks.setdefault(arguments, threading.Lock()):
            if arguments not in results:
                try:
                    results[arguments] = step(*arguments)
                except Failure as failure:
                    results[arguments] = failure
        result = results[arguments]
        if isinstance(result, Failure):
            raise result
        return result

    return cast(Step, remembered)


@contextlib.contextmanager
def locked(product: Path) -> Iterator[None]:
    """Keeps other runs of scripts/test from building `product` at the same time."""
    product.parent.mkdir(parents=True, exist_ok=True)
    with open(product.with_name(f".{product.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def quoted(command: Command) -> str:
    return shlex.join(map(str, command))


def output_of(command: Command, directory: Optional[Path] = None) -> str:
    """Runs a build command. If it fails, the Failure holds what it printed."""
    try:
        done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, text=True,
                              errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        place = f"cd {directory} && " if directory else ""
        raise Failure(f"the build failed: {place}{quoted(command)}\n{done.stdout}")
    return done.stdout


@once
def library_script(name: str, *arguments: str) -> str:
    """Runs a script of scripts/lib, whose news goes straight to the user."""
    done = subprocess.run([str(SCRIPT_LIBRARY / name), *arguments], stdout=subprocess.PIPE,
                          text=True)
    if done.returncode != 0:
        raise Failure(f"scripts/lib/{name} {' '.join(arguments)} failed")
    return done.stdout.strip()


_package_manager = threading.Lock()


def need_packages(*names: str) -> None:
    with _package_manager:
        library_script("need-packages", *names)
