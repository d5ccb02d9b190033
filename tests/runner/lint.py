"""The linters, as the tests lint/NAME. They cover every file of the project, tests too."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import component, includes, includes_selftest, process
from .component import Build
from .hosts import REFERENCE
from .model import Attempt, Failure, Test, Tier
from .places import TESTS, TOP, WORK, project_files
from .steps import Command, need_packages

LIMIT = 600


def _written_in(suffixes: tuple[str, ...], interpreter: str) -> list[Path]:
    def has_interpreter(file: Path) -> bool:
        with open(TOP / file, errors="replace") as text:
            return bool(re.match(rf"#!.*\b{interpreter}\b", text.readline()))

    return [file for file in project_files() if file.suffix in suffixes or has_interpreter(file)]


def _lint(attempt: Attempt, linter: str, arguments: Command) -> None:
    need_packages(linter)
    process.run(attempt, [linter, *arguments], LIMIT, directory=TOP).require_success()


def _clang_format(attempt: Attempt) -> None:
    files = [file for file in project_files() if file.suffix in (".c", ".h")]
    _lint(attempt, "clang-format", ["--dry-run", "--Werror", *files])


def _shellcheck(attempt: Attempt) -> None:
    _lint(attempt, "shellcheck", ["--external-sources", *_written_in((".sh",), "(ba)?sh")])


def _flake8(attempt: Attempt) -> None:
    _lint(attempt, "flake8", _written_in((".py",), "python3"))


def _mypy(attempt: Attempt) -> None:
    """Tests need no annotations, but the runner is a program like any other."""
    files = [file for file in _written_in((".py",), "python3")
             if file.parts[0] != "tests" or file.parts[1] == "runner"]
    _lint(attempt, "mypy", ["--strict", "--ignore-missing-imports", "--scripts-are-modules",
                            "--cache-dir", WORK / "mypy", *files])


def _clang_tidy(files: list[Path], attempt: Attempt) -> None:
    # The analyzer learns from assertions. Open MPI's headers name GCC's _Float16, which clang 14
    # lacks. Without carets, clang does not count aloud the warnings that it hides.
    flags = [*component.compiler_flags(Build(REFERENCE, "checked")), f"-I{TESTS / 'lib'}",
             f"-I{TESTS / 'cases'}", "-D_Float16=float", "-fno-caret-diagnostics"]
    flags = [flag for flag in flags if not flag.startswith("-mmemset-strategy")]  # GCC's alone
    _lint(attempt, "clang-tidy", ["--quiet", *files, "--", *flags])


def _includes(attempt: Attempt) -> None:
    faults = list(includes.faults(TOP, project_files()))
    if faults:
        raise Failure("the layers of tests/runner/includes.py are broken\n" + "\n".join(faults))


def tests() -> Iterator[Test]:
    yield Test("lint/includes", _includes, Tier.QUICK)
    yield Test("lint/includes-selftest", includes_selftest.run, Tier.QUICK)
    for name, run in (("clang-format", _clang_format), ("shellcheck", _shellcheck),
                      ("flake8", _flake8), ("mypy", _mypy)):
        yield Test(f"lint/{name}", run)
    by_directory = defaultdict(list)
    for file in project_files():
        if file.suffix == ".c":
            by_directory["-".join(file.parent.parts) or "top"].append(file)
    for directory, files in sorted(by_directory.items()):
        yield Test(f"lint/clang-tidy:{directory}", functools.partial(_clang_tidy, files))
