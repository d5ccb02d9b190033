/* SPDX-License-Identifier: BSD-3-Clause */
/* All that passes between two ranks of a window by message.
 *
 * Each direction has two streams of numbered fragments, put back in order on arrival: requests,
 * which hold records, and replies. They are apart so that a request parked behind a lock never
 * holds up the replies to the other side's own requests. */
#ifndef OSC_RDMA_PATH_MESSAGE_LINK_H
#define OSC_RDMA_PATH_MESSAGE_LINK_H

#include "path/lock.h"
#include "path/message/encode.h"
#include "path/message/message.h"

#include <pthread.h>

typedef enum {
    OSC_RDMA_IS_REPLY = 1 << 0,
    OSC_RDMA_WANTS_REPLY = 1 << 1,
    OSC_RDMA_WAS_REFUSED = 1 << 2, /* `amount` is the bytes that will not come */
    OSC_RDMA_IS_BLOCKED = 1 << 3,  /* `amount` is the lock word in the way */
} osc_rdma_fragment_flag_t;

typedef struct {
    uint32_t window; /* the receiver's id for it */
    uint32_t source;
    uint64_t sequence;     /* from 1 */
    uint64_t acknowledged; /* in a reply: requests up to this one are applied and answered */
    uint64_t amount;
    uint32_t bytes; /* that follow */
    uint32_t flags;
} osc_rdma_fragment_t;

enum { OSC_RDMA_LARGEST_FRAGMENT = 128 * 1024 };

/* A fragment that came early, or could not be finished. */
typedef struct osc_rdma_kept {
    struct osc_rdma_kept *next;
    size_t done;
    osc_rdma_fragment_t header;
    char payload[];
} osc_rdma_kept_t;

typedef struct {
    uint64_t finished;
    osc_rdma_kept_t *kept; /* in order */
} osc_rdma_stream_t;

/* A link's place in one list. */
typedef struct {
    opal_list_item_t item;
    opal_list_t *list; /* NULL while it is in none */
    struct osc_rdma_link *link;
} osc_rdma_hook_t;

typedef struct osc_rdma_link {
    osc_rdma_batch_t batch;
    char *staging;             /* the open fragment, or NULL */
    uint64_t requested_before; /* fetches.requested when it was opened */
    uint64_t sent, asked, acknowledged;
    uint64_t must_finish; /* the last request that a flush waits for */
    uint64_t flush_goal, fetch_goal;
    uint64_t lock_request; /* the request with the lock, while that is pending */
    size_t blocks_before_lock;
    uint64_t blocking_word;
    pthread_t locker;
    osc_rdma_stream_t replies;

    osc_rdma_stream_t requests;
    uint64_t replies_sent;
    osc_rdma_attempt_t attempt; /* on our lock, for the peer */
    osc_rdma_courtesy_t courtesy;

    osc_rdma_peer_t *peer;
    mca_btl_base_module_t *btl;
    struct mca_btl_base_endpoint_t *endpoint;
    size_t capacity; /* of a fragment, after its header */
    bool lacks_descriptors;
    bool sends_in_place;
    int64_t on_loan;    /* fragments that the BTL has yet to read from our window */
    int64_t in_transit; /* fragments that still need our progress to leave */
    osc_rdma_hook_t open, busy, locking, parked;
} osc_rdma_link_t;

/* Held for all that follows. A callback that finds it held leaves its fragment for later. */
extern osc_rdma_guard_t osc_rdma_message_guard;

/* Links with an open fragment, oldest first. */
extern opal_list_t osc_rdma_open_links;

/* Grows with every fragment received. */
extern uint64_t osc_rdma_message_activity;

extern const osc_rdma_path_t osc_rdma_message_path;

OSC_RDMA_INLINE void osc_rdma_hook_join(osc_rdma_hook_t *hook, opal_list_t *list)
{
    if (NULL == hook->list) {
        hook->list = list;
        opal_list_append(list, &hook->item);
    }
}

OSC_RDMA_INLINE void osc_rdma_hook_leave(osc_rdma_hook_t *hook)
{
    if (NULL != hook->list) {
        opal_list_remove_item(hook->list, &hook->item);
        hook->list = NULL;
    }
}

OSC_RDMA_INLINE osc_rdma_fragment_t osc_rdma_fragment_for(const osc_rdma_link_t *link)
{
    return (osc_rdma_fragment_t){.window = (uint32_t) link->peer->id,
                                 .source = (uint32_t) link->peer->domain->rank};
}

/* send.c. The payload follows the header in memory; it is copied, and leaves without waiting. */
void osc_rdma_link_send(osc_rdma_link_t *link, const osc_rdma_fragment_t *fragment);

/* To write a payload straight into a BTL's buffer. NULL if it has none to spare. */
mca_btl_base_descriptor_t *osc_rdma_link_borrow(osc_rdma_link_t *link, size_t bytes);
char *osc_rdma_borrowed_payload(const mca_btl_base_descriptor_t *descriptor);
void osc_rdma_link_send_borrowed(osc_rdma_link_t *link, mca_btl_base_descriptor_t *descriptor,
                                 const osc_rdma_fragment_t *header);

/* Sends a payload from where it lies, which must stay as it is while `on_loan`. False if the BTL
 * will not. */
bool osc_rdma_link_send_in_place(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                                 const void *payload);

bool osc_rdma_backlog_exists(void);
int osc_rdma_backlog_send(void);
void osc_rdma_backlog_forget(const osc_rdma_link_t *link);

/* outbox.c. Opens a fragment if none is open; false if there is no memory for one. */
bool osc_rdma_outbox_open(osc_rdma_link_t *link);

/* Sends the open fragment, if it holds anything. */
bool osc_rdma_outbox_ship(osc_rdma_link_t *link, bool wants_reply);
void osc_rdma_outbox_discard(osc_rdma_link_t *link);
bool osc_rdma_outbox_stream(osc_rdma_link_t *link, osc_rdma_encoder_t *encoder);
void osc_rdma_outbox_signal(osc_rdma_link_t *link, osc_rdma_record_t record);

/* Sends all that is queued, and makes sure of a reply to the last of it. */
void osc_rdma_outbox_ask(osc_rdma_link_t *link, uint64_t sequence);
bool osc_rdma_outbox_has_credit(const osc_rdma_link_t *link);
void osc_rdma_outbox_take_reply(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                                const char *payload);
void osc_rdma_outbox_finalize(void);

/* target.c. Goes on from `*done`; false if it must be called again, once a lock is free or a loan
 * is back. */
bool osc_rdma_target_serve(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                           const char *payload, size_t *done);

/* async.c, without the guard. */
void osc_rdma_async_start(void);
void osc_rdma_async_stop(void);

#endif
