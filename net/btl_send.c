/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries messages as the BTLs' active messages, and keeps those that they have no room for. */
#include "compat/btl.h"
#include "compat/runtime.h"
#include "common/thread_lock.h"
#include "net/carrier.h"
#include "ompi/mca/bml/base/base.h"

enum {
    SMALLEST_LIMIT = 1024,
    LARGEST_HEADER = 88,
    USUAL_HEADER = 48,
    /* Without the priority flag btl/tcp would not write until the next progress. */
    IMMEDIATE_FLAGS = MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP,
    DESCRIPTOR_FLAGS = IMMEDIATE_FLAGS | MCA_BTL_DES_SEND_ALWAYS_CALLBACK,
};

typedef struct {
    opal_list_item_t item;
    osc_rdma_connection_t *connection;
    size_t bytes;
    char message[];
} waiting_t;

static osc_rdma_thread_lock_t lock; /* of the backlog, and of starting to listen */
static opal_list_t backlog;
static bool listening, has_backlog;

static void on_sent(OSC_RDMA_UNUSED mca_btl_base_module_t *btl,
                    OSC_RDMA_UNUSED struct mca_btl_base_endpoint_t *endpoint,
                    mca_btl_base_descriptor_t *descriptor, int status)
{
    osc_rdma_connection_t *connection = descriptor->des_cbdata;
    if (OPAL_UNLIKELY(OPAL_SUCCESS != status) && !osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_abort("a message to rank %d was lost (error %d)", connection->rank, status);
    }
    osc_rdma_thread_add(&connection->in_transit, -1);
}

static void on_sent_in_place(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint,
                             mca_btl_base_descriptor_t *descriptor, int status)
{
    osc_rdma_zero_copy_t *zero_copy = descriptor->des_cbdata;
    descriptor->des_cbdata = zero_copy->connection;
    osc_rdma_thread_add(&zero_copy->count, -1);
    on_sent(btl, endpoint, descriptor, status);
}

static bool allocate_descriptor(osc_rdma_connection_t *connection, size_t bytes,
                                osc_rdma_send_buffer_t *buffer)
{
    mca_btl_base_module_t *btl = connection->module;
    mca_btl_base_descriptor_t *descriptor
        = btl->btl_alloc(btl, connection->endpoint, MCA_BTL_NO_ORDER, bytes, DESCRIPTOR_FLAGS);
    if (NULL == descriptor) {
        return false;
    }
    descriptor->des_cbfunc = on_sent;
    descriptor->des_cbdata = connection;
    *buffer = (osc_rdma_send_buffer_t){descriptor->des_segments[0].seg_addr.pval, descriptor};
    return true;
}

static bool borrow(osc_rdma_connection_t *connection, size_t bytes, osc_rdma_send_buffer_t *buffer)
{
    return !OSC_RDMA_PEEK(&connection->lacks_buffers)
           && allocate_descriptor(connection, bytes, buffer);
}

/* If the BTL is out of resources the descriptor is still ours. */
static bool hand_over(osc_rdma_connection_t *connection, mca_btl_base_descriptor_t *descriptor)
{
    mca_btl_base_module_t *btl = connection->module;
    osc_rdma_thread_add(&connection->in_transit, 1);
    const int status = btl->btl_send(btl, connection->endpoint, descriptor, MCA_BTL_TAG_OSC_RDMA);
    if (OPAL_LIKELY(status >= 0) || OPAL_ERR_RESOURCE_BUSY == status) {
        return true;
    }
    if (OPAL_ERR_OUT_OF_RESOURCE != status && OPAL_ERR_TEMP_OUT_OF_RESOURCE != status) {
        osc_rdma_abort("cannot send to rank %d (error %d)", connection->rank, status);
    }
    osc_rdma_thread_add(&connection->in_transit, -1);
    return false;
}

static void give_back(const osc_rdma_connection_t *connection,
                      mca_btl_base_descriptor_t *descriptor)
{
    mca_btl_base_module_t *btl = connection->module;
    (void) btl->btl_free(btl, descriptor);
}

static void describe(opal_convertor_t *convertor, const void *payload, size_t bytes)
{
    OBJ_CONSTRUCT(convertor, opal_convertor_t);
    (void) opal_convertor_copy_and_prepare_for_send(
        ompi_mpi_local_convertor, &ompi_mpi_byte.dt.super, bytes, payload, 0, convertor);
}

/* A BTL takes a short message as a header, but a long one only through a convertor. btl/smcuda
 * looks at the convertor even if there is no payload. */
static bool try_immediate(osc_rdma_connection_t *connection, const char *message, size_t bytes)
{
    mca_btl_base_module_t *btl = connection->module;
    if (NULL == btl->btl_sendi) {
        return false;
    }
    if (bytes <= LARGEST_HEADER) {
        return OPAL_SUCCESS
               == btl->btl_sendi(btl, connection->endpoint, ompi_mpi_local_convertor,
                                 (void *) message, bytes, 0, MCA_BTL_NO_ORDER, IMMEDIATE_FLAGS,
                                 MCA_BTL_TAG_OSC_RDMA, NULL);
    }
    opal_convertor_t payload;
    describe(&payload, message + USUAL_HEADER, bytes - USUAL_HEADER);
    const int status = btl->btl_sendi(btl, connection->endpoint, &payload, (void *) message,
                                      USUAL_HEADER, bytes - USUAL_HEADER, MCA_BTL_NO_ORDER,
                                      IMMEDIATE_FLAGS, MCA_BTL_TAG_OSC_RDMA, NULL);
    OBJ_DESTRUCT(&payload);
    return OPAL_SUCCESS == status;
}

static bool try_descriptor(osc_rdma_connection_t *connection, const char *message, size_t bytes)
{
    osc_rdma_send_buffer_t buffer;
    if (!allocate_descriptor(connection, bytes, &buffer)) {
        return false;
    }
    memcpy(buffer.message, message, bytes);
    if (hand_over(connection, buffer.handle)) {
        return true;
    }
    give_back(connection, buffer.handle);
    return false;
}

/* btl/uct over posix can never allocate more than a short descriptor, and is slow to find out. */
static bool try_send(osc_rdma_connection_t *connection, const char *message, size_t bytes)
{
    if (OSC_RDMA_PEEK(&connection->lacks_buffers) || bytes <= LARGEST_HEADER) {
        return try_immediate(connection, message, bytes)
               || try_descriptor(connection, message, bytes);
    }
    if (try_descriptor(connection, message, bytes)) {
        return true;
    }
    const bool sent = try_immediate(connection, message, bytes);
    OSC_RDMA_POKE(&connection->lacks_buffers, sent);
    return sent;
}

static void put_in_backlog(waiting_t *waiting)
{
    osc_rdma_thread_lock(&lock);
    opal_list_append(&backlog, &waiting->item);
    OSC_RDMA_POKE(&has_backlog, true);
    osc_rdma_thread_unlock(&lock);
}

static void keep(osc_rdma_connection_t *connection, const void *message, size_t bytes)
{
    waiting_t *waiting = osc_rdma_essential(malloc(sizeof *waiting + bytes));
    OBJ_CONSTRUCT(&waiting->item, opal_list_item_t);
    waiting->connection = connection;
    waiting->bytes = bytes;
    memcpy(waiting->message, message, bytes);
    osc_rdma_thread_add(&connection->in_transit, 1);
    put_in_backlog(waiting);
}

static void send_copy(osc_rdma_connection_t *connection, const void *message, size_t bytes)
{
    assert(bytes <= connection->largest);
    if (!try_send(connection, message, bytes)) {
        keep(connection, message, bytes);
    }
}

static void send_borrowed(osc_rdma_connection_t *connection, osc_rdma_send_buffer_t buffer,
                          size_t bytes)
{
    mca_btl_base_descriptor_t *descriptor = buffer.handle;
    descriptor->des_segments[0].seg_len = bytes;
    if (!hand_over(connection, descriptor)) {
        keep(connection, buffer.message, bytes);
        give_back(connection, descriptor);
    }
}

static bool send_in_place(osc_rdma_zero_copy_t *zero_copy, const void *header, size_t header_bytes,
                          const void *payload, size_t bytes)
{
    osc_rdma_connection_t *connection = zero_copy->connection;
    mca_btl_base_module_t *btl = connection->module;
    opal_convertor_t convertor;
    size_t prepared = bytes;
    describe(&convertor, payload, bytes);
    mca_btl_base_descriptor_t *descriptor
        = btl->btl_prepare_src(btl, connection->endpoint, &convertor, MCA_BTL_NO_ORDER,
                               header_bytes, &prepared, DESCRIPTOR_FLAGS);
    OBJ_DESTRUCT(&convertor);
    if (NULL == descriptor) {
        return false;
    }
    memcpy(descriptor->des_segments[0].seg_addr.pval, header, header_bytes);
    descriptor->des_cbfunc = on_sent_in_place;
    descriptor->des_cbdata = zero_copy;
    osc_rdma_thread_add(&zero_copy->count, 1);
    if (prepared == bytes && hand_over(connection, descriptor)) {
        return true;
    }
    osc_rdma_thread_add(&zero_copy->count, -1);
    give_back(connection, descriptor);
    return false;
}

/* Drops what is for `forgotten`, or if that is NULL what can now be sent. A send may run a callback
 * that adds to the backlog, so the lock is not held meanwhile. */
static int sweep(const osc_rdma_connection_t *forgotten)
{
    int dropped = 0;
    opal_list_t taken;
    OBJ_CONSTRUCT(&taken, opal_list_t);
    osc_rdma_thread_lock(&lock);
    opal_list_join(&taken, opal_list_get_end(&taken), &backlog);
    OSC_RDMA_POKE(&has_backlog, false);
    osc_rdma_thread_unlock(&lock);
    for (waiting_t *waiting; NULL != (waiting = (waiting_t *) opal_list_remove_first(&taken));) {
        if (NULL != forgotten ? forgotten == waiting->connection
                              : try_send(waiting->connection, waiting->message, waiting->bytes)) {
            osc_rdma_thread_add(&waiting->connection->in_transit, -1);
            free(waiting);
            dropped++;
        } else {
            put_in_backlog(waiting);
        }
    }
    OBJ_DESTRUCT(&taken);
    return dropped;
}

static int progress(void)
{
    return OSC_RDMA_PEEK(&has_backlog) ? sweep(NULL) : 0;
}

static void forget(osc_rdma_connection_t *connection)
{
    (void) sweep(connection);
}

/* One BTL for each peer: spreading messages over several would only reorder them. */
static const mca_bml_base_btl_t *btl_to(ompi_group_t *group, int rank)
{
    mca_bml_base_endpoint_t *endpoint
        = mca_bml_base_get_endpoint(ompi_group_peer_lookup(group, rank));
    const mca_bml_base_btl_t *best
        = NULL != endpoint ? mca_bml_base_btl_array_get_index(&endpoint->btl_eager, 0) : NULL;
    return NULL != best && NULL != best->btl->btl_send && NULL != best->btl->btl_alloc
                   && best->btl->btl_max_send_size >= SMALLEST_LIMIT
               ? best
               : NULL;
}

static void connect_to(osc_rdma_connection_t *connection, ompi_group_t *group)
{
    const mca_bml_base_btl_t *route = btl_to(group, connection->rank);
    if (NULL == route) {
        osc_rdma_abort("no BTL can send to rank %d", connection->rank);
    }
    connection->module = route->btl;
    connection->endpoint = route->btl_endpoint;
    connection->largest = route->btl->btl_max_send_size;
    /* Within a node, a BTL could show the receiver our memory as a second segment. */
    connection->sends_in_place = 0 != (route->btl->btl_flags & MCA_BTL_FLAGS_SEND_INPLACE)
                                 && NULL != route->btl->btl_prepare_src
                                 && !osc_rdma_ompi_is_local(group, connection->rank);
}

static void close_carrier(OSC_RDMA_UNUSED osc_rdma_carrier_t *carrier)
{
}

/* A BTL is polled only once some peer has been looked up through it, so look up one of each kind.
 * With threads look up all: btl/tcp drops a connection from a peer that is just being looked up. */
static bool reaches_each_kind(ompi_group_t *group, bool on_node, bool off_node)
{
    bool needed[] = {[false] = off_node, [true] = on_node};
    const int size = ompi_group_size(group);
    for (int i = 1; i < size && (needed[false] || needed[true]); i++) {
        const int rank = (int) (((int64_t) ompi_group_rank(group) + i) % size);
        const bool local = osc_rdma_ompi_is_local(group, rank);
        if (needed[local] && NULL == btl_to(group, rank)) {
            return false;
        }
        needed[local] = needed[local] && opal_using_threads();
    }
    return true;
}

bool osc_rdma_btls_carry_messages(void)
{
    return osc_rdma_ompi_pml_is("ob1");
}

osc_rdma_carrier_t *osc_rdma_btl_carrier(ompi_group_t *group, bool on_node, bool off_node,
                                         osc_rdma_receiver_t receive)
{
    static osc_rdma_carrier_t carrier = {.connect = connect_to,
                                         .send = send_copy,
                                         .borrow = borrow,
                                         .send_borrowed = send_borrowed,
                                         .send_in_place = send_in_place,
                                         .forget = forget,
                                         .close = close_carrier};
    if (!osc_rdma_ompi_btls_ready()) {
        return NULL;
    }
    osc_rdma_thread_lock(&lock);
    if (!listening) {
        OBJ_CONSTRUCT(&backlog, opal_list_t);
        listening = OMPI_SUCCESS == osc_rdma_ompi_listen(receive)
                    && OPAL_SUCCESS == opal_progress_register(progress);
    }
    const bool listens = listening;
    osc_rdma_thread_unlock(&lock);
    return listens && reaches_each_kind(group, on_node, off_node) ? &carrier : NULL;
}

static void ignore(OSC_RDMA_UNUSED const char *data, OSC_RDMA_UNUSED size_t bytes)
{
}

void osc_rdma_btl_carrier_finalize(void)
{
    if (listening) {
        (void) osc_rdma_ompi_listen(ignore);
        (void) opal_progress_unregister(progress);
        listening = false;
    }
}
