# shellcheck shell=bash
# Assertions for the scripts of tests/scripts. Sourced, not run.

# expect STATUS REGEX COMMAND...: fails unless the command exits so, and prints a line that matches.
expect() {
    local wanted=$1 pattern=$2 output status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    if [ "$status" != "$wanted" ] || ! grep -qE -- "$pattern" <<< "$output"; then
        printf '%s\n' "$*" "should exit $wanted and print /$pattern/; it exited $status and printed:" \
            "$output" >&2
        exit 1
    fi
}

# expect_absent REGEX COMMAND...: fails unless the command succeeds, and prints no line that matches.
expect_absent() {
    local pattern=$1 output
    shift
    output=$("$@") || exit 1
    if grep -E -- "$pattern" <<< "$output" >&2; then
        echo "$* should not have printed that" >&2
        exit 1
    fi
}

# served ROUTES LAUNCHER... PROGRAM: runs a job, and fails unless osc-rdma serves its windows on
# these routes, which are as tests/support/route_check.c takes them.
served() {
    local evidence
    evidence=$(mktemp)
    "${@:2:$#-2}" env LD_PRELOAD="$OSC_RDMA_PRELOADS" ROUTES_EVIDENCE="$evidence" \
        ROUTES_ONE_HOST="$1" ROUTES_MANY_HOSTS="$1" "${!#}" || return
    grep -q '^checked' "$evidence" || { echo "no window was checked" >&2 && return 1; }
}
