"""Checks the component's layers: which files are at the top, and who may include or name what."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

TOP_LEVEL = {"osc_rdma.h", "osc_rdma_component.c", "osc_rdma_comm.c", "osc_rdma_accumulate.c",
             "osc_rdma_lock.h", "osc_rdma_peer.c", "osc_rdma_sync.c"}

# From the top down; "" is the top level. A layer includes only itself and those after it.
LAYERS = (("", "sync", "window", "observe"), ("transport",), ("engine",), ("protocol",), ("net",),
          ("memory",), ("common",), ("datatype",), ("compat",))
NOT_THE_COMPONENT = ("bench", "examples", "tests", "tools")
LISTS_TRANSPORTS = Path("osc_rdma_component.c")
DRIVERS = ("net", "compat")

_DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
_COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|(\#\s*include\s*[<"][^\n>"]*[>"])"""
                                 r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
_INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.*?)[>"]')
_NETWORK_HEADER = re.compile(r"(^|/)mca/(btl|bml|pml)/|^uc[pts]/")
_NETWORK_NAME = re.compile(r"\b(mca_(btl_|bml|pml)|uc[pts]_)\w*", re.IGNORECASE)


def _folder(file: Path) -> str:
    return file.parts[0] if len(file.parts) > 1 else ""


def _code_lines(text: str) -> list[str]:
    """Blanks comments and literals, which may say what they like."""
    return _COMMENT_OR_LITERAL.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"),
                                   text).split("\n")


def _include_faults(file: Path, included: Path) -> Iterator[str]:
    if _folder(included) not in _DEPTH:
        yield "is not part of the component"
    elif _DEPTH[_folder(included)] < _DEPTH[_folder(file)]:
        yield "is in a layer above"
    elif _folder(included) == "transport" and _folder(file) != "transport":
        if file != LISTS_TRANSPORTS:
            yield f"is a transport's, and only {LISTS_TRANSPORTS} names those"
    elif _folder(included) == "transport" and len(included.parts) > 2:
        if included.parts[1] != file.parts[1]:
            yield "is another transport's"


def _line_faults(file: Path, line: str, files: set[Path]) -> Iterator[str]:
    include = _INCLUDE.match(line)
    if include:
        # As the compiler looks: beside the file, and then from the top.
        places = (Path(os.path.normpath(start / include[1])) for start in (file.parent, Path()))
        included = next((place for place in places if place in files), None)
        if included:
            yield from (f"{included} {fault}" for fault in _include_faults(file, included))
    named = _NETWORK_HEADER.search(include[1]) if include else _NETWORK_NAME.search(line)
    if named and _folder(file) not in DRIVERS:
        yield f"only {' and '.join(DRIVERS)} may name {include[1] if include else named[0]}"


def faults(top: Path, project: Iterable[Path]) -> Iterator[str]:
    """Yields one line for each broken rule. `project` is every file, relative to `top`."""
    files = {file for file in project if file.suffix in (".c", ".h")}
    at_top = {file.name for file in files if not _folder(file)}
    yield from (f"{name}: is missing from the top level" for name in sorted(TOP_LEVEL - at_top))
    yield from (f"{name}: does not belong at the top level" for name in sorted(at_top - TOP_LEVEL))
    for file in sorted(files):
        if _folder(file) in _DEPTH:
            for number, line in enumerate(_code_lines((top / file).read_text()), 1):
                for fault in _line_faults(file, line, files):
                    yield f"{file}:{number}: {fault}"
        elif _folder(file) not in NOT_THE_COMPONENT:
            yield f"{file}: is in no layer"
