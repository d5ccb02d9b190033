/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/neighbour.h"

#include <errno.h>
#include <sys/uio.h>

#include "common/thread_lock.h"

osc_rdma_mailbox_t *osc_rdma_own_mailbox;

static osc_rdma_thread_lock_t lock;
static osc_rdma_segment_t segment;
static osc_rdma_locator_t own_locator;

int osc_rdma_mailbox_make(osc_rdma_locator_t *locator)
{
    int error = 0;
    osc_rdma_thread_lock(&lock);
    if (NULL == osc_rdma_own_mailbox
        && 0
               == (error
                   = osc_rdma_segment_make(&segment, sizeof(osc_rdma_mailbox_t), &own_locator))) {
        osc_rdma_mailbox_t *mailbox = (osc_rdma_mailbox_t *) segment.base;
        mailbox->address = (uintptr_t) mailbox;
        mailbox->probe = own_locator.inode ^ mailbox->address;
        OSC_RDMA_STORE(&osc_rdma_own_mailbox, mailbox);
    }
    *locator = own_locator;
    osc_rdma_thread_unlock(&lock);
    return error;
}

void osc_rdma_mailbox_finalize(void)
{
    osc_rdma_own_mailbox = NULL;
    osc_rdma_segment_destroy(&segment);
}

/* Reading the probe also proves that the pid is the mailbox's owner, before we write it back. */
static int try_copying(pid_t pid, const osc_rdma_mailbox_t *mailbox)
{
    uint64_t probe = 0;
    const struct iovec local = {&probe, sizeof probe};
    const struct iovec remote
        = {(void *) (mailbox->address + offsetof(osc_rdma_mailbox_t, probe)), sizeof probe};
    if (process_vm_readv(pid, &local, 1, &remote, 1, 0) < 0) {
        return errno;
    }
    if (probe != mailbox->probe) {
        return ESRCH;
    }
    return process_vm_writev(pid, &local, 1, &remote, 1, 0) < 0 ? errno : 0;
}

static void forget(osc_rdma_mapping_t *mapping)
{
    osc_rdma_neighbour_t *neighbour = mapping->attachment;
    osc_rdma_outbox_t *outbox = &neighbour->outbox;
    assert(outbox->opened == outbox->finished);
    if (NULL != outbox->slot) {
        const size_t slot = (size_t) (outbox->slot - neighbour->mailbox->slots);
        __atomic_fetch_and(&neighbour->mailbox->taken[slot / 64], ~(UINT64_C(1) << slot % 64),
                           __ATOMIC_RELEASE);
    }
    osc_rdma_fetches_free(&outbox->batch.fetches);
    free(neighbour);
}

static int attach(osc_rdma_mapping_t *mapping)
{
    osc_rdma_mailbox_t *mailbox = (osc_rdma_mailbox_t *) mapping->segment.base;
    const int error = try_copying(mapping->locator.pid, mailbox);
    if (0 != error) {
        return error;
    }
    osc_rdma_neighbour_t *neighbour = calloc(1, sizeof *neighbour);
    if (NULL == neighbour || !osc_rdma_fetches_init(&neighbour->outbox.batch.fetches)) {
        free(neighbour);
        return ENOMEM;
    }
    OBJ_CONSTRUCT(&neighbour->outbox.item, opal_list_item_t);
    neighbour->outbox.batch.largest_reply = OSC_RDMA_BUFFER_REPLIES;
    neighbour->mapping = mapping;
    neighbour->mailbox = mailbox;
    neighbour->pid = mapping->locator.pid;
    mapping->attachment = neighbour;
    mapping->detach = forget;
    return 0;
}

int osc_rdma_neighbour_meet(const osc_rdma_locator_t *locator, bool lasts,
                            osc_rdma_neighbour_t **neighbour)
{
    osc_rdma_mapping_t *mapping = NULL;
    int error = osc_rdma_mapping_get(locator, sizeof(osc_rdma_mailbox_t), lasts, &mapping);
    if (0 != error) {
        return error;
    }
    osc_rdma_thread_lock(&lock);
    error = NULL == mapping->attachment ? attach(mapping) : 0;
    *neighbour = mapping->attachment;
    osc_rdma_thread_unlock(&lock);
    if (0 != error) {
        osc_rdma_mapping_put(mapping);
    }
    return error;
}

void osc_rdma_neighbour_leave(osc_rdma_neighbour_t *neighbour)
{
    if (NULL != neighbour) {
        osc_rdma_mapping_put(neighbour->mapping);
    }
}
