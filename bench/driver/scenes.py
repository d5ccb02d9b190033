"""What is measured. A scene is one program on one network; a scenario is a group of scenes."""

from dataclasses import dataclass, replace
from enum import Enum
from fnmatch import fnmatchcase

SINGLE_OPERATIONS = ("put_8", "get_8", "acc_8", "fetch_add", "compare_swap")
BURSTS = ("put_burst", "get_burst", "acc_burst")
MEBIBYTES = ("put_1m", "get_1m", "acc_1m")
LISTS = ("get_list", "acc_list")
ROUND_TRIP, MAKE_LIST = "limit_round_trip", "limit_make_list"
_YARDSTICK_LIMITS = (ROUND_TRIP, "limit_send_1m", "limit_memcpy_1m")
LIMITS = (*_YARDSTICK_LIMITS, MAKE_LIST)
_YARDSTICK = (
    *SINGLE_OPERATIONS, "fetch_add_contended", *BURSTS, "put_1m", "get_1m", "acc_32k", "acc_1m",
    "put_strided", "get_strided", "acc_tile", "lock_put", "lock_get", "fence_put", "pscw_put",
    "window_open_close")
_ONE_CALLER_PATTERNS = (
    "put_4k", "get_4k", "put_64k", "get_64k", "atomic_read", "counter", "fetch_many", "get_acc_32k",
    "put_local_each", "acc_local_each", "rput_wait_each", "rget_wait", "rget_waitall", *LISTS,
    "put_cube", "lock_all_put", "lock_acc")
OPERATIONS = ("put", "get", "acc")
SWEEP_SIZES = tuple(8 << shift for shift in range(22))

KERNELS_OF_PROGRAM = {
    "yardstick": _YARDSTICK + _YARDSTICK_LIMITS,
    "patterns": (*_ONE_CALLER_PATTERNS, "locked_update", "put_signal", "mcs_lock", "window_64m",
                 MAKE_LIST, ROUND_TRIP),
    "mix": ("mix_runs_1", "mix_runs_16", "mix_runs_512", "mix_rank_each"),
    "senders": ("probe_one_sender", "probe_past_senders"),
    "sweep": tuple(f"{operation}_{size}" for operation in OPERATIONS for size in SWEEP_SIZES),
    "threads": tuple(f"{operation}_{count}t" for operation in OPERATIONS for count in (1, 2, 4)),
    "apps": ("hash_insert", "hash_lookup", "halo_fence", "halo_pscw", "halo_flush"),
    "nwchem": ("whole_run",),
    "idle": ("ping_no_window", "ping_idle_window"),
    "compute": ("compute", "access_busy_target"),
}

# A best of seven is what a ratio near 1 needs on a noisy machine. The scenes that only show a
# shape, or are far from their target, get fewer, which keeps a whole run short.
FULL_RUNS = 7
FEW_RUNS = 3


class Network(Enum):
    NODE = "node"
    TCP = "tcp"
    OFI = "ofi"  # btl/ofi on its shm provider
    SIM = "sim"  # the simulated NIC
    UCX = "ucx"  # pml/ucx on UCX's TCP, and no BTL that leaves a process

    @property
    def has_two_hosts(self) -> bool:
        return self in (Network.TCP, Network.SIM, Network.UCX)

    @property
    def nic(self) -> str:
        """The BTL that offers RDMA and atomics, if any."""
        return self.value if self in (Network.OFI, Network.SIM) else ""


class Placement(Enum):
    CORE_EACH = "a core for each rank"
    ONE_CORE = "both ranks on one core"
    THREADED = "several cores for the origin"


@dataclass(frozen=True)
class Scene:
    name: str
    scenario: str
    title: str
    program: str
    network: Network
    flavor: str
    peers: tuple[str, ...]
    seconds: float  # typical for one launch; for the estimate and the time limit
    runs: int = FULL_RUNS
    placement: Placement = Placement.CORE_EACH
    modes: tuple[str, ...] = ()  # the program's arguments after the flavor
    ranks: int = 2

    @property
    def kernels(self) -> tuple[str, ...]:
        if "busy" in self.modes:
            return (*_ONE_CALLER_PATTERNS, MAKE_LIST)
        return KERNELS_OF_PROGRAM[self.program]

    @property
    def window_kernels(self) -> tuple[str, ...]:
        return tuple(kernel for kernel in self.kernels if kernel not in LIMITS)

    @property
    def limit(self) -> float:
        """Seconds after which a launch counts as hung."""
        return max(20, 12 * self.seconds)

    def select_kernels(self, patterns: list[str]) -> tuple[str, ...]:
        """Those that match, and with them the limits that their targets are stated against."""
        chosen = [kernel for kernel in self.kernels
                  if any(fnmatchcase(kernel, pattern) for pattern in patterns)]
        return tuple(kernel for kernel in self.kernels
                     if chosen and (kernel in chosen or kernel in LIMITS))


_ALLOCATE = Scene("node-allocate", "node-allocate", "One node, allocate", "yardstick",
                  Network.NODE, "allocate", ("ours", "stock", "sm", "ucx", "mpich"), 2.6)
_CREATE = Scene("node-create", "node-create", "One node, create", "yardstick",
                Network.NODE, "create", ("ours", "stock", "ucx", "mpich"), 2.6)
_DYNAMIC = replace(_CREATE, name="node-dynamic", scenario="node-dynamic",
                   title="One node, dynamic", flavor="dynamic")
_TCP = Scene("tcp", "tcp", "Two hosts, TCP, allocate", "yardstick", Network.TCP, "allocate",
             ("ours", "stock", "pt2pt", "ucx", "mpich-ucx", "mpich-ofi"), 3.4)
_OFI = Scene("ofi", "ofi", "btl/ofi on its shm provider, create", "yardstick",
             Network.OFI, "create", ("ours", "stock"), 2.8)
_SIM = Scene("sim", "sim", "Two hosts, the simulated NIC at 10 microseconds, allocate", "yardstick",
             Network.SIM, "allocate", ("ours", "ours-strict", "stock"), 3.6)
_UCX = Scene("pml-ucx", "pml-ucx", "Two hosts, pml/ucx over TCP with btl=self, allocate",
             "yardstick", Network.UCX, "allocate", ("ours", "ucx"), 3.6)


def _variant(base: Scene, scenario: str, title: str, program: str, seconds: float) -> Scene:
    return replace(base, name=f"{scenario}-{base.name.removeprefix('node-')}", scenario=scenario,
                   title=f"{title}. {base.title}", program=program, seconds=seconds, runs=FEW_RUNS)


def _patterns(base: Scene, rivals: tuple[str, ...], *modes: str) -> Scene:
    scene = _variant(base, "patterns", "What libraries call", "patterns", 4.0)
    return replace(scene, name="-".join((scene.name, *modes)), modes=modes, runs=FULL_RUNS,
                   title=", ".join((scene.title, *modes)), peers=("ours", "ours-strict", *rivals))


def _nwchem(where: str, network: Network, peers: tuple[str, ...], seconds: float) -> Scene:
    return Scene(f"nwchem-{network.value}", "apps", f"NWChem on Open MPI 4.1. {where}", "nwchem",
                 network, "allocate", ("ours-4.1", *peers), seconds, FEW_RUNS)


SCENES = (
    _ALLOCATE, _CREATE, _DYNAMIC, replace(_TCP, peers=("ours", "ours-strict", *_TCP.peers[1:])),
    _OFI, _SIM, _UCX,
    _patterns(_ALLOCATE, ("stock", "sm", "pt2pt", "mpich")),
    _patterns(_ALLOCATE, ("stock", "sm", "mpich"), "threads"),
    _patterns(_CREATE, ("stock", "pt2pt", "mpich")),
    replace(_patterns(replace(_CREATE, name="alloc_mem", title="One node, MPI_Alloc_mem"), (),
                      "busy"), flavor="alloc_mem", seconds=8.0,
            peers=("ours", "ours-allocate", "stock", "pt2pt", "mpich")),
    _patterns(_TCP, ("stock", "pt2pt", "mpich-ucx", "mpich-ofi")),
    replace(_patterns(_TCP, ("stock", "mpich-ucx", "mpich-ofi"), "threads"), runs=FEW_RUNS),
    _patterns(_SIM, ("stock",)),
    replace(_variant(_SIM, "mix", "Bulk and one-element accumulates on the same words", "mix", 2.0),
            peers=("ours", "stock"), runs=FULL_RUNS),
    Scene("senders", "senders", "MPI_Iprobe on a target of 63 senders. One node, create", "senders",
          Network.NODE, "create", ("ours", "stock"), 6.0, ranks=64),
    *(_variant(base, "sweep", "Size sweep", "sweep", seconds)
      for base, seconds in ((_ALLOCATE, 1.2), (_CREATE, 1.6), (_TCP, 4.0), (_OFI, 1.7))),
    *(replace(_variant(base, "threads", "Threads, time for one operation", "threads", 1.2),
              placement=Placement.THREADED,
              # osc/pt2pt refuses MPI_THREAD_MULTIPLE.
              peers=tuple(peer for peer in base.peers if peer != "pt2pt"))
      for base in (_ALLOCATE, _TCP)),
    *(_variant(base, "apps", "Hash table and halo exchange", "apps", seconds)
      for base, seconds in ((_ALLOCATE, 0.6), (_CREATE, 0.6), (_TCP, 1.2))),
    _nwchem("One node", Network.NODE, ("stock-4.1", "sm-4.1", "ucx-4.1", "pt2pt"), 1.5),
    # Stock 4.1 cannot make a window over TCP.
    _nwchem("Two hosts, TCP", Network.TCP, ("ucx-4.1", "pt2pt"), 10.0),
    *(replace(_variant(base, "idle", "Send and receive beside an idle window", "idle", 0.7),
              title=f"Send and receive beside an idle window. {where}, create", flavor="create",
              name=f"idle-{base.network.value}", peers=("ours", "stock"), runs=FULL_RUNS)
      for base, where in ((_CREATE, "One node"), (_TCP, "Two hosts, TCP"))),
    *(replace(_variant(base, "oversubscribed", "Two ranks a core", "yardstick", 3.0),
              peers=("ours", "stock"), placement=Placement.ONE_CORE)
      for base in (_ALLOCATE, _CREATE, _TCP)),
    replace(_variant(_TCP, "async", "Asynchronous progress", "compute", 1.3),
            peers=("ours", "ours-async"), runs=FULL_RUNS),
)
SCENARIOS = tuple(dict.fromkeys(scene.scenario for scene in SCENES))
