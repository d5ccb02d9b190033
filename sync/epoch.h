/* SPDX-License-Identifier: BSD-3-Clause */
/* The epochs of a window, as one state machine. */
#ifndef OSC_RDMA_SYNC_EPOCH_H
#define OSC_RDMA_SYNC_EPOCH_H

#include "compat/base.h"

/* The states of the access epoch. Each is a bit, so that sets of them are too. */
enum {
    OSC_RDMA_IDLE = 1 << 0,
    OSC_RDMA_FENCED = 1 << 1, /* becomes a fence epoch with the first operation */
    OSC_RDMA_FENCE = 1 << 2,
    OSC_RDMA_START = 1 << 3,
    OSC_RDMA_LOCK = 1 << 4,
    OSC_RDMA_LOCKING_ALL = 1 << 5, /* MPI_Win_lock_all has yet to lock some ranks */
    OSC_RDMA_LOCKED_ALL = 1 << 6,

    OSC_RDMA_BETWEEN_EPOCHS = OSC_RDMA_IDLE | OSC_RDMA_FENCED,
    OSC_RDMA_LOCK_ALL = OSC_RDMA_LOCKING_ALL | OSC_RDMA_LOCKED_ALL,
    OSC_RDMA_PASSIVE = OSC_RDMA_LOCK | OSC_RDMA_LOCK_ALL,
    OSC_RDMA_ANY_STATE
    = OSC_RDMA_BETWEEN_EPOCHS | OSC_RDMA_FENCE | OSC_RDMA_START | OSC_RDMA_PASSIVE,

    /* Every rank may be accessed, with nothing more to do first. */
    OSC_RDMA_OPEN_TO_ALL = OSC_RDMA_FENCE | OSC_RDMA_LOCKED_ALL,
};

typedef struct {
    uint8_t access;
    bool exposed;
} osc_rdma_epochs_t;

typedef enum {
    OSC_RDMA_ON_FENCE,
    OSC_RDMA_ON_LAST_FENCE, /* with MPI_MODE_NOSUCCEED */
    OSC_RDMA_ON_FIRST_ACCESS,
    OSC_RDMA_ON_START,
    OSC_RDMA_ON_COMPLETE,
    OSC_RDMA_ON_POST,
    OSC_RDMA_ON_WAIT,
    OSC_RDMA_ON_LOCK,
    OSC_RDMA_ON_LAST_UNLOCK,
    OSC_RDMA_ON_LOCK_ALL,
    OSC_RDMA_ON_ALL_LOCKED,
    OSC_RDMA_ON_UNLOCK_ALL,
    OSC_RDMA_ON_LAPSE, /* leniency ends an active target epoch that the program has left open */
    OSC_RDMA_EPOCH_EVENTS
} osc_rdma_epoch_event_t;

typedef enum {
    OSC_RDMA_IGNORES_EXPOSURE,
    OSC_RDMA_NEEDS_NO_EXPOSURE,
    OSC_RDMA_BEGINS_EXPOSURE,
    OSC_RDMA_ENDS_EXPOSURE,
} osc_rdma_exposure_rule_t;

typedef struct {
    uint8_t from;  /* the states that allow the event */
    uint8_t moves; /* those of them that it leaves for `to`, if not all */
    uint8_t to;    /* 0 if it leaves none */
    uint8_t exposure;
} osc_rdma_epoch_rule_t;

OSC_RDMA_INLINE osc_rdma_epoch_rule_t osc_rdma_epoch_rule(osc_rdma_epoch_event_t event)
{
    static const osc_rdma_epoch_rule_t rules[OSC_RDMA_EPOCH_EVENTS] = {
        [OSC_RDMA_ON_FENCE] = {OSC_RDMA_BETWEEN_EPOCHS | OSC_RDMA_FENCE, .to = OSC_RDMA_FENCED,
                               .exposure = OSC_RDMA_NEEDS_NO_EXPOSURE},
        [OSC_RDMA_ON_LAST_FENCE] = {OSC_RDMA_BETWEEN_EPOCHS | OSC_RDMA_FENCE, .to = OSC_RDMA_IDLE,
                                    .exposure = OSC_RDMA_NEEDS_NO_EXPOSURE},
        [OSC_RDMA_ON_FIRST_ACCESS] = {OSC_RDMA_FENCED | OSC_RDMA_FENCE, .to = OSC_RDMA_FENCE},
        [OSC_RDMA_ON_START] = {OSC_RDMA_BETWEEN_EPOCHS, .to = OSC_RDMA_START},
        [OSC_RDMA_ON_COMPLETE] = {OSC_RDMA_START, .to = OSC_RDMA_IDLE},
        [OSC_RDMA_ON_POST] = {OSC_RDMA_ANY_STATE & ~OSC_RDMA_FENCE, .moves = OSC_RDMA_FENCED,
                              .to = OSC_RDMA_IDLE, .exposure = OSC_RDMA_BEGINS_EXPOSURE},
        [OSC_RDMA_ON_WAIT] = {OSC_RDMA_ANY_STATE, .exposure = OSC_RDMA_ENDS_EXPOSURE},
        [OSC_RDMA_ON_LOCK] = {OSC_RDMA_BETWEEN_EPOCHS | OSC_RDMA_LOCK, .to = OSC_RDMA_LOCK},
        [OSC_RDMA_ON_LAST_UNLOCK] = {OSC_RDMA_LOCK, .to = OSC_RDMA_IDLE},
        [OSC_RDMA_ON_LOCK_ALL] = {OSC_RDMA_BETWEEN_EPOCHS, .to = OSC_RDMA_LOCKING_ALL},
        [OSC_RDMA_ON_ALL_LOCKED] = {OSC_RDMA_LOCKING_ALL, .to = OSC_RDMA_LOCKED_ALL},
        [OSC_RDMA_ON_UNLOCK_ALL] = {OSC_RDMA_LOCK_ALL, .to = OSC_RDMA_IDLE},
        [OSC_RDMA_ON_LAPSE] = {OSC_RDMA_FENCE | OSC_RDMA_START, .to = OSC_RDMA_IDLE},
    };
    return rules[event];
}

OSC_RDMA_INLINE bool osc_rdma_epoch_is(const osc_rdma_epochs_t *epochs, unsigned states)
{
    return 0 != (OSC_RDMA_LOAD(&epochs->access) & states);
}

OSC_RDMA_INLINE bool osc_rdma_epoch_allows(const osc_rdma_epochs_t *epochs,
                                           osc_rdma_epoch_event_t event)
{
    const osc_rdma_epoch_rule_t rule = osc_rdma_epoch_rule(event);
    return osc_rdma_epoch_is(epochs, rule.from)
           && (OSC_RDMA_IGNORES_EXPOSURE == rule.exposure
               || (OSC_RDMA_ENDS_EXPOSURE == rule.exposure) == OSC_RDMA_PEEK(&epochs->exposed));
}

/* The only writer. The event is allowed, and no other thread is here. */
OSC_RDMA_INLINE void osc_rdma_epoch_move(osc_rdma_epochs_t *epochs, osc_rdma_epoch_event_t event)
{
    const osc_rdma_epoch_rule_t rule = osc_rdma_epoch_rule(event);
    assert(osc_rdma_epoch_allows(epochs, event));
    if (0 != rule.to && (0 == rule.moves || osc_rdma_epoch_is(epochs, rule.moves))) {
        OSC_RDMA_STORE(&epochs->access, rule.to);
    }
    if (rule.exposure >= OSC_RDMA_BEGINS_EXPOSURE) {
        OSC_RDMA_POKE(&epochs->exposed, OSC_RDMA_BEGINS_EXPOSURE == rule.exposure);
    }
}

#endif
