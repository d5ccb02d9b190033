/* SPDX-License-Identifier: BSD-3-Clause */
/* A BTL with RDMA and network atomics: finding one, registering memory with it, and its pool of
 * staging buffers. */
#ifndef OSC_RDMA_PATH_NIC_H
#define OSC_RDMA_PATH_NIC_H

#include "compat/guard.h"
#include "path/domain.h"

/* Part of what a transfer fetches, and where it goes. */
typedef struct {
    char *destination;
    uint32_t offset, length;
} osc_rdma_piece_t;

/* One network operation, with a registered buffer for its local side. */
typedef struct osc_rdma_transfer {
    opal_list_item_t in_flight;
    struct osc_rdma_transfer *next_free;
    char *buffer;
    bool large;
    struct osc_rdma_nic *nic;

    osc_rdma_peer_t *peer; /* NULL while it is free, and once its window is gone */
    uint64_t ticket;       /* zero in the background */
    bool writes;           /* may be unfinished at the target when it is called back */
    osc_rdma_completion_t *completion;
    mca_btl_base_registration_handle_t *registration; /* of user memory, for this one alone */
    osc_rdma_run_t fetched;                           /* in the buffer; none if its count is 0 */
    osc_rdma_piece_t *pieces;                         /* or these, from malloc */
    size_t piece_count;
    osc_rdma_cursor_t destination;
} osc_rdma_transfer_t;

enum { OSC_RDMA_SMALL_BUFFER = 512, OSC_RDMA_WORKSPACE_BUFFERS = 3 };

typedef struct osc_rdma_nic {
    struct osc_rdma_nic *next;
    mca_btl_base_module_t *btl;
    const char *name;
    uint64_t signature; /* equal on ranks whose BTLs behave alike */
    bool completes_remotely;
    size_t handle_bytes; /* a multiple of 8; zero if memory needs no registration */
    size_t get_limit, put_limit;
    size_t get_alignment, put_alignment;
    unsigned refused_ops[2][2]; /* one bit for each op, by whether it is float and 64-bit */

    osc_rdma_guard_t guard; /* of the pool, and of each domain's list of transfers */
    size_t large_buffer;
    osc_rdma_transfer_t *transfers, *free_transfers[2];
    char *pool, *workspace;
    bool workspace_taken;
    mca_btl_base_registration_handle_t *pool_registration;
} osc_rdma_nic_t;

/* The best one that reaches the group and, if asked, accelerator memory; or NULL. */
osc_rdma_nic_t *osc_rdma_nic_find(ompi_group_t *group, bool for_accelerator);

/* Whether there is an accelerator, and the NIC reaches its memory. */
bool osc_rdma_nic_reaches_accelerator(const osc_rdma_nic_t *nic);

struct mca_btl_base_endpoint_t *osc_rdma_nic_endpoint(const osc_rdma_nic_t *nic,
                                                      ompi_group_t *group, int rank);

/* Registers a little more than asked, so that aligned accesses can reach every byte. Gives NULL,
 * with success, if there is nothing to register. */
int osc_rdma_nic_register(const osc_rdma_nic_t *nic, const void *base, size_t bytes,
                          mca_btl_base_registration_handle_t **registration);
void osc_rdma_nic_deregister(const osc_rdma_nic_t *nic,
                             mca_btl_base_registration_handle_t *registration);

/* Writes the `handle_bytes` that a peer needs to use a registration. */
void osc_rdma_nic_export(const osc_rdma_nic_t *nic,
                         const mca_btl_base_registration_handle_t *registration, void *handle);

/* Room for OSC_RDMA_WORKSPACE_BUFFERS large buffers, which need neither staging nor registering.
 * NULL if another thread has it. */
OSC_RDMA_INLINE char *osc_rdma_nic_take_workspace(osc_rdma_nic_t *nic)
{
    return __atomic_exchange_n(&nic->workspace_taken, true, __ATOMIC_ACQUIRE) ? NULL
                                                                              : nic->workspace;
}

OSC_RDMA_INLINE void osc_rdma_nic_return_workspace(osc_rdma_nic_t *nic)
{
    OSC_RDMA_STORE(&nic->workspace_taken, false);
}

OSC_RDMA_INLINE bool osc_rdma_nic_in_workspace(const osc_rdma_nic_t *nic, const void *address)
{
    return (uintptr_t) address - (uintptr_t) nic->workspace
           < OSC_RDMA_WORKSPACE_BUFFERS * nic->large_buffer;
}

/* Takes a transfer whose buffer holds `bytes`, waiting for one if need be, and counts it as in
 * flight unless `completion` is the domain's background. Never call it while holding another that
 * only the caller would issue. */
osc_rdma_transfer_t *osc_rdma_transfer_begin(osc_rdma_peer_t *peer, size_t bytes,
                                             osc_rdma_completion_t *completion);

/* NULL if none is free. */
osc_rdma_transfer_t *osc_rdma_transfer_try_begin(osc_rdma_peer_t *peer, size_t bytes,
                                                 osc_rdma_completion_t *completion);

/* Says that `bytes` at `offset` in its buffer are to go to one block. */
OSC_RDMA_INLINE void osc_rdma_transfer_deliver_to(osc_rdma_transfer_t *transfer, void *destination,
                                                  size_t offset, size_t bytes)
{
    transfer->fetched = (osc_rdma_run_t){
        .address = (uintptr_t) transfer->buffer + offset, .length = bytes, .count = 1};
    osc_rdma_cursor_over_block(&transfer->destination, (uintptr_t) destination, bytes);
}

/* Delivers what it fetched, and returns it to the pool. */
void osc_rdma_transfer_end(osc_rdma_transfer_t *transfer);

/* The same for one that was never issued, and whose destination has no datatype. */
void osc_rdma_transfer_cancel(osc_rdma_transfer_t *transfer);

/* For a window that is still in use when MPI ends: a BTL may yet call back about these. */
void osc_rdma_transfers_abandon(osc_rdma_domain_t *domain);

void osc_rdma_nic_finalize(void);

#endif
