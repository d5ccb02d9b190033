/* SPDX-License-Identifier: BSD-3-Clause */
/* A device that reads, writes and perhaps updates remote memory. Its driver only posts work and
 * calls back: it keeps no order and waits for no other rank's CPU. Any thread may call it. */
#ifndef OSC_RDMA_NET_DEVICE_H
#define OSC_RDMA_NET_DEVICE_H

#include "common/transport.h"

typedef struct osc_rdma_device osc_rdma_device_t;

typedef enum {
    OSC_RDMA_WORK_PUT,
    OSC_RDMA_WORK_GET,
    OSC_RDMA_WORK_ATOMIC, /* fetches the word's former value, so its end proves it done */
    OSC_RDMA_WORK_FLUSH,  /* ends once the puts that have ended have arrived, at every peer */
} osc_rdma_work_kind_t;

typedef struct osc_rdma_work {
    /* Called on any thread, perhaps before `post` returns. It must not call the driver. */
    void (*done)(struct osc_rdma_work *work);
    osc_rdma_work_kind_t kind;
    int rank; /* for messages */
    void *connection;
    uint64_t address;
    void *key;
    void *local;
    size_t bytes;
    osc_rdma_registration_t *registration; /* of `local` */

    osc_rdma_op_t op;
    bool is_float;
    _Alignas(uint64_t) char operands[2 * sizeof(uint64_t)]; /* as in osc_rdma_operand_bytes() */
} osc_rdma_work_t;

typedef struct {
    /* OMPI_ERR_OUT_OF_RESOURCE means "try again". An atomic other than compare-and-swap and the sum
     * of 64-bit integers may get OMPI_ERR_NOT_SUPPORTED, and `has_atomic` then knows better. */
    int (*post)(osc_rdma_device_t *device, osc_rdma_work_t *work);
    bool (*has_atomic)(const osc_rdma_device_t *device, osc_rdma_reduction_t reduction);

    /* NULL if it fails. Memory for peers gets a key. */
    osc_rdma_registration_t *(*register_memory)(osc_rdma_device_t *device, osc_rdma_extent_t memory,
                                                bool for_peers, bool is_written);
    void (*deregister)(osc_rdma_device_t *device, osc_rdma_registration_t *registration);

    /* Returns the key's length, and writes it if that is at most `room`. */
    size_t (*pack_key)(osc_rdma_device_t *device, osc_rdma_registration_t *registration, void *key,
                       size_t room);

    /* NULL if it does not reach that rank. A connection lasts as long as the device. */
    void *(*connect)(osc_rdma_device_t *device, ompi_group_t *group, int rank, const void *address,
                     size_t address_bytes);

    /* Optional. Without them a key is used as it was packed. */
    void *(*open_key)(osc_rdma_device_t *device, void *connection, const void *packed);
    void (*close_key)(osc_rdma_device_t *device, void *key);

    /* Open MPI's progress does this too. NULL if only that can. */
    void (*poll)(osc_rdma_device_t *device);

    /* Optional. Told as each window that uses the device comes and goes. */
    void (*count_user)(osc_rdma_device_t *device, int change);
} osc_rdma_driver_t;

struct osc_rdma_device {
    osc_rdma_driver_t driver;
    char name[32];
    uint64_t signature; /* equal on ranks whose devices behave alike, and never 0 */
    const void *address;
    size_t address_bytes;

    bool has_atomics, has_32_bit_atomics;
    bool completes_remotely; /* a put that has ended has arrived */
    bool needs_keys;         /* and so registrations */
    bool registers_local;    /* for the local side of work too */
    bool reaches_accelerator;
    size_t get_limit, put_limit;
    size_t get_alignment; /* of both addresses and the length */
};

enum { OSC_RDMA_LARGEST_GET_ALIGNMENT = 64 };

/* The best BTL for the group, or NULL. With `atomics` it has those and reaches every rank; without,
 * some rank on another node. */
osc_rdma_device_t *osc_rdma_btl_device(ompi_group_t *group, bool atomics, bool for_accelerator);
void osc_rdma_btl_devices_finalize(void);

/* Whether that names a BTL that is up, or one of Open MPI's that may be elsewhere. */
bool osc_rdma_btl_is_known(const char *name, size_t length);

/* The process's UCP worker. Unless `emulated` will do, only if a NIC does its put and get. */
osc_rdma_device_t *osc_rdma_ucp_device(bool emulated, osc_rdma_reason_t *reason);
void osc_rdma_ucp_finalize(void);

#endif
