/* SPDX-License-Identifier: BSD-3-Clause */
#include "window/request.h"

#include "ompi/request/grequest.h"
#include "opal/class/opal_free_list.h"
#include "window/lenient.h"

typedef struct {
    ompi_request_t super;
    osc_rdma_completion_t completion;
    bool may_be_freed_early;
    bool has_one_owner; /* of the program and the operation, the other has let go */
    ompi_request_t *follower;
} osc_rdma_request_t;

static opal_free_list_t requests;

static osc_rdma_request_t *request_of(osc_rdma_completion_t *completion)
{
    return OSC_RDMA_CONTAINER(completion, osc_rdma_request_t, completion);
}

static void recycle(osc_rdma_request_t *request)
{
    if (OPAL_UNLIKELY(NULL != request->follower)) {
        (void) ompi_grequest_complete(request->follower);
        request->follower = NULL;
    }
    OMPI_REQUEST_FINI(&request->super);
    opal_free_list_return(&requests, &request->super.super);
}

static bool lets_go_last(osc_rdma_request_t *request)
{
    if (opal_using_threads()) {
        return __atomic_exchange_n(&request->has_one_owner, true, __ATOMIC_ACQ_REL);
    }
    return !(request->has_one_owner = !request->has_one_owner);
}

static int free_request(ompi_request_t **handle)
{
    osc_rdma_request_t *request = (osc_rdma_request_t *) *handle;
    if (!REQUEST_COMPLETE(*handle) && !request->may_be_freed_early) {
        return MPI_ERR_REQUEST;
    }
    if (lets_go_last(request)) {
        recycle(request);
    }
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static int cancel_request(OSC_RDMA_UNUSED ompi_request_t *request, OSC_RDMA_UNUSED int complete)
{
    return MPI_ERR_REQUEST;
}

static void on_done(osc_rdma_completion_t *completion)
{
    osc_rdma_request_t *request = request_of(completion);
    (void) ompi_request_complete(&request->super, true);
    if (lets_go_last(request)) {
        recycle(request);
    }
}

static void construct(osc_rdma_request_t *request)
{
    request->super.req_type = OMPI_REQUEST_WIN;
    request->super.req_free = free_request;
    request->super.req_cancel = cancel_request;
    request->follower = NULL;
}

static OBJ_CLASS_INSTANCE(osc_rdma_request_t, ompi_request_t, construct, NULL);

osc_rdma_completion_t *osc_rdma_request_new(const osc_rdma_window_t *window)
{
    osc_rdma_request_t *request = (osc_rdma_request_t *) opal_free_list_get(&requests);
    if (NULL == request) {
        return NULL;
    }
    OMPI_REQUEST_INIT(&request->super, false);
    request->super.req_state = OMPI_REQUEST_ACTIVE;
    request->super.req_status
        = (ompi_status_public_t){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    request->super.req_mpi_object.win = window->win;
    request->completion = (osc_rdma_completion_t){.pending = 1, .done = on_done};
    request->may_be_freed_early = osc_rdma_forgives_freed_request(window);
    request->has_one_owner = false;
    return &request->completion;
}

ompi_request_t *osc_rdma_request_hand_out(osc_rdma_completion_t *completion)
{
    if (1 == OSC_RDMA_LOAD(&completion->pending)) {
        recycle(request_of(completion));
        return OSC_RDMA_FINISHED_REQUEST;
    }
    osc_rdma_completion_release(completion);
    return &request_of(completion)->super;
}

void osc_rdma_request_abandon(osc_rdma_completion_t *completion)
{
    request_of(completion)->has_one_owner = true;
    osc_rdma_completion_release(completion);
}

void osc_rdma_request_pass_on(ompi_request_t *handle, ompi_request_t *follower)
{
    if (OSC_RDMA_FINISHED_REQUEST == handle) {
        (void) ompi_grequest_complete(follower);
        return;
    }
    osc_rdma_request_t *request = (osc_rdma_request_t *) handle;
    request->follower = follower;
    if (lets_go_last(request)) {
        recycle(request);
    }
}

void osc_rdma_requests_init(void)
{
    enum { UNLIMITED = -1, GROWTH = 64 };
    OBJ_CONSTRUCT(&requests, opal_free_list_t);
    (void) opal_free_list_init(&requests, sizeof(osc_rdma_request_t), OSC_RDMA_CACHE_LINE,
                               OBJ_CLASS(osc_rdma_request_t), 0, 0, 0, UNLIMITED, GROWTH, NULL, 0,
                               NULL, NULL, NULL);
}

void osc_rdma_requests_finalize(void)
{
    OBJ_DESTRUCT(&requests);
}
