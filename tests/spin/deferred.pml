/* SPDX-License-Identifier: BSD-3-Clause */
/* A lock that travels with its operations: sync/acquire.c and transport/message. Rank 0 defers a
 * lock on target 0, and two others lock as in gate.pml.
 *
 * Its stream has a lock, an operation and an unlock, cut into fragments in any way. What is in no
 * stream arrives at any time. A LOCK or a CONTROL is awaited, so it is as good as an atomic. */

#include "gate.inc"

#define LOCK_RECORD 1
#define OPERATION 2
#define UNLOCK_RECORD 3

mtype deferred_mode;
byte appended, shipped, applied, replied, acknowledged; /* records */
byte post_follows; /* so many of them, if it is in the stream */

mtype = { NOT_DEFERRED, DEFERRED, TO_RETAKE };
mtype deferred = NOT_DEFERRED;
bool denial_in_flight, resume_in_flight, post_in_flight;

proctype origin(byte second_mode; byte errand) {
    byte me, seen;
    bool passes, waiting, insists, unlocking;

    /* try_deferring(). gate.pml has the locks that are not deferred. */
    if
    :: deferred_mode == SHARED
#ifndef MUTATE_DEFERS_PAST_A_SCAN
    :: deferred_mode == EXCLUSIVE && regime == SCANNING -> goto not_deferred
#endif
    :: else ->
       ask_for_lease();
       try_as_writer();
       if
       :: atomic { passes -> ENTRY(0) = seen; seen = 0; passes = false }
       :: else -> goto not_deferred
       fi
    fi;
    atomic { deferred = DEFERRED; appended = LOCK_RECORD }
    appended = OPERATION;

    /* The second lock settles the first, and the unlock flushes. */
    do
    :: if
#ifndef MUTATE_SECOND_LOCK_OVERTAKES
       :: !unlocking && second_mode != NONE
#endif
       :: unlocking
       :: else -> goto settled
       fi;
       do
       :: (unlocking -> acknowledged == UNLOCK_RECORD : deferred == NOT_DEFERRED) -> break
       :: atomic { deferred == TO_RETAKE -> deferred = DEFERRED }
          gate_lock(0);
          resume_in_flight = true
       od;
settled:
       if
       :: unlocking -> break
       :: !unlocking && second_mode != NONE -> acquire_reader(1)
       :: else
       fi;
       run_errand(errand);
       atomic { appended = UNLOCK_RECORD; unlocking = true }
    od;
    atomic { send_release(second_mode, 1); gate_leave(0); running-- }
    goto done;
not_deferred:
    atomic { signalled = true; running-- }
done:
    skip
}

/* Another thread of the origin posts, which some holder of a lock is waiting for. */
proctype poster() {
    atomic {
#ifdef MUTATE_POST_IN_STREAM
        post_follows = appended;
#endif
        post_in_flight = true
    }
    atomic { applied >= post_follows -> signalled = true }
}

/* The origin's progress, which runs in any MPI call. */
proctype engine() {
    byte me;
end:
    do
    :: atomic { shipped < appended -> shipped = appended }
    :: atomic { acknowledged < replied -> acknowledged = replied; deferred = NOT_DEFERRED }
    :: atomic {
           denial_in_flight ->
           denial_in_flight = false;
           assert(deferred == DEFERRED);
#ifndef MUTATE_DENIAL_KEEPS_THE_GATE
           gate_leave(0)
#endif
       }
#ifdef MUTATE_DENIAL_KEEPS_THE_GATE
       atomic { applied != 0 || IS_FREE(0) -> gate_leave(0) }
#endif
       deferred = TO_RETAKE
    od
}

/* osc_rdma_target_serve(). It acknowledges a fragment once it has applied all of it. */
proctype target() {
end:
    shipped >= LOCK_RECORD;
    if
    :: deferred_mode == SHARED -> acquire_reader(0)
    :: atomic { deferred_mode == EXCLUSIVE && IS_ZERO(0) -> word[0].writers++ }
    :: deferred_mode == EXCLUSIVE && !IS_ZERO(0) ->
       denial_in_flight = true;
       if
#ifdef MUTATE_DENIED_LOCK_IS_SEIZED_LATER
       :: atomic { IS_ZERO(0) -> word[0].writers++ }
#endif
       :: atomic { resume_in_flight -> resume_in_flight = false }
       fi
    fi;
    atomic { applied = LOCK_RECORD; choose(replied, 0, LOCK_RECORD) }
    atomic { shipped >= OPERATION -> begin_access(deferred_mode, 0) }
    atomic {
        end_access(deferred_mode, 0);
        applied = OPERATION;
        if
        :: replied = OPERATION
        :: replied != 0 || shipped == UNLOCK_RECORD
        fi
    }
    atomic {
        shipped == UNLOCK_RECORD ->
        word[0].readers = word[0].readers - (deferred_mode == SHARED);
        word[0].writers = word[0].writers - (deferred_mode == EXCLUSIVE);
        applied = UNLOCK_RECORD;
        replied = UNLOCK_RECORD
    }
}

init {
    byte a;
    atomic {
        choose_regime();
        choose(deferred_mode, SHARED, EXCLUSIVE);
        if
        :: /* Ordered locks, and a lock_all. */
           run origin(SHARED, NOTHING);
           run rank(1, EXCLUSIVE, 0, EXCLUSIVE, NOTHING); run rank(2, ALL, 0, NONE, NOTHING)
        :: /* The holder that is in the way waits for a lock_all. */
           run origin(NONE, NOTHING);
           run rank(1, SHARED, 0, NONE, AWAIT_SIGNAL); run rank(2, ALL, 0, NONE, SIGNAL)
        :: /* It waits for the origin's post, or for its message. */
           choose(a, NOTHING, SIGNAL);
           run origin(NONE, a);
           run rank(1, EXCLUSIVE, 0, NONE, AWAIT_SIGNAL); run rank(2, SHARED, 0, NONE, NOTHING);
           if
           :: a == NOTHING -> run poster()
           :: else
           fi
        fi;
        run engine(); run target();
        a = 0
    }
    land_releases()
}
