"""The set-ups: how each makes one machine use one path, and which routes it must then see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Optional


@dataclass(frozen=True)
class Setup:
    name: str
    mca: Mapping[str, str] = field(default_factory=dict)
    nodes: int = 1  # above 1, these are pretend hosts
    nic: str = ""  # the BTL that offers RDMA and atomics, or UCX
    environment: Mapping[str, str] = field(default_factory=dict)
    preloads: tuple[str, ...] = ()  # from tests/support, for each rank
    slowdown: int = 1  # multiplies time limits

    @property
    def is_strict(self) -> bool:
        return self.mca.get("osc_rdma_lenient") == "0"

    @property
    def has_checker(self) -> bool:
        """Such a set-up is for outside programs: ours turn the checker on by themselves."""
        return "osc_rdma_check" in self.mca


UCX = "UCX"
PML_UCX = {"pml": "ucx", "btl": "self", "pml_ucx_tls": "any", "pml_ucx_devices": "any",
           "osc": "rdma,sm"}


def _over(btls: str, **more: str) -> dict[str, str]:
    # osc/ucx would start and stop UCX for each window, just to decline it.
    return {"pml": "ob1", "btl": btls, "osc": "rdma,sm", **more}


def _simulated(profile: str, slowdown: int = 1) -> Setup:
    return Setup(f"sim-{profile}",
                 _over("self,sm,sim", btl_sim_profile=profile, osc_rdma_paths="rdma"), nic="sim",
                 slowdown=slowdown)


SETUPS = {setup.name: setup for setup in (
    # As in Debian's settings. With no NIC these do nothing, but btl/ofi sleeps a second over it.
    Setup("node", {"btl": "^ofi,uct,openib"}),
    Setup("node-strict", _over("self,sm", osc_rdma_lenient="0")),
    Setup("alloc-mem", _over("self,sm"), environment={"CASE_ALLOC_MEM": "1"}),
    Setup("copy", _over("self,sm", osc_rdma_paths="copy")),
    Setup("message", _over("self,sm", osc_rdma_paths="message")),
    Setup("uct", _over("self,uct", btl_uct_memory_domains="posix", osc_rdma_paths="message")),
    Setup("tcp", _over("self,sm,tcp"), nodes=2),
    Setup("tcp-links", _over("self,sm,tcp", btl_tcp_links="2"), nodes=2),
    Setup("tcp-strict", _over("self,sm,tcp", osc_rdma_lenient="0"), nodes=2),
    Setup("node-check", _over("self,sm", osc_rdma_check="1"), slowdown=3),
    Setup("tcp-check", _over("self,sm,tcp", osc_rdma_check="1"), nodes=2, slowdown=3),
    # The pretend hosts share a kernel, so with its other transports UCX would take them for one.
    Setup("pml-ucx", PML_UCX, nodes=2, environment={"UCX_TLS": "tcp,self"}),
    Setup("pml-cm", {"pml": "cm", "mtl": "ofi", "btl": "self,sm", "osc": "rdma,sm",
                     "opal_common_ofi_provider_include": "tcp;ofi_rxm"}, nodes=2),
    Setup("ucx-tcp", _over("self,sm,tcp", osc_rdma_paths="direct,ucx"), nodes=2, nic=UCX,
          environment={"UCX_TLS": "tcp,self"}, slowdown=2),
    Setup("ucx-shm", _over("self,sm", osc_rdma_paths="ucx"), nic=UCX,
          environment={"UCX_TLS": "sm,self"}),
    Setup("ofi-shm", _over("self,sm,ofi", opal_common_ofi_provider_include="shm",
                           osc_rdma_paths="rdma"), nic="ofi"),
    Setup("ofi-sockets", _over("self,sm,tcp,ofi", opal_common_ofi_provider_include="sockets"),
          nodes=2, nic="ofi", environment={"FI_SOCKETS_PE_WAITTIME": "0"},
          preloads=("yielding_poll",), slowdown=4),
    *map(_simulated, ("full", "ofi", "uct", "ugni")),
    _simulated("minimal", slowdown=2),  # it reads 2 KiB for each system call
    Setup("sim-hosts", _over("self,sm,tcp,sim", btl_sim_profile="ugni"), nodes=2, nic="sim"),
    Setup("sim-strict", _over("self,sm,tcp,sim", btl_sim_profile="uct", osc_rdma_lenient="0"),
          nodes=2, nic="sim", environment={"CASE_ALLOC_MEM": "1"}),
)}


def expected_routes(paths: Optional[str], nic: str, many_hosts: bool) -> dict[str, str]:
    """Returns what tests/support/route_check.c must see under this value of osc_rdma_paths."""
    allowed = (paths or "direct,copy,rdma,ucx,message").lower().replace(" ", "").split(",")
    far = "ucx" if nic == UCX else "rdma"
    if nic and far in allowed and (many_hosts or {"copy", "message"}.isdisjoint(allowed)):
        near = f"direct+{far}" if "direct" in allowed else far
        return {"self": near, "mapped": near, "unmapped": far, "remote": far,
                "btl": "" if nic == UCX else nic}
    unmapped = "message"
    if "copy" in allowed:
        unmapped = "copy+mailbox" if "message" in allowed else "copy"
    return {"self": "direct", "mapped": "direct" if "direct" in allowed else unmapped,
            "unmapped": unmapped, "remote": "message", "btl": ""}
