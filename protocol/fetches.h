/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the bytes that an origin has asked for are to go, in the order in which they will come. */
#ifndef OSC_RDMA_PROTOCOL_FETCHES_H
#define OSC_RDMA_PROTOCOL_FETCHES_H

#include "common/access.h"

/* The result of an operation that is not one block, or not one record. */
typedef struct {
    osc_rdma_completion_t *completion;
    size_t remaining;
    osc_rdma_cursor_t cursor;
} osc_rdma_sink_t;

typedef struct {
    char *address; /* if there is no sink */
    osc_rdma_sink_t *sink;
    osc_rdma_completion_t *completion; /* held until these bytes have come, or NULL */
    size_t bytes;
} osc_rdma_fetch_t;

typedef struct {
    osc_rdma_fetch_t *ring;
    size_t capacity; /* a power of two */
    size_t head, tail;
    uint64_t requested, received; /* bytes, ever */
} osc_rdma_fetches_t;

bool osc_rdma_fetches_init(osc_rdma_fetches_t *fetches);
void osc_rdma_fetches_free(osc_rdma_fetches_t *fetches);

/* Holds the access's datatype and completion until all its bytes have come. */
osc_rdma_sink_t *osc_rdma_sink_new(const osc_rdma_access_t *access);

OSC_RDMA_INLINE bool osc_rdma_fetches_full(const osc_rdma_fetches_t *fetches)
{
    return fetches->tail - fetches->head == fetches->capacity;
}

/* If this fails, replies will make room. */
bool osc_rdma_fetches_grow(osc_rdma_fetches_t *fetches);

/* Gives back what a burst has made it take, if nothing is outstanding. */
void osc_rdma_fetches_trim(osc_rdma_fetches_t *fetches);

OSC_RDMA_INLINE void osc_rdma_fetches_push(osc_rdma_fetches_t *fetches, osc_rdma_fetch_t fetch)
{
    osc_rdma_fetch_t *last = &fetches->ring[(fetches->tail - 1) & (fetches->capacity - 1)];
    assert(!osc_rdma_fetches_full(fetches));
    fetches->requested += fetch.bytes;
    if (fetches->tail != fetches->head && last->sink == fetch.sink && NULL == last->completion
        && NULL == fetch.completion
        && (NULL != fetch.sink || last->address + last->bytes == fetch.address)) {
        last->bytes += fetch.bytes;
    } else {
        osc_rdma_completion_hold(fetch.completion);
        fetches->ring[fetches->tail++ & (fetches->capacity - 1)] = fetch;
    }
}

/* Takes the next bytes of the stream, at most those outstanding. With NULL it writes nothing. */
void osc_rdma_fetches_deliver(osc_rdma_fetches_t *fetches, const char *data, size_t bytes);

#endif
