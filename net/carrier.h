/* SPDX-License-Identifier: BSD-3-Clause */
/* What carries a window's messages: the BTLs, or the PML. It keeps no order and gives no credit. */
#ifndef OSC_RDMA_NET_CARRIER_H
#define OSC_RDMA_NET_CARRIER_H

#include "compat/base.h"

typedef struct osc_rdma_carrier osc_rdma_carrier_t;

/* Gets each message, on any thread and perhaps inside a send. The data lives only meanwhile. */
typedef void (*osc_rdma_receiver_t)(const char *data, size_t bytes);

/* The way to one peer. One thread at a time uses it. */
typedef struct {
    osc_rdma_carrier_t *carrier;
    int rank;
    size_t largest; /* message */
    bool sends_in_place;
    int64_t in_transit; /* messages that still need our progress to leave */

    void *module, *endpoint; /* the carrier's own */
    bool lacks_buffers;
} osc_rdma_connection_t;

/* Counts the messages that have yet to be read from where they lie. */
typedef struct {
    osc_rdma_connection_t *connection;
    int64_t count;
} osc_rdma_zero_copy_t;

/* A buffer of the carrier's, to write one message in. */
typedef struct {
    char *message;
    void *handle;
} osc_rdma_send_buffer_t;

/* None of these waits, but for `close`. */
struct osc_rdma_carrier {
    /* Fills in a connection whose `carrier` and `rank` are set. */
    void (*connect)(osc_rdma_connection_t *connection, ompi_group_t *group);

    /* Copies the message. */
    void (*send)(osc_rdma_connection_t *connection, const void *message, size_t bytes);

    /* The first may find none to spare. */
    bool (*borrow)(osc_rdma_connection_t *connection, size_t bytes, osc_rdma_send_buffer_t *buffer);
    void (*send_borrowed)(osc_rdma_connection_t *connection, osc_rdma_send_buffer_t buffer,
                          size_t bytes);

    /* Where `sends_in_place`: copies the header, but not the payload. False if it will not. */
    bool (*send_in_place)(osc_rdma_zero_copy_t *zero_copy, const void *header, size_t header_bytes,
                          const void *payload, size_t bytes);

    /* At teardown: drops what has not been handed to the network. */
    void (*forget)(osc_rdma_connection_t *connection);

    void (*close)(osc_rdma_carrier_t *carrier);
};

/* Whether the PML runs on the BTLs, and so knows no faster way than they do. The same on all ranks.
 */
bool osc_rdma_btls_carry_messages(void);

/* NULL unless BTLs can send to ranks on this node and others, where asked. From then on we receive.
 */
osc_rdma_carrier_t *osc_rdma_btl_carrier(ompi_group_t *group, bool on_node, bool off_node,
                                         osc_rdma_receiver_t receive);
void osc_rdma_btl_carrier_finalize(void);

/* Collective. */
osc_rdma_carrier_t *osc_rdma_pml_carrier(ompi_communicator_t *comm, osc_rdma_receiver_t receive);
void osc_rdma_pml_carrier_finalize(void);

/* Such as "pml/ucx". */
const char *osc_rdma_pml_name(void);

#endif
