/* SPDX-License-Identifier: BSD-3-Clause */
/* One target's lock, among four ranks that may each begin on the fast path of osc_rdma_lock.h.
 *
 * These must give an error too: MUTATE_READERS_NEVER_PASS, MUTATE_QUEUED_READER_ENTERS_AT_ONCE,
 * MUTATE_REFUSED_READER_STAYS_COUNTED, MUTATE_WRITER_TRUSTS_ITS_READ,
 * MUTATE_WRITER_RESERVES_OUT_OF_TURN, MUTATE_WRITER_KEEPS_ITS_TICKET. */

#define WITH_LINE
#include "lock_word.inc"

byte running = 4;

proctype rank(byte mode; byte errand) {
    byte seen;
    if
    :: mode == EXCLUSIVE -> acquire_writer(0) /* its first try is all that the fast path does */
    :: mode == SHARED -> acquire_reader(0)
    :: atomic { mode == SHARED -> seen = word[0].writers + word[0].waiters; word[0].readers++ }
       if
       :: seen == 0
       :: else -> atomic { word[0].readers--; seen = 0 }; acquire_reader(0)
       fi
    fi;
    atomic { begin_access(mode, 0) }
    run_errand(errand);
    atomic { end_access(mode, 0); send_release(mode, 0); running-- }
}

init {
    byte third;
    atomic {
        choose(third, SHARED, EXCLUSIVE);
        run rank(SHARED, AWAIT_SIGNAL); run rank(SHARED, SIGNAL);
        run rank(third, NOTHING); run rank(EXCLUSIVE, NOTHING);
        third = 0
    }
    do
    LAND_ON(0)
    :: timeout && running == 0 -> break
    od;
    assert(IS_ZERO(0))
}
