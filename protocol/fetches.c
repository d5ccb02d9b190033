/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/fetches.h"

enum { FIRST_CAPACITY = 8, IDLE_CAPACITY = 128 };

bool osc_rdma_fetches_init(osc_rdma_fetches_t *fetches)
{
    *fetches = (osc_rdma_fetches_t){.ring = malloc(FIRST_CAPACITY * sizeof(osc_rdma_fetch_t)),
                                    .capacity = FIRST_CAPACITY};
    return NULL != fetches->ring;
}

void osc_rdma_fetches_free(osc_rdma_fetches_t *fetches)
{
    free(fetches->ring);
}

static bool resize(osc_rdma_fetches_t *fetches, size_t capacity)
{
    osc_rdma_fetch_t *ring = malloc(capacity * sizeof *ring);
    if (NULL == ring) {
        return false;
    }
    for (size_t i = fetches->head; i != fetches->tail; i++) {
        ring[i & (capacity - 1)] = fetches->ring[i & (fetches->capacity - 1)];
    }
    free(fetches->ring);
    fetches->ring = ring;
    fetches->capacity = capacity;
    return true;
}

bool osc_rdma_fetches_grow(osc_rdma_fetches_t *fetches)
{
    return resize(fetches, 2 * fetches->capacity);
}

void osc_rdma_fetches_trim(osc_rdma_fetches_t *fetches)
{
    if (fetches->capacity > IDLE_CAPACITY && fetches->head == fetches->tail) {
        (void) resize(fetches, IDLE_CAPACITY);
    }
}

osc_rdma_sink_t *osc_rdma_sink_new(const osc_rdma_access_t *access)
{
    osc_rdma_sink_t *sink = malloc(sizeof *sink);
    if (NULL != sink) {
        sink->completion = access->completion;
        sink->remaining = access->bytes;
        osc_rdma_cursor_over(&sink->cursor, &access->result, 0, access->bytes);
        osc_rdma_completion_hold(sink->completion);
        if (NULL != sink->cursor.type) {
            OMPI_DATATYPE_RETAIN(sink->cursor.type);
        }
    }
    return sink;
}

static void pour(osc_rdma_sink_t *sink, const char *data, size_t bytes)
{
    if (NULL != data) {
        osc_rdma_unpack(&sink->cursor, data, bytes);
    } else {
        osc_rdma_cursor_skip(&sink->cursor, bytes);
    }
    sink->remaining -= bytes;
    if (0 == sink->remaining) {
        if (NULL != sink->cursor.type) {
            OMPI_DATATYPE_RELEASE(sink->cursor.type);
        }
        osc_rdma_completion_release(sink->completion);
        free(sink);
    }
}

void osc_rdma_fetches_deliver(osc_rdma_fetches_t *fetches, const char *data, size_t bytes)
{
    assert(bytes <= fetches->requested - fetches->received);
    for (size_t done = 0; done < bytes;) {
        osc_rdma_fetch_t *fetch = &fetches->ring[fetches->head & (fetches->capacity - 1)];
        const size_t piece = osc_rdma_min(fetch->bytes, bytes - done);
        if (NULL != fetch->sink) {
            pour(fetch->sink, NULL != data ? data + done : NULL, piece);
        } else {
            if (NULL != data) {
                osc_rdma_move(fetch->address, data + done, piece);
            }
            fetch->address += piece;
        }
        fetch->bytes -= piece;
        if (0 == fetch->bytes) {
            fetches->head++;
            osc_rdma_completion_release(fetch->completion);
        }
        done += piece;
    }
    fetches->received += bytes;
}
