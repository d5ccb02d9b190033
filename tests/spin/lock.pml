/* SPDX-License-Identifier: BSD-3-Clause */
/* path/lock.c, with one step for each atomic operation on a word.
 *
 * A loop that only reads a word is a statement that blocks on it, so a hang is an invalid end
 * state. Time is left out: a reader that meets waiting writers may pass or stand back. So this
 * says nothing of starvation. Each MUTATE_ macro breaks one rule, and must give an error. */

#define TARGETS 2
#define GLOBAL TARGETS

typedef word_t { byte readers; byte writers; byte waiters }
word_t word[TARGETS + 1];
bool two_level, counts_writers;

/* Who is inside an epoch. */
byte sharing[TARGETS], excluding[TARGETS], sharing_all;
bool second_has_been_in;

#define IS_ZERO(w) (word[w].readers == 0 && word[w].writers == 0 && word[w].waiters == 0)
#define IS_FREE(w) (word[w].readers == 0 && word[w].writers == 0)
#define WRITER_VALUE _pid

#ifdef MUTATE_READERS_NEVER_PASS
#define MAY_PASS false
#else
#define MAY_PASS true
#endif
#define MUST_STAY(w) (word[w].writers != 0 || word[w].waiters == 0)
#define MAY_STAY(w) (MUST_STAY(w) || MAY_PASS)

#define SCANS(w) (w == GLOBAL && !counts_writers)

inline retreat(w) {
    word[w].readers--;
    (SCANS(w) -> word[0].writers + word[1].writers : word[w].writers) == 0
}

/* try_reader, until it succeeds. On the global word, with the retreats of acquire_all. A reader
 * that retreats only to come back at once gets nobody anywhere, so here it waits for a change. */
inline acquire_reader(w) {
    do
    :: atomic {
           if
           :: MAY_STAY(w) -> won = true
           :: !MUST_STAY(w)
           fi;
           word[w].readers++
       }
       if
       :: atomic { won -> won = false }
          if
#ifdef MUTATE_QUEUED_READER_ENTERS_AT_ONCE
          :: break
#endif
          :: !SCANS(w) && word[w].writers == 0 -> break
          :: SCANS(w) && word[0].writers == 0 ->
             if
             :: word[1].writers == 0 -> break
             :: else -> retreat(w)
             fi
#ifndef MUTATE_LOCK_ALL_NEVER_RETREATS
          :: w == GLOBAL && (SCANS(w) -> word[0].writers : word[w].writers) != 0 -> retreat(w)
#endif
          fi
       :: else ->
#ifndef MUTATE_REFUSED_READER_STAYS_COUNTED
          word[w].readers--;
#endif
          skip
       fi;
       MAY_STAY(w)
    od
}

/* try_writer, until it succeeds. */
inline acquire_writer(w) {
    if
    :: atomic { IS_ZERO(w) -> word[w].writers = WRITER_VALUE }
    :: !IS_ZERO(w) ->
       word[w].waiters++;
       do
       :: atomic { IS_FREE(w) -> expected = word[w].waiters }
          atomic {
              if
#ifdef MUTATE_WRITER_TRUSTS_ITS_READ
              :: true ->
#else
              :: IS_FREE(w) && word[w].waiters == expected ->
#endif
                 word[w].writers = word[w].writers + WRITER_VALUE;
                 word[w].waiters--;
                 expected = 0;
                 break
              :: else -> expected = 0
              fi
          }
       od
    fi
}

inline add_global_writer() {
    atomic { won = word[GLOBAL].readers == 0; word[GLOBAL].writers = word[GLOBAL].writers + counts_writers }
}

/* A NIC has both additions in flight at once. */
inline release_writer(w) {
    if
    :: word[w].writers = word[w].writers - WRITER_VALUE;
       word[GLOBAL].writers = word[GLOBAL].writers - counts_writers
    :: atomic { counts_writers -> word[GLOBAL].writers-- }
       word[w].writers = word[w].writers - WRITER_VALUE
    fi
}

inline outwait_lock_all(w) {
    word[GLOBAL].waiters++;
    do
    ::
#ifdef MUTATE_WRITER_WAITS_WITH_OWN_WORD
       word[GLOBAL].writers = word[GLOBAL].writers - counts_writers;
       word[GLOBAL].readers == 0;
#else
       release_writer(w);
       word[GLOBAL].readers == 0;
       acquire_writer(w);
#endif
       add_global_writer();
       if
#ifdef MUTATE_LOCK_ALL_CHECKED_ONCE
       :: break
#else
       :: won -> break
#endif
       :: else
       fi
    od;
    word[GLOBAL].waiters--
}

mtype = { SHARED, EXCLUSIVE, ALL };

inline lock(kind, t) {
    if
    :: kind == EXCLUSIVE ->
       acquire_writer(t);
       if
       :: two_level ->
          add_global_writer();
          if
          :: won
          :: else -> outwait_lock_all(t)
          fi
       :: else
       fi;
       atomic { won = false; excluding[t]++ }
    :: kind == SHARED -> acquire_reader(t); sharing[t]++
    :: kind == ALL -> acquire_reader(GLOBAL); sharing_all++
    fi
}

inline unlock(kind, t) {
    if
    :: atomic {
           kind == EXCLUSIVE ->
           assert(excluding[t] == 1 && sharing[t] == 0 && sharing_all == 0);
           excluding[t]--
       }
       release_writer(t)
    :: atomic { kind == SHARED -> assert(excluding[t] == 0); sharing[t]--; word[t].readers-- }
    :: atomic {
           kind == ALL ->
           assert(excluding[0] == 0 && excluding[1] == 0);
           sharing_all--;
           word[GLOBAL].readers--
       }
    fi
}

/* What a rank does while it holds its lock. */
mtype = { NOTHING, AWAIT_SECOND, BE_SECOND, LOCK_NEXT_TARGET };

proctype rank(byte mode; byte target; byte errand) {
    bool won;
    byte expected;
    lock(mode, target);
    if
    :: errand == NOTHING
    :: errand == AWAIT_SECOND -> second_has_been_in
    :: errand == BE_SECOND -> second_has_been_in = true
    :: errand == LOCK_NEXT_TARGET -> lock(EXCLUSIVE, 1); unlock(EXCLUSIVE, 1)
    fi;
    unlock(mode, target)
}

inline choose_reader(choice) {
    if
    :: choice = SHARED
    :: two_level -> choice = ALL
    fi
}

inline choose_any(choice) {
    if
    :: choose_reader(choice)
    :: choice = EXCLUSIVE
    fi
}

init {
    byte a, b;
    atomic {
        if
        :: two_level = true; counts_writers = true
        :: two_level = true
        :: two_level = false
        fi;
        if
        :: /* A writer and any two others, on one target. */
           choose_any(a); choose_any(b);
           run rank(a, 0, NOTHING); run rank(b, 0, NOTHING); run rank(EXCLUSIVE, 0, NOTHING)
        :: /* A reader waits, outside the window, for another reader, while a writer waits. */
           choose_reader(a); choose_reader(b);
           run rank(a, 0, AWAIT_SECOND); run rank(b, 0, BE_SECOND); run rank(EXCLUSIVE, 0, NOTHING)
        :: /* A writer waits for a writer of another target, while a reader waits. */
           choose_reader(a);
           run rank(EXCLUSIVE, 0, AWAIT_SECOND); run rank(EXCLUSIVE, 1, BE_SECOND);
           run rank(a, 0, NOTHING)
        :: /* A rank holds two locks, taken in order. */
           if
           :: a = SHARED
           :: a = EXCLUSIVE
           fi;
           choose_any(b);
           run rank(a, 0, LOCK_NEXT_TARGET); run rank(b, 0, NOTHING); run rank(EXCLUSIVE, 1, NOTHING)
        fi;
        a = 0; b = 0
    }
    _nr_pr == 1;
    assert(IS_ZERO(0) && IS_ZERO(1) && IS_ZERO(GLOBAL))
}
