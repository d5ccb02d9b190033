/* SPDX-License-Identifier: BSD-3-Clause */
/* protocol/gate.c with its lease, and a rank that locks by atomics as sync/acquire.c does. The
 * lease has one roll word here and switches once; lease.pml has the rest of it. */

#include "lock_word.inc"

#define RANKS 3

mtype = { SCANNING, COUNTING, ON_DEMAND };
mtype regime;

typedef gate_t { byte readers; byte writers; byte waiting_readers; byte waiting_writers }
gate_t gate;
word_t leaving; /* as `releasing` is for a lock */

mtype = { UNCOUNTED, LEASED, COUNTED };
mtype entry[RANKS * TARGETS] = UNCOUNTED;
#define ENTRY(t) entry[me * TARGETS + t]

byte steps, roll; /* of the switch; and one bit for each rank */
bool revoked[RANKS], granted[RANKS];
byte in_use[RANKS];
#define HAS_LEASE (granted[me] && !revoked[me])

/* A rank that is refused may ask again, but is then refused again. */
inline ask_for_lease() {
    atomic {
        if
        :: regime == COUNTING && steps == 0 -> roll = roll | 1 << me; granted[me] = true
        :: else
        fi
    }
}

inline end_leases() {
    if
    :: atomic { regime == COUNTING && steps == 0 -> steps = 1; seen = roll }
       do
       :: atomic { (seen & 1) && !revoked[0] -> revoked[0] = true }
       :: atomic { (seen & 2) && !revoked[1] -> revoked[1] = true }
       :: atomic { (seen & 4) && !revoked[2] -> revoked[2] = true }
       :: else -> break
       od;
#ifndef MUTATE_SWITCH_AWAITS_NOBODY
       !(seen & 1) || in_use[0] == 0;
       !(seen & 2) || in_use[1] == 0;
       !(seen & 4) || in_use[2] == 0;
#endif
       atomic { steps = 2; seen = 0 }
#ifdef MUTATE_LOCK_ALL_PASSES_A_SWITCH
    :: steps == 1
#endif
    :: regime != COUNTING || steps == 2
    fi
}

/* has_turn(). Whoever has no turn gets one in time. */
#ifdef MUTATE_NEWCOMERS_NEVER_PASS
#define GATE_MAY_PASS false
#else
#define GATE_MAY_PASS true
#endif
#define MUST_HAVE_TURN(others) (others == 0 || waiting || insists)
#define MAY_HAVE_TURN(others) (MUST_HAVE_TURN(others) || GATE_MAY_PASS)

inline find_turn(others) {
    if
    :: MAY_HAVE_TURN(others) -> passes = true
    :: !MUST_HAVE_TURN(others) -> passes = false
    fi
}

/* try_as_writer(). If it passes, `seen` is the entry. */
inline try_as_writer() {
    if
    :: !waiting && HAS_LEASE ->
       in_use[me]++;
       if
#ifdef MUTATE_LEASE_CHECKED_ONCE
       :: true ->
#else
       :: HAS_LEASE ->
#endif
          atomic { passes = true; seen = LEASED }
       :: else -> in_use[me]--
       fi
    :: else
    fi;
    if
    :: passes
    :: atomic {
           !passes ->
           find_turn(gate.waiting_readers);
           passes = passes && gate.readers == 0;
           gate.writers = gate.writers + (regime == COUNTING)
       }
       atomic {
           gate.writers = gate.writers - (regime == COUNTING && !passes);
           gate.waiting_writers = gate.waiting_writers - (waiting && passes);
           seen = (!passes -> 0 : (regime == COUNTING -> COUNTED : UNCOUNTED))
       }
    fi
}

/* osc_rdma_gate_lock(). The fast path is a first round that yields to any waiting reader. */
inline gate_lock(t) {
    ask_for_lease();
    do
    :: acquire_writer(t);
       try_as_writer();
       if
       :: atomic { passes -> ENTRY(t) = seen; seen = 0; passes = false; waiting = false }
          break
       :: else
       fi;
#ifndef MUTATE_WRITER_WAITS_WITH_ITS_LOCK
       word[t].writers--;
#endif
       do
       :: gate.readers == 0 && MAY_HAVE_TURN(gate.waiting_readers) -> break
       :: gate.readers != 0 && !waiting -> atomic { waiting = true; gate.waiting_writers++ }
       od
#ifdef MUTATE_WRITER_WAITS_WITH_ITS_LOCK
       ; word[t].writers--
#endif
    od
}

inline gate_leave(t) {
    in_use[me] = in_use[me] - (ENTRY(t) == LEASED);
    leaving.writers = leaving.writers + (ENTRY(t) == COUNTED);
    ENTRY(t) = UNCOUNTED
}

/* What a reader waits for. A scan that is not atomic can only end the wait sooner. */
#define WRITERS (regime == SCANNING -> word[0].writers + word[1].writers : gate.writers)
#define MAY_SEE_NO_WRITER (WRITERS == 0 || (regime == SCANNING && seen && word[1].writers == 0))

inline gate_lock_all() {
    end_leases();
    do
    :: atomic {
           find_turn(gate.waiting_writers);
           passes = passes && gate.writers == 0;
           gate.readers++
       }
#ifndef MUTATE_LOCK_ALL_DOES_NOT_SCAN
       passes = passes && (regime != SCANNING || word[0].writers == 0);
       passes = passes && (regime != SCANNING || word[1].writers == 0);
#endif
       if
       :: atomic { passes -> gate.waiting_readers = gate.waiting_readers - waiting }
          atomic { passes = false; waiting = false }
          break
       :: else
       fi;
#ifndef MUTATE_LOCK_ALL_WAITS_COUNTED
       gate.readers--;
#endif
       do
       :: atomic { MAY_SEE_NO_WRITER && MAY_HAVE_TURN(gate.waiting_writers) -> seen = 0 }
          break
       :: atomic { regime == SCANNING && !seen && word[0].writers == 0 -> seen = 1 }
       :: WRITERS != 0 && !waiting -> atomic { waiting = true; gate.waiting_readers++ }
       od
#ifdef MUTATE_LOCK_ALL_WAITS_COUNTED
       ; gate.readers--
#endif
    od
}

byte running = RANKS;

#ifdef MUTATE_QUERY_TAKES_NO_LOCK
#define LOCKS_ON_DEMAND (regime == ON_DEMAND && !second)
#else
#define LOCKS_ON_DEMAND (regime == ON_DEMAND)
#endif

inline turn_to_other() {
    seen = mode; mode = other_mode; other_mode = seen; seen = 0;
    target = 1 - target;
    second = !second
}

/* Takes a lock on `target`, or on all; and then perhaps one on the other target. Under on_demand,
 * MPI_Win_lock_all locks `target` as the rank's own, and the other on its first use or query. */
proctype rank(byte me; byte mode; byte target; byte other_mode; byte errand) {
    bool second, passes, waiting, insists;
    byte seen;
    do
    :: if
       :: mode == EXCLUSIVE -> gate_lock(target)
       :: mode == ALL && regime != ON_DEMAND && !second -> gate_lock_all()
       :: mode == SHARED || (mode == ALL && LOCKS_ON_DEMAND) -> acquire_reader(target)
       :: else
       fi;
       atomic { begin_access(mode, target) }
       if
       :: atomic { !second && other_mode != NONE -> insists = mode == EXCLUSIVE; turn_to_other() }
       :: else -> break
       fi
    od;
    run_errand(errand);
    do
    :: atomic {
           end_access(mode, target);
           mode = (mode == ALL && LOCKS_ON_DEMAND -> SHARED : mode);
           send_release(mode, target);
           leaving.readers = leaving.readers + (mode == ALL && !second);
           gate_leave(target)
       }
       if
       :: atomic { second -> insists = false; turn_to_other() }
       :: atomic { !second -> running-- }
          break
       fi
    od
}

inline land_releases() {
    do
    LAND_ON(0)
    LAND_ON(1)
    :: LAND(leaving.readers, gate.readers)
    :: LAND(leaving.writers, gate.writers)
    :: timeout && running == 0 -> break
    od;
    assert(IS_ZERO(0) && IS_ZERO(1) && in_use[0] + in_use[1] + in_use[2] == 0);
    assert(gate.readers + gate.writers + gate.waiting_readers + gate.waiting_writers == 0)
}

/* A counted gate's lease may have ended before. */
inline choose_regime() {
    if
    :: regime = SCANNING
    :: regime = COUNTING; choose(steps, 0, 2)
    :: regime = ON_DEMAND
    fi
}
