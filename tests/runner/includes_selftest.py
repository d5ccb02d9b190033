"""Proves each rule of includes.py on a small tree that breaks it."""

from pathlib import Path
from typing import Optional

from . import includes
from .model import Attempt, Failure

_LEGAL = {
    **dict.fromkeys(includes.TOP_LEVEL, ""),
    "osc_rdma.h": '#include "window/window.h"\n#include "common/peer.h"\n#include <stdio.h>',
    "osc_rdma_component.c": '#include "transport/copy/copy.h"',
    "window/window.h": '#include "osc_rdma_lock.h"\n/* mca_btl_,\n ucp_ */ f("MCA_BTL_Z", \'"\');',
    "transport/copy/copy.h": '#include "mailbox/slot.h"\n#include "engine/engine.h"',
    "transport/copy/mailbox/slot.h": '#include "../copy.h"',
    "transport/rdma/rdma.h": '// #include "transport/copy/copy.h"\nint struct_ucp_x;',
    "engine/engine.h": '#include "net/btl.h"',
    "net/btl.h": '#include "opal/mca/btl/btl.h"\nmca_btl_base_module_t *btl;',
    "common/peer.h": '#include "compat/host.h"',
    "compat/host.h": "#include <ucp/api/ucp.h>\nint x = MCA_PML_CALL(y);",
    "tests/unit/x.h": '#include "transport/rdma/rdma.h"\nmca_btl_x y;',
}

# A file's new text (None removes it), and the one fault that must then be found.
_BROKEN = (
    ("osc_rdma_peer.c", None, "osc_rdma_peer.c: is missing"),
    ("osc_rdma_words.h", "", "osc_rdma_words.h: does not belong"),
    ("path/nic.c", "", "path/nic.c: is in no layer"),
    ("common/a.c", '/*\n*/\n#include "net/btl.h"', "common/a.c:3: net/btl.h is in a layer above"),
    ("common/a.c", "# include <engine/engine.h>", "engine/engine.h is in a layer above"),
    ("net/a.c", '#include "../engine/engine.h"', "engine/engine.h is in a layer above"),
    ("transport/rdma/a.c", '#include "osc_rdma.h"', "osc_rdma.h is in a layer above"),
    ("transport/rdma/a.c", '#include "transport/copy/mailbox/slot.h"', "is another transport's"),
    ("transport/rdma/a.c", '#include "../copy/copy.h"', "is another transport's"),
    ("osc_rdma_peer.c", '#include "transport/rdma/rdma.h"', "is a transport's"),
    ("sync/a.c", '#include "transport/rdma/rdma.h"', "is a transport's"),
    ("sync/a.c", '#include "tests/unit/x.h"', "is not part of the component"),
    ("engine/a.c", '#include "ompi/mca/bml/base/base.h"', "may name ompi/mca/bml/base/base.h"),
    ("engine/a.c", "#include <uct/api/uct.h>", "may name uct/api/uct.h"),
    *(("memory/a.c", f'f("", {name});', f"may name {name}") for name in (
        "mca_btl_x", "MCA_BTL_X", "mca_bml", "mca_pml_x", "ucp_x", "uct_x", "ucs_x", "UCS_OK")),
)


def _faults_in(top: Path, tree: dict[str, Optional[str]]) -> list[str]:
    present = {Path(name): text for name, text in tree.items() if text is not None}
    for file, text in present.items():
        (top / file).parent.mkdir(parents=True, exist_ok=True)
        (top / file).write_text(text)
    return list(includes.faults(top, present))


def run(attempt: Attempt) -> None:
    found = _faults_in(attempt.scratch, {**_LEGAL})
    if found:
        raise Failure(f"a legal tree is refused: {found}")
    for name, text, fault in _BROKEN:
        found = _faults_in(attempt.scratch, {**_LEGAL, name: text})
        if len(found) != 1 or fault not in found[0]:
            raise Failure(f"{name} with {text!r} should give only {fault!r}, not {found}")
