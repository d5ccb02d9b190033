# shellcheck shell=bash
# What the scripts/prove-* share. Sourced, not run.
# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Ends the script with the status that scripts/test counts as skipped.
skip() {
    say "skipped: $*"
    exit 77
}

can_pretend_hosts() { unshare --net --mount true 2> /dev/null; }

# Sets work to a directory that lasts as long as the script, or longer if that fails.
make_work_directory() {
    mkdir -p "$cache/build"
    work=$(mktemp -d "$cache/build/${0##*/}.XXXXXX")
    trap 'if [[ $? =~ ^(0|77)$ ]]; then chmod -R u+w "$work"; rm -rf --one-file-system "$work"; fi' EXIT
}

# Makes the directory $1 a repository of the files as they are now, committed or not.
make_repository() {
    copy_sources "$1"
    rm -f "$1/COMMIT"
    git -C "$1" init --quiet
    git -C "$1" add --all
    git -C "$1" -c user.name=test -c user.email=test@localhost commit --quiet -m "A copy"
}

# Fails unless this log of "make check" has enough tests. One with no tests would pass.
require_checks_passed() {
    local passed
    passed=$(grep -cE '^PASS: (cases|programs)/' "$1") || true
    [ "$passed" -ge 50 ] || die "make check passed only $passed multi-rank tests: see $1"
    grep -q '^PASS: unit/' "$1" || die "make check ran no unit test: see $1"
    say "make check passed $passed multi-rank tests"
}

# run_example_everywhere PROGRAM LAUNCHER...: on one host and, given root, on two.
run_example_everywhere() {
    local program=$1 output
    shift
    run_example "$program" "$@"
    if ! can_pretend_hosts; then
        say "Not run on remote ranks: pretend hosts need root."
        return
    fi
    output=$(run_example "$program" "$top/tests/support/on-hosts" 2 env PMIX_MCA_gds=hash "$@" \
        --host host1:2,host2:2 --mca pml ob1 --mca btl ^ofi,uct,openib) || die "$output"
    echo "$output"
    grep -q '^osc_rdma_routes: .*remote:' <<< "$output" || die "the window had no remote ranks"
}
