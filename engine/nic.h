/* SPDX-License-Identifier: BSD-3-Clause */
/* The engine's state, for a device, a window and a peer; and its single transfers.
 *
 * One thread lock for each device guards it all. A driver's callback only queues the transfer that
 * has ended, and whoever next holds the lock does the rest. Unless it says otherwise, a function
 * here needs the lock, and one that waits lets go of it meanwhile. */
#ifndef OSC_RDMA_ENGINE_NIC_H
#define OSC_RDMA_ENGINE_NIC_H

#include "common/wait.h"
#include "net/device.h"
#include "opal/class/opal_free_list.h"
#include "protocol/lease.h"

enum {
    OSC_RDMA_SMALL_STAGE = 512,
    OSC_RDMA_CHEAP_GAP = 2048, /* reading this much more costs less than another operation */
    OSC_RDMA_GUESSES = 1024,
};

typedef struct osc_rdma_nic osc_rdma_nic_t;
typedef struct osc_rdma_nic_iface osc_rdma_nic_iface_t;
typedef struct osc_rdma_nic_endpoint osc_rdma_nic_endpoint_t;
typedef struct osc_rdma_transfer osc_rdma_transfer_t;
typedef struct osc_rdma_nic_batch osc_rdma_nic_batch_t;

/* A registered buffer. */
typedef struct {
    opal_list_item_t item; /* while it is free, or is a span that has arrived */
    char *bytes;
    bool large;
    int users;
    size_t span;
} osc_rdma_stage_t;

struct osc_rdma_transfer {
    opal_free_list_item_t item; /* while it is free, has ended, or awaits a flush */
    opal_list_item_t in_flight; /* if it has a ticket */
    osc_rdma_work_t work;
    osc_rdma_nic_t *nic;
    osc_rdma_nic_endpoint_t *endpoint;
    uint64_t ticket;   /* zero unless a flush waits for it by itself */
    bool uses_buffer;  /* of the program's */
    bool must_arrive;  /* before its completion is released */
    uint64_t sequence; /* of such a put among those that have ended */
    osc_rdma_completion_t *completion;
    osc_rdma_stage_t *stage;               /* of which it is a user, or NULL */
    osc_rdma_registration_t *registration; /* for this one alone, or NULL */
    bool owns_key;

    /* What follows its end, if anything. */
    void (*then)(osc_rdma_transfer_t *transfer);
    osc_rdma_nic_batch_t *batch;
    size_t index;
    osc_rdma_run_t fetched;
    osc_rdma_cursor_t destination;

    _Alignas(uint64_t) unsigned char packed_key[OSC_RDMA_LARGEST_KEY];
};

/* A put that is still growing. */
typedef struct {
    osc_rdma_transfer_t *transfer; /* or NULL */
    size_t room;
} osc_rdma_open_put_t;

struct osc_rdma_nic {
    osc_rdma_nic_t *next;
    osc_rdma_device_t *device;
    osc_rdma_thread_lock_t lock;
    bool has_work;  /* for progress, besides what has ended */
    bool abandoned; /* at teardown: its windows are gone */

    char *pool;
    osc_rdma_registration_t *pool_registration;
    osc_rdma_stage_t *stages;
    opal_list_t free_stages[2]; /* by `large` */
    size_t large_stage;         /* what one is sure to hold, however it is aligned */
    opal_free_list_t transfers;
    opal_lifo_t ended;

    /* Where a put that has ended may not have arrived. */
    uint64_t puts_ended, puts_arrived;
    bool flushing;
    osc_rdma_transfer_t flush;
    opal_list_t arriving;

    osc_rdma_open_put_t open_put;
    opal_free_list_t batches;
    opal_list_t open_batches, running_batches; /* oldest first */
    uint64_t batches_started;
    unsigned idle_turns, busy_turns;
    bool found_lock_held; /* since the last turn of progress */
    uint64_t
        guesses[OSC_RDMA_GUESSES]; /* the values last seen in words, by a hash of their place */
};

struct osc_rdma_nic_iface {
    osc_rdma_iface_t super;
    osc_rdma_nic_t *nic;
    osc_rdma_registration_t *data_registration, *control_registration;

    opal_list_t in_flight; /* oldest first */
    uint64_t tickets;
    size_t using_buffers;
    uint64_t last_put;

    size_t batches;
    bool accumulated_since_flush;
    osc_rdma_lease_t lease;
    bool wants_bulk_mode;
    osc_rdma_mode_t last_mode; /* that a word met */
    uint64_t words_in_a_row;   /* in that mode, with no bulk of ours between */
    unsigned failed_switches;
};

struct osc_rdma_nic_endpoint {
    osc_rdma_endpoint_t super;
    osc_rdma_nic_iface_t *iface;
    void *connection;
    uint64_t base, control;
    void *data_key, *control_key;

    size_t in_flight, using_buffers;
    uint64_t last_put;                        /* its sequence */
    uint64_t put_end;                         /* where the last small put ended */
    osc_rdma_nic_batch_t *gets, *accumulates; /* the open ones, or NULL */
    uint32_t next_ticket;                     /* of the accumulate lock, if nobody comes between */
    bool had_it_alone;                        /* nobody came before our last turn */
};

OSC_RDMA_INLINE osc_rdma_nic_endpoint_t *osc_rdma_nic_endpoint(osc_rdma_endpoint_t *endpoint)
{
    return (osc_rdma_nic_endpoint_t *) endpoint;
}

/* nic.c, without the lock. NULL if its buffers cannot be had. */
osc_rdma_nic_t *osc_rdma_nic_of(osc_rdma_device_t *device);

/* An iface's `poll`, likewise. */
void osc_rdma_nic_poll(osc_rdma_iface_t *iface);

/* Finishes what has ended, and takes the steps that this allows. Never waits. */
int osc_rdma_nic_advance(osc_rdma_nic_t *nic);

/* One step of a wait. */
void osc_rdma_nic_wait(osc_rdma_nic_t *nic, osc_rdma_wait_t *wait);

/* transfer.c. These two return NULL if there is none just now. */
osc_rdma_stage_t *osc_rdma_stage_try(osc_rdma_nic_t *nic, size_t bytes);
osc_rdma_transfer_t *osc_rdma_transfer_try(osc_rdma_nic_endpoint_t *endpoint,
                                           osc_rdma_work_kind_t kind);
void osc_rdma_stage_release(osc_rdma_nic_t *nic, osc_rdma_stage_t *stage);

/* The same with a stage of its own for `bytes`, unless they are none. The second waits. */
osc_rdma_transfer_t *osc_rdma_transfer_try_staged(osc_rdma_nic_endpoint_t *endpoint,
                                                  osc_rdma_work_kind_t kind, size_t bytes);
osc_rdma_transfer_t *osc_rdma_transfer_begin(osc_rdma_nic_endpoint_t *endpoint,
                                             osc_rdma_work_kind_t kind, size_t bytes);

/* Makes it a user of the stage, with its local side at that offset. */
void osc_rdma_transfer_use_stage(osc_rdma_transfer_t *transfer, osc_rdma_stage_t *stage,
                                 size_t offset);

/* Aims it at an address in the window. Returns how many bytes from there its key covers: none if
 * they have been detached. */
size_t osc_rdma_transfer_aim(osc_rdma_transfer_t *transfer, uint64_t address);
void osc_rdma_transfer_aim_at_control(osc_rdma_transfer_t *transfer, size_t word);
void osc_rdma_transfer_use_key(osc_rdma_transfer_t *transfer, const void *packed);

/* Has flushes wait for it, and holds the completion, which may be NULL, until it is over. */
void osc_rdma_transfer_track(osc_rdma_transfer_t *transfer, bool uses_buffer,
                             osc_rdma_completion_t *completion);

/* Says that `bytes` at that offset of its local side are to go to one block. */
void osc_rdma_transfer_deliver_to(osc_rdma_transfer_t *transfer, void *destination, size_t offset,
                                  size_t bytes);

/* The same for a run in its stage, and the next bytes of a cursor, which moves on. */
void osc_rdma_transfer_deliver_run(osc_rdma_transfer_t *transfer, osc_rdma_run_t run,
                                   osc_rdma_cursor_t *destination);

/* Answers as the driver's `post` does. Unless that succeeds the transfer is still the caller's. */
int osc_rdma_transfer_try_post(osc_rdma_transfer_t *transfer);
void osc_rdma_transfer_post(osc_rdma_transfer_t *transfer);

/* For one that was never posted. */
void osc_rdma_transfer_cancel(osc_rdma_transfer_t *transfer);

int osc_rdma_transfers_finish(osc_rdma_nic_t *nic);

/* Whether the put of that sequence has arrived. If not, it sees to it. Never waits for a peer's
 * CPU. */
bool osc_rdma_put_has_arrived(osc_rdma_nic_t *nic, uint64_t sequence);

/* move.c. Endpoint operations, which take the lock themselves. */
int osc_rdma_nic_put(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access);
int osc_rdma_nic_get(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access);

/* Posts the growing put, if there is one. The first never waits, and says whether none is left. */
bool osc_rdma_open_put_try_post(osc_rdma_nic_t *nic);
void osc_rdma_open_put_post(osc_rdma_nic_t *nic);

/* For leniency: what the endpoint holds back on the walk's bytes goes before work of that kind. */
void osc_rdma_nic_keep_order(osc_rdma_nic_endpoint_t *endpoint, const osc_rdma_walk_t *walk,
                             osc_rdma_work_kind_t kind);

/* accumulate.c. This too takes the lock itself. */
int osc_rdma_nic_accumulate(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access);

/* Gets the window into the mode that a batch is waiting for. Waits. */
void osc_rdma_nic_await_bulk_mode(osc_rdma_nic_iface_t *iface);

/* control.c. So do these. */
void osc_rdma_nic_control(osc_rdma_endpoint_t *super, const osc_rdma_control_op_t *op);
int osc_rdma_nic_sync_regions(osc_rdma_endpoint_t *super);

#endif
