/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_lock_all against other locks, among three ranks and two targets.
 *
 * These must give an error too: MUTATE_SWITCH_AWAITS_NOBODY, MUTATE_LOCK_ALL_PASSES_A_SWITCH,
 * MUTATE_LEASE_CHECKED_ONCE, MUTATE_NEWCOMERS_NEVER_PASS, MUTATE_WRITER_WAITS_WITH_ITS_LOCK,
 * MUTATE_LOCK_ALL_DOES_NOT_SCAN, MUTATE_LOCK_ALL_WAITS_COUNTED, MUTATE_QUERY_TAKES_NO_LOCK. */

#include "gate.inc"

/* Under on_demand, lock_all can deadlock with ordered locks if it uses its targets out of order. */
#ifdef MUTATE_ON_DEMAND_IN_ANY_ORDER
#define FIRST_USED 1
#else
#define FIRST_USED (regime != ON_DEMAND)
#endif

init {
    byte a, b;
    atomic {
        choose_regime();
        if
        :: /* A holder takes its second lock among lock_alls. */
           choose(a, SHARED, EXCLUSIVE); choose(b, SHARED, EXCLUSIVE);
           run rank(0, a, 0, b, NOTHING);
           run rank(1, ALL, FIRST_USED, ALL, NOTHING); run rank(2, ALL, 0, NONE, NOTHING)
        :: /* A lock_all among ordered locks. */
           choose(a, SHARED, EXCLUSIVE);
           run rank(0, a, 0, EXCLUSIVE, NOTHING); run rank(1, EXCLUSIVE, 1, NONE, NOTHING);
           run rank(2, ALL, FIRST_USED, ALL, NOTHING)
        :: /* A reader waits for another reader, while a writer waits. */
           choose(a, SHARED, ALL); choose(b, SHARED, ALL);
           run rank(0, a, 0, NONE, AWAIT_SIGNAL); run rank(1, b, 0, NONE, SIGNAL);
           run rank(2, EXCLUSIVE, 0, NONE, NOTHING)
        :: /* A writer waits for a writer of another target, while a lock_all waits. */
           run rank(0, EXCLUSIVE, 0, NONE, AWAIT_SIGNAL); run rank(1, EXCLUSIVE, 1, NONE, SIGNAL);
           run rank(2, ALL, 0, NONE, NOTHING)
        :: /* Two writers of one target, and a lock_all. */
           run rank(0, EXCLUSIVE, 0, NONE, NOTHING); run rank(1, EXCLUSIVE, 0, NONE, NOTHING);
           run rank(2, ALL, 0, NONE, NOTHING)
        fi;
        a = 0; b = 0
    }
    land_releases()
}
