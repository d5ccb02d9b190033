/* SPDX-License-Identifier: BSD-3-Clause */
/* One slot of transport/copy/{mailbox.h,inbox.c,outbox.c}, with one step for each access to shared
 * memory, which is taken to be sequentially consistent.
 *
 * Unless a batch needs it, the target may stop polling for ever, and the origin must finish all the
 * same. Between two batches the slot may pass to another origin. */

#define BATCHES 3
#define ORIGIN 1
#define TARGET 2
#define THIRD 3

/* The slot. `head` and `tail` stand for the first and last bytes written of a request. */
byte request_sequence, request_head, request_tail;
bool request_updates;
byte answer_sequence, answer_reply;
byte claimed;
bool listening;

/* The slot's bit among the doorbells, and that word's bit in `rung`. */
bool doorbell, rung;

/* Whether the target polls for good, as it must if the kernel refuses to copy. */
bool target_stays;

byte accumulate_lock;

/* What has happened to the window. */
byte applied, applying, updating;

inline unlock_if(locked, who) {
    atomic {
        assert(!locked || accumulate_lock == who);
        accumulate_lock = (locked -> 0 : accumulate_lock)
    }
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

/* osc_rdma_apply() */
inline apply(number, locked) {
    atomic {
        assert(applying == 0 && number == applied + 1);
        applying = number;
        updating = updating + locked;
        assert(updating <= 1)
    }
    atomic { applied = applying; applying = 0; updating = updating - locked }
}

#define IS_ANSWERED (answer_sequence == sequence)
#define MUST_RING (!has_rung && !listening)

inline ring() {
#ifdef MUTATE_RUNG_BEFORE_DOORBELL
    rung = true;
    atomic { doorbell = true; has_rung = true }
#else
    doorbell = true;
    atomic { rung = true; has_rung = true }
#endif
}

mtype = { UNPOSTED, POSTED, CLAIMED, TAKEN_BACK };

active proctype origin() {
    byte batch, sequence;
    bool updates, needs_target, has_rung, won;
    mtype state;
    if
    :: target_stays = true
    :: skip
    fi;
    run target();
    do
    :: batch == BATCHES -> break
    :: batch < BATCHES ->
       atomic {
           batch++;
           state = UNPOSTED;
           if
           :: updates = true
           :: updates = false
           fi;
           if
           :: needs_target = target_stays
           :: needs_target = false
           fi;
           if
           :: skip
           :: /* forget(), and another's take_slot() */
#ifdef MUTATE_NEW_USER_STARTS_AFRESH
              sequence = 0;
#else
              sequence = request_sequence;
#endif
              has_rung = false
           fi
       }

       /* try_posting() and follow_up(). Patience may run out at any time. */
       do
       :: state == UNPOSTED && IS_ANSWERED ->
#ifdef MUTATE_SEQUENCE_WRITTEN_FIRST
          atomic { sequence++; request_sequence = sequence }
#endif
          request_head = batch;
          request_updates = updates;
          request_tail = batch;
#ifndef MUTATE_SEQUENCE_WRITTEN_FIRST
          atomic { sequence++; request_sequence = sequence }
#endif
          atomic { state = (needs_target -> CLAIMED : POSTED); has_rung = false }
          if
          :: MUST_RING -> ring()
          :: else
          fi
       :: state == UNPOSTED && !IS_ANSWERED && !needs_target -> state = TAKEN_BACK
#ifndef MUTATE_RINGS_ONLY_AS_IT_POSTS
       :: state != TAKEN_BACK && !IS_ANSWERED && MUST_RING -> ring()
#endif
#ifdef MUTATE_ANSWER_FINISHES_TAKEN_BATCH
       :: state != UNPOSTED && IS_ANSWERED ->
#else
       :: (state == POSTED || state == CLAIMED) && IS_ANSWERED ->
#endif
          assert(answer_reply == batch);
          break
#ifndef MUTATE_NO_TAKE_BACK
       :: state == POSTED ->
          claim(sequence, won);
          atomic { state = (won -> TAKEN_BACK : CLAIMED); won = false }
#endif
       :: atomic {
              state == TAKEN_BACK && (!updates || accumulate_lock == 0) ->
              accumulate_lock = (updates -> ORIGIN : accumulate_lock)
          }
          if
          :: apply(batch, updates);
             unlock_if(updates, ORIGIN);
             break
          :: target_stays -> /* leave_to_target() */
             unlock_if(updates, ORIGIN);
             atomic { needs_target = true; state = UNPOSTED }
          fi
       od;
       assert(applied == batch && applying == 0)
    od
}

/* serve(). It may find the window not ready, or its accumulate lock held. */
inline serve() {
    sequence = request_sequence;
    if
    :: sequence == answer_sequence
    :: sequence != answer_sequence && claimed == sequence -> answer_sequence = sequence
    :: sequence != answer_sequence && claimed != sequence ->
       locked = request_updates;
       if
       :: skip
       :: atomic {
              !locked || accumulate_lock == 0 ->
              accumulate_lock = (locked -> TARGET : accumulate_lock)
          }
          claim(sequence, won);
          if
          :: won ->
             batch = request_head;
             assert(request_tail == batch && request_updates == locked);
             apply(batch, locked);
             answer_reply = batch
          :: else
          fi;
#ifdef MUTATE_LOST_CLAIM_KEEPS_LOCK
          locked = locked && won;
#endif
          unlock_if(locked, TARGET);
          answer_sequence = sequence
       fi
    fi;
    atomic { sequence = 0; batch = 0; locked = false; won = false }
}

/* osc_rdma_inbox_serve(), called any number of times. It polls the slot while `listening`. */
proctype target() {
    byte sequence, batch, swept_at;
    bool locked, won;
end:
    do
    :: !target_stays -> break
    :: atomic { rung -> rung = false }
       atomic { won = doorbell; doorbell = false }
       atomic { listening = listening || won; won = false }
    :: listening && request_sequence != answer_sequence -> serve()
    :: listening -> /* drop_quiet_slots() */
#ifdef MUTATE_UNANSWERED_SLOT_IS_DROPPED
       won = true;
#else
       won = request_sequence == swept_at;
#endif
       atomic { listening = !won; won = false; swept_at = answer_sequence }
    od
}

/* Another origin, or the target's own accumulate. */
active proctype third_party() {
    do
    :: break
    :: atomic { accumulate_lock == 0 -> accumulate_lock = THIRD; updating++; assert(updating == 1) }
       atomic { updating--; accumulate_lock = 0 }
    od
}
