# shellcheck shell=bash
# What the scripts share. Sourced, not run.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${OSC_RDMA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/osc-rdma}

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

# logged LOG COMMAND...: runs a command quietly, and shows the end of its output if it fails.
logged() {
    local log=$1
    shift
    "$@" >> "$log" 2>&1 && return
    tail -n 30 "$log" >&2
    die "failed: $* (all output: $log)"
}

# Holds a lock of this name until the script ends, since several runs may share the cache.
lock_cache() {
    mkdir -p "$cache"
    exec 9> "$cache/.$1.lock"
    flock 9
}

# Copies the project's files, and no build products, into the directory $1.
copy_sources() {
    mkdir -p "$1"
    "$top/scripts/lib/list-sources" | tar -C "$top" -chf - -T - | tar -C "$1" --no-same-owner -xf -
    local commit
    if [ -e "$top/.git" ] && commit=$(git -C "$top" rev-parse --short=12 HEAD 2> /dev/null); then
        echo "$commit" > "$1/COMMIT"
    fi
}

# Prints the Debian mirror that this machine is set up to use.
debian_mirror() {
    local mirror=${OSC_RDMA_DEBIAN_MIRROR:-}
    # shellcheck disable=SC2016  # apt expands it
    [ -n "$mirror" ] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [ -n "$mirror" ] || die "apt lists no Debian mirror: run apt-get update, or set OSC_RDMA_DEBIAN_MIRROR"
    echo "$mirror"
}

# private_apt DIR KIND SUITE: sets apt to an apt-get for that one Debian source, such as deb-src. It
# keeps its list and state in DIR, so that it needs no root and changes nothing.
private_apt() {
    local mirror
    mirror=$(debian_mirror)
    mkdir -p "$1"/{parts,lists/partial,cache}
    echo "$2 $mirror $3 main" > "$1/sources.list"
    apt=(apt-get -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Cache=$1/cache"
        -o "Dir::Etc::SourceParts=$1/parts" -o "Dir::State::Lists=$1/lists")
    logged "$1/log" "${apt[@]}" update
}

# ompi_program NAME: prints its path. Where Debian has several MPIs, plain NAME may be another's.
ompi_program() {
    local path
    path=$(command -v "$1") || return
    if [ -x "$path.openmpi" ]; then echo "$path.openmpi"; else echo "$path"; fi
}

# compile_with MPICC ARGUMENT...: conda's mpicc calls conda's compiler, which may not be installed.
compile_with() { OMPI_CC=${OMPI_CC:-${CC:-cc}} "$@"; }

# build_and_install SOURCE BUILD_DIR CONFIGURE_OPTION...
build_and_install() {
    local source=$1 build=$2
    shift 2
    mkdir -p "$build"
    [ -x "$source/configure" ] || logged "$build/log" "$source/autogen.sh"
    logged "$build/log" env -C "$build" "$source/configure" "$@"
    logged "$build/log" make -C "$build" -j "$(nproc)"
    logged "$build/log" make -C "$build" install
}

# run_example PROGRAM LAUNCHER...: runs the hash table on 4 ranks; fails unless osc-rdma served it.
run_example() {
    local program=$1 output status=0
    shift
    local flags=(--oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
    [ "$(id -u)" != 0 ] || flags+=(--allow-run-as-root)
    output=$(timeout -k 5 120 "$@" "${flags[@]}" -n 4 "$program" 2>&1 < /dev/null) || status=$?
    echo "$output"
    [ $status = 0 ] || die "the example failed with status $status"
    grep -q '^hash table: ok' <<< "$output" || die "the example's result is wrong"
    grep -q '^osc_rdma_build: ' <<< "$output" || die "osc-rdma was not loaded"
    grep -q '^osc_rdma_routes: self:' <<< "$output" || die "osc-rdma did not serve the example"
}
