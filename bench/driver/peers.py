"""Who is measured: the flags that select each implementation, and the proof that it served."""

from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

from .scenes import Network, Scene

STRICT = "ours-strict"
AGAINST = "against"  # ours as it was at another commit

# The atomics are those of btl/ofi: add, swap and compare-and-swap, on 32 and 64 bits.
_SIMULATED_NIC = {"btl_sim_profile": "full", "btl_sim_latency_us": "10",
                  "btl_sim_atomic_flags": "0x11010001"}
_PML_UCX = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
_ROUTE_OVER = {Network.TCP: "remote:message", Network.UCX: "remote:message",
               Network.SIM: "remote:rdma", Network.OFI: "node:rdma"}
# Which route memory from MPI_Alloc_mem gets is what its scene measures.
_ROUTE_ON_NODE = {"allocate": "node:direct", "alloc_mem": "node:*"}


class Library(Enum):
    OMPI_5 = "Open MPI v5.0"
    OMPI_4 = "Open MPI v4.1"
    MPICH = "MPICH"


@dataclass(frozen=True)
class Peer:
    name: str
    library: Library
    osc: str = ""  # Open MPI's component
    netmod: str = ""  # MPICH's, between hosts
    mca: tuple[tuple[str, str], ...] = ()
    flavor: str = ""  # in place of the scene's
    commit: str = ""  # of this project, for AGAINST

    @property
    def is_ours(self) -> bool:
        return is_ours(self.name)

    @property
    def is_this_project(self) -> bool:
        return self.is_ours or bool(self.commit)


def is_ours(peer_name: str) -> bool:
    return peer_name.startswith("ours")


PEERS = {peer.name: peer for peer in (
    Peer("ours", Library.OMPI_5, "rdma"),
    Peer("ours-async", Library.OMPI_5, "rdma", mca=(("osc_rdma_async_progress", "1"),)),
    Peer(STRICT, Library.OMPI_5, "rdma", mca=(("osc_rdma_lenient", "0"),)),
    Peer("ours-allocate", Library.OMPI_5, "rdma", flavor="allocate"),
    Peer("ours-4.1", Library.OMPI_4, "rdma"),
    Peer("stock", Library.OMPI_5, "rdma"),
    Peer("sm", Library.OMPI_5, "sm"),
    Peer("ucx", Library.OMPI_5, "ucx"),
    Peer("pt2pt", Library.OMPI_4, "pt2pt"),
    Peer("stock-4.1", Library.OMPI_4, "rdma"),
    Peer("sm-4.1", Library.OMPI_4, "sm"),
    Peer("ucx-4.1", Library.OMPI_4, "ucx"),
    Peer("mpich", Library.MPICH),
    Peer("mpich-ucx", Library.MPICH, netmod="ucx"),
    Peer("mpich-ofi", Library.MPICH, netmod="ofi"),
)}


def mca_parameters(peer: Peer, network: Network) -> dict[str, str]:
    if network is Network.UCX:
        return {"osc": peer.osc, **_PML_UCX, "btl": "self", **dict(peer.mca)}
    if peer.osc == "ucx":
        return {"osc": "ucx", **_PML_UCX}
    shared_memory = "sm" if peer.library is Library.OMPI_5 else "vader"
    parameters = {"osc": peer.osc, "pml": "ob1", "btl": f"self,{shared_memory}", **dict(peer.mca)}
    if network is Network.TCP:
        parameters["btl"] = "self,tcp"
    elif network is Network.SIM:
        parameters.update(_SIMULATED_NIC, btl="self,sm,tcp,sim")
    elif network is Network.OFI:
        parameters["btl"] += ",ofi"
        parameters["opal_common_ofi_provider_include"] = "shm"
        if peer.is_this_project:
            parameters["osc_rdma_paths"] = "rdma"  # or one node would use the copy path
    return parameters


def rank_environment(peer: Peer, network: Network) -> dict[str, str]:
    environment = {}
    if peer.netmod:
        environment["MPIR_CVAR_CH4_NETMOD"] = peer.netmod
    if peer.netmod == "ofi":
        environment["FI_PROVIDER"] = "tcp"
    elif network is Network.UCX or (network is Network.TCP and "ucx" in (peer.osc, peer.netmod)):
        environment["UCX_TLS"] = "tcp,self"
    return environment


@dataclass(frozen=True)
class Witness:
    """One rank's line from witness.c."""
    rank: str
    library: str
    plugins: str
    routes: str
    btl: str
    lenient: str

    def summary(self) -> str:
        parts = (" ".join(self.library.split()), Path(self.plugins).name, self.routes, self.btl)
        return "; ".join(part for part in parts if part)


def read_witnesses(output: str) -> list[Witness]:
    rows = (line.split("|") for line in output.splitlines() if line.startswith("witness|"))
    return [Witness(*row[1:7]) for row in rows if len(row) == 8]


def doubt(witness: Witness, peer: Peer, scene: Scene) -> str:
    """Why this rank was not served by `peer` as the scene intends; empty if it was."""
    if not witness.library.startswith(peer.library.value):
        return f"the library is {witness.library}"
    if peer.osc and [Path(path).name for path in witness.plugins.split(",")] != [
            f"mca_osc_{peer.osc}.so"]:
        return f"the osc plugins loaded are {witness.plugins or 'none'}"
    if not peer.is_this_project:
        return "this project's component served" if witness.routes else ""
    on_node = _ROUTE_ON_NODE.get(peer.flavor or scene.flavor, "node:copy+mailbox")
    route = _ROUTE_OVER.get(scene.network, on_node)
    if not any(fnmatchcase(found, route) for found in witness.routes.split(",")):
        return f"expected the route {route}, found {witness.routes or 'none'}"
    if scene.network.nic and witness.btl != scene.network.nic:
        return f"the BTL is {witness.btl or 'unknown'}"
    if peer.name == STRICT and witness.lenient != "false":
        return f"the window's osc_rdma_lenient is {witness.lenient or 'missing'}"
    return ""
