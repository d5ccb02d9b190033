/* SPDX-License-Identifier: BSD-3-Clause */
/* protocol/lock.c, with one step for each atomic operation on a lock's word.
 *
 * A loop that only reads a word is a statement that blocks on it, so a hang is an invalid end
 * state. Time is left out: one who meets waiting contenders may pass or stand back. */

#define TARGETS 2

typedef word_t { byte readers; byte writers; byte waiters; bit reserved }
word_t word[TARGETS];

/* Releases that nobody awaits, and that land in any order. */
word_t releasing[TARGETS];

/* Who may be accessing each target. */
byte sharing[TARGETS], excluding[TARGETS];

mtype = { NONE, SHARED, EXCLUSIVE, ALL };

#define IS_FREE(t) (word[t].readers == 0 && word[t].writers == 0)
#define IS_ZERO(t) (IS_FREE(t) && word[t].waiters == 0 && !word[t].reserved)

#ifdef MUTATE_READERS_NEVER_PASS
#define READER_MAY_PASS false
#else
#define READER_MAY_PASS true
#endif
#define MUST_STAY(t) (word[t].writers != 0 || word[t].waiters == 0)
#define MAY_STAY(t) (MUST_STAY(t) || READER_MAY_PASS)

/* try_reader(), until it succeeds. */
inline acquire_reader(t) {
    do
    :: atomic { MAY_STAY(t) -> word[t].readers++ }
#ifndef MUTATE_QUEUED_READER_ENTERS_AT_ONCE
       word[t].writers == 0;
#endif
       break
    :: atomic { !MUST_STAY(t) -> word[t].readers++ }
#ifndef MUTATE_REFUSED_READER_STAYS_COUNTED
       word[t].readers--;
#endif
       MAY_STAY(t)
    od
}

/* try_writer(), for one that is counted as waiting. It leaves the loop if it succeeds. */
#define MAY_TAKE(t, reservation) (IS_FREE(t) && word[t].reserved == reservation)
inline try_writer(t, reservation) {
    atomic { MAY_TAKE(t, reservation) -> seen = word[t].waiters }
    atomic {
        if
#ifdef MUTATE_WRITER_TRUSTS_ITS_READ
        :: true ->
#else
        :: MAY_TAKE(t, reservation) && word[t].waiters == seen ->
#endif
           word[t].writers++; word[t].waiters--; word[t].reserved = 0; seen = 0;
           break
        :: else -> seen = 0
        fi
    }
}

/* try_writer_again() once its race has been too long. Only lock.pml has the line: to the other
 * models it is one of the orders in which writers may win. */
#ifdef WITH_LINE
byte drawn, served;

inline acquire_in_turn(t) {
    atomic { seen = drawn; drawn++ }
#ifndef MUTATE_WRITER_RESERVES_OUT_OF_TURN
    served == seen;
#endif
    atomic { word[t].reserved = !word[t].reserved; seen = 0 }
    do
    :: try_writer(t, 1)
    od;
#ifndef MUTATE_WRITER_KEEPS_ITS_TICKET
    served++
#endif
}
#endif

/* A writer's tries, until one succeeds. */
inline acquire_writer(t) {
    if
    :: atomic { IS_ZERO(t) -> word[t].writers++ }
    :: !IS_ZERO(t) ->
       word[t].waiters++;
       do
       :: try_writer(t, 0)
#ifdef WITH_LINE
       :: acquire_in_turn(t); break
#endif
       od
    fi
}

#define LAND(count, field) atomic { count != 0 -> count--; field-- }
#define LAND_ON(t) \
    :: LAND(releasing[t].readers, word[t].readers) \
    :: LAND(releasing[t].writers, word[t].writers)

inline begin_access(mode, t) {
    assert(excluding[t] == 0 && (mode != EXCLUSIVE || sharing[t] == 0));
    excluding[t] = excluding[t] + (mode == EXCLUSIVE);
    sharing[t] = sharing[t] + (mode != EXCLUSIVE)
}

inline end_access(mode, t) {
    excluding[t] = excluding[t] - (mode == EXCLUSIVE);
    sharing[t] = sharing[t] - (mode != EXCLUSIVE)
}

inline send_release(mode, t) {
    releasing[t].writers = releasing[t].writers + (mode == EXCLUSIVE);
    releasing[t].readers = releasing[t].readers + (mode == SHARED)
}

/* What a rank does while it holds its locks: it may wait, outside the window, for another. */
mtype = { NOTHING, AWAIT_SIGNAL, SIGNAL };
bool signalled;

inline run_errand(errand) {
    atomic { errand != AWAIT_SIGNAL || signalled; signalled = signalled || errand == SIGNAL }
}

inline choose(choice, one, other) {
    if
    :: choice = one
    :: choice = other
    fi
}
