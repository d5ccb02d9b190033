/* SPDX-License-Identifier: BSD-3-Clause */
/* The claim and take-back of path/mailbox/{slot.h,inbox.c,outbox.c}, with one step for each access
 * to shared memory, which is taken to be sequentially consistent.
 *
 * The target may stop polling for ever between two calls of serve(), and the origin must finish
 * all the same. Each MUTATE_ macro breaks one rule, and must give an error. */

#define BATCHES 4
#define ORIGIN 1
#define TARGET 2
#define THIRD 3

/* The slot. `head` and `tail` stand for the first and last bytes written of a request. */
byte request_sequence, request_head, request_tail;
bool request_updates;
byte answer_sequence, answer_reply;
byte claimed;

byte accumulate_lock;

/* What has happened to the window. */
byte applied, applying, updating;

inline try_mutex(who, got) {
    atomic {
        got = accumulate_lock == 0;
        accumulate_lock = (got -> who : accumulate_lock)
    }
}

inline release_mutex(who) {
    atomic { assert(accumulate_lock == who); accumulate_lock = 0 }
}

inline claim(number, got) {
#ifdef MUTATE_CLAIM_IS_NOT_ATOMIC
    got = claimed == number - 1;
    claimed = (got -> number : claimed)
#else
    atomic {
        got = claimed == number - 1;
        claimed = (got -> number : claimed)
    }
#endif
}

/* osc_rdma_parcel_apply */
inline apply(who, number, locked) {
    atomic {
        assert(applying == 0 && number == applied + 1);
        applying = number;
        updating = updating + locked;
        assert(updating <= 1)
    }
    atomic { applied = applying; applying = 0; updating = updating - locked }
    if
    :: locked -> release_mutex(who)
    :: else
    fi
}

#define IS_ANSWERED (answer_sequence == sequence)

mtype = { POSTED, CLAIMED, TAKEN_BACK, FINISHED };

active proctype origin() {
    byte batch, sequence;
    bool updates, won;
    mtype state;
    do
    :: batch == BATCHES -> break
    :: batch < BATCHES ->
       atomic {
           batch++;
           if
           :: updates = true
           :: updates = false
           fi
       }

       /* post(). What by_copy() does for an idle mailbox is the same as a batch taken back. */
       if
#ifdef MUTATE_POST_BEFORE_ANSWER
       :: true ->
#else
       :: IS_ANSWERED ->
#endif
#ifdef MUTATE_SEQUENCE_WRITTEN_FIRST
          atomic { sequence++; request_sequence = sequence }
#endif
          request_head = batch;
          request_updates = updates;
          request_tail = batch;
#ifndef MUTATE_SEQUENCE_WRITTEN_FIRST
          atomic { sequence++; request_sequence = sequence }
#endif
          state = POSTED
       :: else -> state = TAKEN_BACK
       fi;

       /* follow_up(). Patience may run out at any time. */
       do
#ifdef MUTATE_ANSWER_FINISHES_TAKEN_BATCH
       :: IS_ANSWERED ->
#else
       :: state != TAKEN_BACK && IS_ANSWERED ->
#endif
          assert(answer_reply == batch);
          break
#ifndef MUTATE_NO_TAKE_BACK
       :: state == POSTED ->
          claim(sequence, won);
          state = (won -> TAKEN_BACK : CLAIMED)
#endif
       :: atomic {
              state == TAKEN_BACK && (!updates || accumulate_lock == 0) ->
              accumulate_lock = (updates -> ORIGIN : accumulate_lock)
          }
          apply(ORIGIN, batch, updates);
          break
       od;
       atomic { assert(applied == batch && applying == 0); state = FINISHED; won = false }
    od
}

/* serve(), called any number of times. */
active proctype target() {
    byte sequence, batch;
    bool locked, won;
    do
    :: break
    :: atomic { request_sequence != answer_sequence -> sequence = request_sequence }
       if
       :: claimed == sequence -> answer_sequence = sequence
       :: else ->
          locked = request_updates;
          if
          :: skip /* the window is not ready */
          :: if
             :: locked -> try_mutex(TARGET, won)
             :: else -> won = true
             fi;
             if
             :: won ->
                claim(sequence, won);
                if
                :: won ->
                   batch = request_head;
                   assert(request_tail == batch && request_updates == locked);
                   apply(TARGET, batch, locked);
                   answer_reply = batch;
                   answer_sequence = sequence
#ifndef MUTATE_LOST_CLAIM_KEEPS_LOCK
                :: !won && request_updates -> release_mutex(TARGET)
#endif
                :: else
                fi
             :: else
             fi
          fi
       fi;
       atomic { sequence = 0; batch = 0; locked = false; won = false }
    od
}

/* Another origin, or the target's own accumulate. */
active proctype third_party() {
    do
    :: break
    :: atomic { accumulate_lock == 0 -> accumulate_lock = THIRD; updating++; assert(updating == 1) }
       atomic { updating--; release_mutex(THIRD) }
    od
}
