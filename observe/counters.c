/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's counters as MPI_T performance variables. Counting starts when a tool binds to one. */
#include "observe/observe.h"
#include "opal/mca/base/mca_base_pvar.h"

#include <stdio.h>

#define IN_WINDOW(member) offsetof(osc_rdma_window_t, member)

const char *const osc_rdma_kind_names[OSC_RDMA_KINDS] = {
    "put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap",
};

/* NULL if another component serves it. */
static osc_rdma_window_t *ours(const ompi_win_t *win)
{
    osc_rdma_window_t *window = NULL != win ? osc_rdma_window_of(win) : NULL;
    return NULL != window
                   && osc_rdma_context_exists(
                       (osc_rdma_context_t *) ((char *) window + IN_WINDOW(context)))
               ? window
               : NULL;
}

static int read_counter(const mca_base_pvar_t *pvar, void *value, void *win)
{
    const osc_rdma_window_t *window = ours(win);
    *(unsigned long *) value = NULL != window ? (unsigned long) OSC_RDMA_LOAD(
                                   (const int64_t *) ((const char *) window + (size_t) pvar->ctx))
                                              : 0;
    return OMPI_SUCCESS;
}

static int on_event(OSC_RDMA_UNUSED mca_base_pvar_t *pvar, mca_base_pvar_event_t event, void *win,
                    int *count)
{
    if (MCA_BASE_PVAR_HANDLE_BIND == event) {
        osc_rdma_window_t *window = ours(win);
        if (NULL != window) {
            osc_rdma_observe(window);
        }
        *count = 1;
    }
    return OMPI_SUCCESS;
}

static void add(const char *name, int variable_class, size_t offset, const char *help)
{
    (void) mca_base_component_pvar_register(
        &mca_osc_rdma_component.osc_version, name, help, OPAL_INFO_LVL_4, variable_class,
        MCA_BASE_VAR_TYPE_UNSIGNED_LONG, NULL, MCA_BASE_VAR_BIND_MPI_WIN,
        MCA_BASE_PVAR_FLAG_READONLY | MCA_BASE_PVAR_FLAG_CONTINUOUS, read_counter, NULL, on_event,
        (void *) offset);
}

void osc_rdma_counters_register(void)
{
    const int counter = MCA_BASE_PVAR_CLASS_COUNTER;
    add("put_retry_count", counter, IN_WINDOW(context.counters.put_retries),
        "Puts that the NIC refused for lack of resources");
    add("get_retry_count", counter, IN_WINDOW(context.counters.get_retries),
        "Gets that the NIC refused for lack of resources");
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        char name[64];
        (void) snprintf(name, sizeof name, "%s_count", osc_rdma_kind_names[kind]);
        add(name, counter, IN_WINDOW(counters.operations) + kind * sizeof(int64_t),
            "Calls of this kind, request forms included");
        (void) snprintf(name, sizeof name, "%s_bytes", osc_rdma_kind_names[kind]);
        add(name, MCA_BASE_PVAR_CLASS_AGGREGATE, IN_WINDOW(counters.bytes) + kind * sizeof(int64_t),
            "Bytes at the target that calls of this kind named");
    }
    add("native_atomic_count", counter, IN_WINDOW(context.counters.native_atomics),
        "Elements updated by one atomic operation");
    add("looped_atomic_count", counter, IN_WINDOW(context.counters.looped_atomics),
        "Elements updated by a compare-and-swap loop");
    add("locked_atomic_count", counter, IN_WINDOW(context.counters.locked_accumulates),
        "Accumulates and atomics done under a lock");
    add("mailbox_claim_count", counter, IN_WINDOW(context.counters.mailbox_claims),
        "Batches that a neighbour took from its mailbox");
    add("mailbox_takeback_count", counter, IN_WINDOW(context.counters.mailbox_takebacks),
        "Batches for a neighbour that this rank carried out itself, by copy");
    add("split_copy_count", counter, IN_WINDOW(context.counters.split_copies),
        "Halves of long puts and gets that a neighbour copied");
    add("lock_nanoseconds", MCA_BASE_PVAR_CLASS_TIMER,
        IN_WINDOW(counters.nanoseconds[OSC_RDMA_LOCKING]), "Time spent in lock and lock_all");
    add("flush_nanoseconds", MCA_BASE_PVAR_CLASS_TIMER,
        IN_WINDOW(counters.nanoseconds[OSC_RDMA_FLUSHING]), "Time spent in flushes and unlocks");
    add("active_nanoseconds", MCA_BASE_PVAR_CLASS_TIMER,
        IN_WINDOW(counters.nanoseconds[OSC_RDMA_SYNCHRONIZING]),
        "Time spent in fence, post, start, complete and wait");
}
