/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries messages by the PML, which reaches wherever MPI_Send does.
 *
 * That needs a communicator, and none can be made for the whole process: sessions have no world.
 * So windows over the same group share a duplicate of the first one's. */
#include "compat/collectives.h"
#include "compat/runtime.h"
#include "common/thread_lock.h"
#include "net/carrier.h"
#include "ompi/mca/pml/base/base.h"
#include "ompi/request/request.h"
#include "opal/class/opal_lifo.h"

#include <stdio.h>

enum {
    LARGEST = 128 << 10,
    RECEIVES = 4,
    SHORT = 1024, /* malloc is quick for these, and longer ones are recycled */
    MOST_SPARES = 16,
    TAG = 0,
};

typedef struct pml_carrier pml_carrier_t;

typedef struct {
    opal_list_item_t item; /* among the arrivals */
    pml_carrier_t *carrier;
    ompi_request_t *request;
    _Alignas(OSC_RDMA_CACHE_LINE) char message[LARGEST];
} receive_t;

typedef struct {
    opal_list_item_t item;
    osc_rdma_connection_t *connection;
    ompi_request_t *request;
    bool is_long;
    _Alignas(16) char message[];
} send_t;

struct pml_carrier {
    osc_rdma_carrier_t super;
    opal_list_item_t item;
    ompi_communicator_t *comm;
    osc_rdma_receiver_t deliver;
    uint64_t token; /* the same on all its ranks, and for no other carrier of theirs */
    int users;
    bool closing;
    int64_t posted;
    receive_t receives[RECEIVES];
};

static osc_rdma_thread_lock_t lock; /* of the three lists */
static opal_list_t carriers, sends, spares;
static bool started, has_sends;

static osc_rdma_thread_lock_t receiving;
static opal_lifo_t arrivals;

static void require(int status, const char *what)
{
    if (OPAL_UNLIKELY(OMPI_SUCCESS != status) && !osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_abort("%s cannot %s (error %d)", osc_rdma_pml_name(), what, status);
    }
}

/* So that progress need not look at the receives of every window. */
static int on_arrival(ompi_request_t *request)
{
    receive_t *receive = request->req_complete_cb_data;
    opal_lifo_push(&arrivals, &receive->item);
    return OMPI_SUCCESS;
}

static void post(receive_t *receive)
{
    receive->request->req_complete_cb = on_arrival;
    receive->request->req_complete_cb_data = receive;
    require(MCA_PML_CALL(start(1, &receive->request)), "receive");
}

static int take_arrivals(void)
{
    int taken = 0;
    for (receive_t *receive; NULL != (receive = (receive_t *) opal_lifo_pop(&arrivals)); taken++) {
        ompi_request_t *request = receive->request;
        if (!REQUEST_COMPLETE(request)) { /* the callback comes a moment before that */
            opal_lifo_push(&arrivals, &receive->item);
            break;
        }
        opal_atomic_rmb();
        if (!request->req_status._cancelled) {
            require(request->req_status.MPI_ERROR, "receive");
            receive->carrier->deliver(receive->message, request->req_status._ucount);
        }
        request->req_state = OMPI_REQUEST_INACTIVE;
        if (receive->carrier->closing) {
            (void) ompi_request_free(&receive->request);
            osc_rdma_thread_add(&receive->carrier->posted, -1);
        } else {
            post(receive);
        }
    }
    return taken;
}

static void finish_send(send_t *send)
{
    assert(osc_rdma_holds(&lock));
    require(send->request->req_status.MPI_ERROR, "send");
    (void) ompi_request_free(&send->request);
    osc_rdma_thread_add(&send->connection->in_transit, -1);
    if (send->is_long && opal_list_get_size(&spares) < MOST_SPARES) {
        opal_list_prepend(&spares, &send->item);
    } else {
        free(send);
    }
}

static int finish_sends(void)
{
    int finished = 0;
    send_t *send;
    send_t *next;
    OPAL_LIST_FOREACH_SAFE (send, next, &sends, send_t) {
        if (REQUEST_COMPLETE(send->request)) {
            opal_list_remove_item(&sends, &send->item);
            finish_send(send);
            finished++;
        }
    }
    OSC_RDMA_POKE(&has_sends, !opal_list_is_empty(&sends));
    return finished;
}

static int progress(void)
{
    int events = 0;
    if (!opal_lifo_is_empty(&arrivals) && osc_rdma_thread_trylock(&receiving)) {
        events += take_arrivals();
        osc_rdma_thread_unlock(&receiving);
    }
    if (OSC_RDMA_PEEK(&has_sends) && osc_rdma_thread_trylock(&lock)) {
        events += finish_sends();
        osc_rdma_thread_unlock(&lock);
    }
    return events;
}

static bool borrow(OSC_RDMA_UNUSED osc_rdma_connection_t *connection, size_t bytes,
                   osc_rdma_send_buffer_t *buffer)
{
    send_t *send = NULL;
    assert(bytes <= LARGEST);
    if (bytes > SHORT) {
        osc_rdma_thread_lock(&lock);
        send = (send_t *) opal_list_remove_first(&spares);
        osc_rdma_thread_unlock(&lock);
    }
    if (NULL == send) {
        send = osc_rdma_essential(malloc(sizeof *send + (bytes > SHORT ? LARGEST : bytes)));
        OBJ_CONSTRUCT(&send->item, opal_list_item_t);
        send->is_long = bytes > SHORT;
    }
    *buffer = (osc_rdma_send_buffer_t){send->message, send};
    return true;
}

static void send_borrowed(osc_rdma_connection_t *connection, osc_rdma_send_buffer_t buffer,
                          size_t bytes)
{
    send_t *send = buffer.handle;
    send->connection = connection;
    osc_rdma_thread_add(&connection->in_transit, 1);
    const int status = MCA_PML_CALL(
        isend(send->message, bytes, MPI_BYTE, connection->rank, TAG, MCA_PML_BASE_SEND_STANDARD,
              ((pml_carrier_t *) connection->carrier)->comm, &send->request));
    if (OMPI_SUCCESS != status) {
        osc_rdma_abort("%s cannot send to rank %d (error %d)", osc_rdma_pml_name(),
                       connection->rank, status);
    }
    osc_rdma_thread_lock(&lock);
    if (REQUEST_COMPLETE(send->request)) {
        finish_send(send);
    } else {
        opal_list_append(&sends, &send->item);
        OSC_RDMA_POKE(&has_sends, true);
    }
    osc_rdma_thread_unlock(&lock);
}

static void send_copy(osc_rdma_connection_t *connection, const void *message, size_t bytes)
{
    osc_rdma_send_buffer_t buffer;
    (void) borrow(connection, bytes, &buffer);
    memcpy(buffer.message, message, bytes);
    send_borrowed(connection, buffer, bytes);
}

static void connect_to(osc_rdma_connection_t *connection, OSC_RDMA_UNUSED ompi_group_t *group)
{
    connection->largest = LARGEST;
}

/* The PML has them all. */
static void forget(OSC_RDMA_UNUSED osc_rdma_connection_t *connection)
{
}

/* Every message has been awaited by then, so none can come for a later user of the context id. */
static void destroy(pml_carrier_t *carrier)
{
    osc_rdma_thread_lock(&receiving);
    carrier->closing = true;
    for (int i = 0; i < RECEIVES; i++) {
        if (!REQUEST_COMPLETE(carrier->receives[i].request)) {
            (void) ompi_request_cancel(carrier->receives[i].request);
        }
    }
    osc_rdma_thread_unlock(&receiving);
    while (0 != OSC_RDMA_LOAD(&carrier->posted)) {
        opal_progress();
    }
    (void) ompi_comm_free(&carrier->comm);
    free(carrier);
}

static void release(osc_rdma_carrier_t *super)
{
    pml_carrier_t *carrier = (pml_carrier_t *) super;
    osc_rdma_thread_lock(&lock);
    const bool last = 0 == --carrier->users;
    if (last) {
        opal_list_remove_item(&carriers, &carrier->item);
    }
    osc_rdma_thread_unlock(&lock);
    if (last) {
        destroy(carrier);
    }
}

static pml_carrier_t *create(ompi_communicator_t *comm, osc_rdma_receiver_t deliver, uint64_t token)
{
    pml_carrier_t *carrier
        = osc_rdma_essential(aligned_alloc(_Alignof(pml_carrier_t), sizeof *carrier));
    carrier->super = (osc_rdma_carrier_t){.connect = connect_to,
                                          .send = send_copy,
                                          .borrow = borrow,
                                          .send_borrowed = send_borrowed,
                                          .forget = forget,
                                          .close = release};
    OBJ_CONSTRUCT(&carrier->item, opal_list_item_t);
    carrier->deliver = deliver;
    carrier->token = token;
    carrier->users = 1;
    carrier->closing = false;
    carrier->posted = RECEIVES;
    require(ompi_comm_dup(comm, &carrier->comm), "make a communicator");
    for (int i = 0; i < RECEIVES; i++) {
        receive_t *receive = &carrier->receives[i];
        OBJ_CONSTRUCT(&receive->item, opal_list_item_t);
        receive->carrier = carrier;
        require(MCA_PML_CALL(irecv_init(receive->message, LARGEST, MPI_BYTE, MPI_ANY_SOURCE, TAG,
                                        carrier->comm, &receive->request)),
                "receive");
        post(receive);
    }
    osc_rdma_thread_lock(&lock);
    opal_list_prepend(&carriers, &carrier->item);
    osc_rdma_thread_unlock(&lock);
    return carrier;
}

static pml_carrier_t *retain_one_over(ompi_group_t *group, osc_rdma_receiver_t deliver)
{
    opal_list_item_t *item;
    OPAL_LIST_FOREACH (item, &carriers, opal_list_item_t) {
        pml_carrier_t *carrier = OSC_RDMA_CONTAINER(item, pml_carrier_t, item);
        if (group == carrier->comm->c_local_group && deliver == carrier->deliver) {
            carrier->users++;
            return carrier;
        }
    }
    return NULL;
}

static void start(void)
{
    OBJ_CONSTRUCT(&carriers, opal_list_t);
    OBJ_CONSTRUCT(&sends, opal_list_t);
    OBJ_CONSTRUCT(&spares, opal_list_t);
    OBJ_CONSTRUCT(&arrivals, opal_lifo_t);
    require(opal_progress_register(progress), "be polled");
    started = true;
}

osc_rdma_carrier_t *osc_rdma_pml_carrier(ompi_communicator_t *comm, osc_rdma_receiver_t receive)
{
    static uint64_t made;
    osc_rdma_thread_lock(&lock);
    if (!started) {
        start();
    }
    pml_carrier_t *known = retain_one_over(comm->c_local_group, receive);
    const uint64_t token = NULL != known ? known->token : 0;
    /* Threads may make and free windows in different orders, so all must have found the same one.
     */
    uint64_t all[] = {token, ~token, 0 == ompi_comm_rank(comm) ? ++made : 0};
    osc_rdma_thread_unlock(&lock);

    osc_rdma_allreduce(all, sizeof all, MPI_BOR, comm);
    if (NULL != known && all[0] == ~all[1]) {
        return &known->super;
    }
    if (NULL != known) {
        release(&known->super);
    }
    return &create(comm, receive, all[2])->super;
}

const char *osc_rdma_pml_name(void)
{
    static char name[MCA_BASE_MAX_COMPONENT_NAME_LEN + sizeof "pml/"];
    if ('\0' == name[0]) {
        (void) snprintf(name, sizeof name, "pml/%s",
                        mca_pml_base_selected_component.pmlm_version.mca_component_name);
    }
    return name;
}

void osc_rdma_pml_carrier_finalize(void)
{
    if (started) {
        (void) opal_progress_unregister(progress);
        for (opal_list_item_t *spare; NULL != (spare = opal_list_remove_first(&spares));) {
            free(spare);
        }
        started = has_sends = false;
    }
}
