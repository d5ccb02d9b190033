/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulates on one cell through a NIC: protocol/lease.c, engine/accumulate.c and engine/steps.c.
 *
 * What is in flight together takes effect in any order, and a put may land after it has ended. The
 * NIC's atomics exclude only each other: each reads its word and writes it back, changed or not.
 * Each accumulate adds one, so none is lost if the cell ends at their number. A loop that only
 * reads is a statement that blocks, so a hang is an invalid end state. */

#define RANKS 3
#define ROLL_WORDS 2
#define ROLL_WORD(rank) (rank / 2)

#define NO_MODE 0
#define WORD_MODE 1
#define BULK_MODE 2
#define MODE_IN(steps) (steps % 2 == 1 -> NO_MODE : (steps % 4 == 0 -> WORD_MODE : BULK_MODE))

/* Rank 0's roll. Both words' bits are in `enrolled`, at their rank. */
byte steps[ROLL_WORDS], enrolled;
#define RANKS_OF(index) (index == 0 -> 3 : 4)

mtype = { IDLE, ASKING, SENT, ANSWERED };

typedef rank_t {
    byte revocations; byte in_use;       /* in its control block */
    byte granted_at; byte granted_mode;  /* `grant` */
    mtype visit = IDLE; byte asked_at; byte answer;
    bool is_updating; /* follows_another() */
    byte next_ticket; bool had_it_alone = true;
    byte put /* the value in flight, or 0 */
}
rank_t ranks[RANKS];
#define OWN ranks[me]
#define LEASE_MODE (OWN.granted_at == OWN.revocations -> OWN.granted_mode : NO_MODE)

/* The target. */
byte cell, drawn, served;
bool nic_is_busy;

byte running, added;

inline ask() {
    if
    :: atomic { LEASE_MODE == NO_MODE && OWN.visit == IDLE -> OWN.visit = ASKING }
       atomic { OWN.asked_at = OWN.revocations; OWN.visit = SENT }
    :: else
    fi
}

inline renew() {
    ask();
    LEASE_MODE != NO_MODE || OWN.visit == IDLE
}

inline enter(mode) {
    if
    :: LEASE_MODE == mode ->
       OWN.in_use++;
       if
#ifdef MUTATE_LEASE_CHECKED_ONCE
       :: true -> leased = true
#else
       :: atomic { LEASE_MODE == mode -> leased = true }
       :: LEASE_MODE != mode -> OWN.in_use--
#endif
       fi
    :: else
    fi
}

#define REVOKE(rank) \
    atomic { left & 1 << rank -> left = left ^ 1 << rank; ranks[rank].revocations++ }
#ifdef MUTATE_IN_USE_READ_BY_ATOMIC
#define LOOK_AT(rank) \
    atomic { seen & 1 << rank -> left = ranks[rank].in_use } \
    atomic { ranks[rank].in_use = left; seen = seen ^ (left == 0) << rank; left = 0 }
#else
#define LOOK_AT(rank) \
    atomic { seen & 1 << rank && ranks[rank].in_use == 0 -> seen = seen ^ 1 << rank }
#endif

#define TAKE_FIRST_STEP(index) steps[index]++; seen = enrolled & RANKS_OF(index); left = seen

/* osc_rdma_lease_switch(). A compare-and-swap that fails is only another look. */
inline switch_to(mode) {
    if
    :: MODE_IN(steps[0]) == mode
    :: atomic { MODE_IN(steps[0]) != mode && MODE_IN(steps[0]) != NO_MODE -> TAKE_FIRST_STEP(0) }
       do
       :: do
          :: REVOKE(0)
          :: REVOKE(1)
          :: REVOKE(2)
          :: left == 0 -> break
          od;
          do
          :: LOOK_AT(0)
          :: LOOK_AT(1)
          :: LOOK_AT(2)
          :: seen == 0 -> break
          od;
          if
          :: atomic { !in_second_word -> TAKE_FIRST_STEP(1); in_second_word = true }
          :: atomic { in_second_word -> in_second_word = false }
             break
          fi
       od;
#ifdef MUTATE_FIRST_WORD_ENDS_FIRST
       steps[0]++; steps[1]++
#else
       steps[1]++; steps[0]++
#endif
    fi
}

/* draw(), await_ticket() and await_turn(). A bulk batch may read before or after it draws. */
inline lock() {
    if
    :: atomic { is_bulk && OWN.had_it_alone -> value = cell; has_read = true }
    :: skip
    fi;
    d_step {
        OWN.had_it_alone = drawn == OWN.next_ticket && served == drawn;
#ifdef MUTATE_EARLY_READ_TRUSTS_ANY_FREE_LOCK
        has_read = has_read && served == drawn;
#else
        has_read = has_read && OWN.had_it_alone;
#endif
        value = (has_read -> value : 0);
        ticket = drawn;
        drawn++
    }
    served == ticket
}

/* The NIC's own sum; or compare-and-swap, here from a guess of zero. */
inline update_word() {
    do
    :: atomic { !nic_is_busy -> nic_is_busy = true; seen = cell }
       if
       :: atomic { cell = seen + 1; nic_is_busy = false; seen = 0; value = 0 }
          break
       :: atomic { seen != value -> cell = seen; nic_is_busy = false; value = seen; seen = 0 }
       fi
    od
}

/* Bit i of `kinds` says that its accumulate i is bulk. */
proctype thread(byte me; byte count; byte kinds) {
    byte wanted, seen, left, ticket, value;
    bool is_bulk, admitting, leased, locked, has_read, in_second_word;
    do
    :: atomic { count == 0 -> running-- }
       break
    :: atomic { count != 0 -> count--; is_bulk = kinds & 1; kinds = kinds >> 1 }

       /* count_word(), and then admit() with osc_rdma_nic_await_bulk_mode(). */
       do
       :: if
          :: atomic { !is_bulk && !admitting && LEASE_MODE == BULK_MODE -> wanted = WORD_MODE }
          :: !is_bulk && !admitting -> ask()
          :: is_bulk || admitting ->
             atomic { admitting && is_bulk || !OWN.is_updating -> OWN.is_updating = true }
             enter((is_bulk -> BULK_MODE : WORD_MODE));
             if
             :: atomic { leased || !is_bulk -> admitting = false }
                break
             :: else
             fi;
             renew();
             wanted = (LEASE_MODE == BULK_MODE -> NO_MODE : BULK_MODE)
          fi;
          if
          :: wanted != NO_MODE -> switch_to(wanted); renew()
          :: else
          fi;
          atomic { wanted = NO_MODE; admitting = true }
       od;

       if
#ifdef MUTATE_WORD_WITHOUT_LEASE_OR_LOCK
       :: is_bulk -> lock(); locked = true
#else
       :: is_bulk || !leased -> lock(); locked = true
#endif
       :: else
       fi;
       if
       :: !is_bulk -> update_word()
       :: atomic { is_bulk -> value = (has_read -> value : cell); has_read = false }
          atomic { OWN.put == 0 -> OWN.put = value + 1; value = 0 }
#ifndef MUTATE_RELEASE_BEFORE_ARRIVAL
          OWN.put == 0
#endif
       fi;
       atomic { OWN.in_use = OWN.in_use - leased; leased = false }
       d_step {
           served = served + locked;
           OWN.next_ticket = (locked -> ticket + 1 : OWN.next_ticket);
           OWN.is_updating = false;
           added++;
           ticket = 0; locked = false; is_bulk = false
       }
    od
}

#ifdef MUTATE_REVOCATIONS_READ_AFTER_VISIT
#define GRANTED_AT(rank) ranks[rank].revocations
#else
#define GRANTED_AT(rank) ranks[rank].asked_at
#endif

/* What the NIC does for a rank while its threads go on, and on_answer(). */
#define IN_BACKGROUND(rank) \
    :: d_step { \
           ranks[rank].visit == SENT -> \
           enrolled = enrolled | 1 << rank; \
           ranks[rank].answer = MODE_IN(steps[ROLL_WORD(rank)]); \
           ranks[rank].visit = ANSWERED \
       } \
    :: d_step { \
           ranks[rank].visit == ANSWERED -> \
           ranks[rank].granted_at = GRANTED_AT(rank); \
           ranks[rank].granted_mode = ranks[rank].answer; \
           ranks[rank].visit = IDLE; ranks[rank].asked_at = 0; ranks[rank].answer = 0 \
       } \
    :: d_step { ranks[rank].put != 0 -> cell = ranks[rank].put; ranks[rank].put = 0 }

#define WORD 0
#define BULK 1
#define THEN(first, rest) (first | (rest) << 1)

init {
    atomic {
        if
        :: /* There and back, and there again, across the roll's words. */
           running = 2;
           run thread(0, 2, THEN(BULK, WORD)); run thread(2, 2, THEN(WORD, BULK))
        :: running = 2;
           run thread(0, 3, THEN(BULK, THEN(BULK, WORD))); run thread(2, 1, BULK)
        :: running = 2;
           run thread(0, 2, THEN(BULK, BULK)); run thread(2, 2, THEN(WORD, WORD))
        :: /* Three ranks, of which two want the same switch. */
           running = 3;
           run thread(0, 1, BULK); run thread(1, 1, WORD); run thread(2, 1, BULK)
        :: /* From the bulk mode, one switch on the heels of another. */
           running = 3;
           steps[0] = 2; steps[1] = 2; enrolled = 1; ranks[0].granted_mode = BULK_MODE;
           run thread(0, 1, WORD); run thread(1, 1, BULK); run thread(2, 1, WORD)
        :: /* Two threads share a lease. */
           running = 3;
           run thread(2, 1, WORD); run thread(2, 1, BULK); run thread(0, 1, WORD)
        fi
    }
    do
    IN_BACKGROUND(0)
    IN_BACKGROUND(1)
    IN_BACKGROUND(2)
    :: timeout && running == 0 -> break
    od;
    assert(cell == added && drawn == served && steps[0] == steps[1]);
    assert(ranks[0].in_use + ranks[1].in_use + ranks[2].in_use == 0)
}
