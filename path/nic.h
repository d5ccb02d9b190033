/* SPDX-License-Identifier: BSD-3-Clause */
/* A BTL with RDMA and network atomics: finding one, registering memory with it, and its pool of
 * staging buffers. */
#ifndef OSC_RDMA_PATH_NIC_H
#define OSC_RDMA_PATH_NIC_H

#include "host/guard.h"
#include "path/domain.h"

/* One network operation, with a registered buffer for its local side. */
typedef struct osc_rdma_transfer {
    opal_list_item_t in_flight;
    struct osc_rdma_transfer *next_free;
    char *buffer;
    bool large;

    osc_rdma_peer_t *peer;
    uint64_t ticket;
    bool writes; /* may be unfinished at the target when it is called back */
    osc_rdma_completion_t *completion;
    mca_btl_base_registration_handle_t *registration; /* of user memory, for this one alone */
    osc_rdma_run_t fetched;                           /* in the buffer; none if its count is 0 */
    osc_rdma_cursor_t destination;
} osc_rdma_transfer_t;

enum { OSC_RDMA_SMALL_BUFFER = 512 };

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
    char *pool;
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

/* Takes a transfer whose buffer holds `bytes`, waiting for one if need be, and counts it as in
 * flight. Never call it while holding another that is not yet issued. */
osc_rdma_transfer_t *osc_rdma_transfer_begin(osc_rdma_peer_t *peer, size_t bytes,
                                             osc_rdma_completion_t *completion);

/* Delivers what it fetched, and returns it to the pool. */
void osc_rdma_transfer_end(osc_rdma_transfer_t *transfer);

void osc_rdma_nic_finalize(void);

#endif
