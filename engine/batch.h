/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on one peer that are carried out together, as the steps of one state machine.
 *
 * No step waits, so the batches of different targets, words and threads overlap. Whoever starts one
 * that takes a lock or a lease stays until it is over, so no rank leaves MPI with either. */
#ifndef OSC_RDMA_ENGINE_BATCH_H
#define OSC_RDMA_ENGINE_BATCH_H

#include "engine/nic.h"
#include "protocol/pieces.h"

/* In the first mode, atomics on words need no lock. In the second, get-modify-put is allowed. */
#define OSC_RDMA_WORD_MODE OSC_RDMA_FIRST_MODE
#define OSC_RDMA_BULK_MODE OSC_RDMA_SECOND_MODE

enum { OSC_RDMA_BATCH_STORE = 256 << 10 };

typedef enum {
    OSC_RDMA_GETS,
    OSC_RDMA_WORDS, /* accumulates by atomics, each piece one aligned word */
    OSC_RDMA_BULK,  /* accumulates by get, modify and put */
} osc_rdma_batch_kind_t;

/* What all the pieces of a batch have in common. */
typedef struct {
    uint8_t kind;
    uint8_t word_size; /* of OSC_RDMA_WORDS */
    bool unopposed;    /* nothing can conflict with it, so it needs neither lock nor lease */
} osc_rdma_batch_class_t;

typedef enum {
    OSC_RDMA_STEP_ADMIT,
    OSC_RDMA_STEP_DRAW, /* a ticket for the accumulate lock */
    OSC_RDMA_STEP_AWAIT_TICKET,
    OSC_RDMA_STEP_AWAIT_TURN,
    OSC_RDMA_STEP_TRANSFER, /* read the spans, and modify and write them */
    OSC_RDMA_STEP_ATOMICS,
    OSC_RDMA_STEP_ARRIVE,
    OSC_RDMA_STEP_RELEASE,
    OSC_RDMA_STEP_FINISH,
} osc_rdma_step_t;

/* For the first piece of each word, in the order of address. */
typedef struct {
    uint64_t value; /* a guess at it */
    uint16_t end;   /* of its pieces */
    uint8_t method;
    bool observed; /* the value was truly there during this batch */
    bool needs_atomic;
    bool unreadable; /* by a get */
} osc_rdma_word_t;

struct osc_rdma_nic_batch {
    opal_free_list_item_t item;
    osc_rdma_nic_endpoint_t *endpoint;
    osc_rdma_batch_class_t class;
    bool meets_atomics; /* bulk on elements that others may update without the lock */
    bool fetches;
    int64_t calls;
    uint64_t low, high; /* bound its addresses */
    osc_rdma_completion_t *completion;
    uint64_t serial; /* from when it starts */

    osc_rdma_step_t step;
    bool leased, locked;
    size_t pending; /* transfers, but for the one on the lock */
    bool lock_pending;
    uint64_t lock_word;
    uint32_t ticket;
    size_t planned; /* the pieces up to here have had spans */

    size_t next_span;
    osc_rdma_stage_t *reading, *writing;
    osc_rdma_extent_t to_read, to_write;
    osc_rdma_write_back_t write_back;
    opal_list_t arrived; /* stages */
    uint64_t last_put;

    size_t next_word;
    bool goes_again;

    osc_rdma_store_t store;
    osc_rdma_pieces_t pieces;
    osc_rdma_word_t words[OSC_RDMA_MOST_PIECES];
    _Alignas(OSC_RDMA_CACHE_LINE) char operands[OSC_RDMA_BATCH_STORE];
};

/* batch.c. Adds all of a walk to the endpoint's open batch of that class, starting those that fill
 * up. With `copies`, the operands need not outlast the call. Waits. */
void osc_rdma_batch_add(osc_rdma_nic_endpoint_t *endpoint, osc_rdma_batch_class_t class,
                        osc_rdma_walk_t *walk, const osc_rdma_access_t *access, bool copies);

/* Starts the endpoint's open gets, and does not wait for them. */
void osc_rdma_batch_start_gets(osc_rdma_nic_endpoint_t *endpoint);

/* Carries out its open accumulates. Waits. */
void osc_rdma_batch_run_accumulates(osc_rdma_nic_endpoint_t *endpoint);

/* For leniency: what the endpoint holds back on those bytes goes before what comes next. Waits. */
void osc_rdma_batches_make_way(osc_rdma_nic_endpoint_t *endpoint, osc_rdma_extent_t bytes,
                               bool gets, bool accumulates);

/* Completes the batches so far of one endpoint or, if that is NULL, of the whole iface. Waits. */
void osc_rdma_batches_flush(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint,
                            osc_rdma_scope_t scope);

/* For progress: starts those that can do without waiting for a mode, and gives the last serial. */
uint64_t osc_rdma_batches_start_idle(osc_rdma_nic_t *nic);
bool osc_rdma_batches_are_running(osc_rdma_nic_t *nic, uint64_t last);

/* Takes every step that can be taken, and returns how many. */
int osc_rdma_batches_step(osc_rdma_nic_t *nic);

/* steps.c. False if it must wait. After its last step, the batch's `endpoint` is NULL. */
bool osc_rdma_batch_step(osc_rdma_nic_batch_t *batch);

/* spans.c. The first posts what reads it can. The second also carries out and writes back what has
 * arrived, and says whether all is done. The third forgets what has been read, once it can. */
void osc_rdma_spans_read(osc_rdma_nic_batch_t *batch);
bool osc_rdma_spans_transfer(osc_rdma_nic_batch_t *batch);
bool osc_rdma_spans_discard(osc_rdma_nic_batch_t *batch);

/* words.c. A batch of words reads the start of a span, and only for what that saves. */
void osc_rdma_words_begin(osc_rdma_nic_batch_t *batch);
size_t osc_rdma_words_bytes_to_read(const osc_rdma_nic_batch_t *batch, const osc_rdma_span_t *span);
void osc_rdma_words_observe(osc_rdma_nic_batch_t *batch, const osc_rdma_span_t *span,
                            const char *copy);

/* Posts what atomics it can, and says whether all are done. */
bool osc_rdma_words_update(osc_rdma_nic_batch_t *batch);

bool osc_rdma_nic_has_atomic(const osc_rdma_nic_t *nic, osc_rdma_reduction_t reduction);

#endif
