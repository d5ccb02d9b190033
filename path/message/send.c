/* SPDX-License-Identifier: BSD-3-Clause */
/* Hands fragments to the BTL, and keeps those that it has no room for. */
#include "path/message/link.h"

enum {
    LARGEST_HEADER = 88,
    /* Without the priority flag btl/tcp would not write until the next progress. */
    DESCRIPTOR_FLAGS = MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP
                       | MCA_BTL_DES_SEND_ALWAYS_CALLBACK,
};

typedef struct waiting {
    struct waiting *next;
    osc_rdma_link_t *link;
    osc_rdma_fragment_t fragment;
} waiting_t;

static waiting_t *backlog;
static waiting_t **backlog_end = &backlog;

static size_t size_of(const osc_rdma_fragment_t *fragment)
{
    return sizeof *fragment + fragment->bytes;
}

static void on_sent(OSC_RDMA_UNUSED mca_btl_base_module_t *btl,
                    OSC_RDMA_UNUSED struct mca_btl_base_endpoint_t *endpoint,
                    mca_btl_base_descriptor_t *descriptor, int status)
{
    osc_rdma_link_t *link = descriptor->des_cbdata;
    if (OPAL_UNLIKELY(OPAL_SUCCESS != status) && !osc_rdma_host_is_finalizing()) {
        osc_rdma_abort("a message to rank %d was lost (error %d)", link->peer->rank, status);
    }
    osc_rdma_thread_add(&link->in_transit, -1);
}

static void on_loan_sent(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint,
                         mca_btl_base_descriptor_t *descriptor, int status)
{
    osc_rdma_link_t *link = descriptor->des_cbdata;
    osc_rdma_thread_add(&link->on_loan, -1);
    on_sent(btl, endpoint, descriptor, status);
}

static mca_btl_base_descriptor_t *allocate(osc_rdma_link_t *link, size_t bytes)
{
    return link->btl->btl_alloc(link->btl, link->endpoint, MCA_BTL_NO_ORDER,
                                sizeof(osc_rdma_fragment_t) + bytes, DESCRIPTOR_FLAGS);
}

mca_btl_base_descriptor_t *osc_rdma_link_borrow(osc_rdma_link_t *link, size_t bytes)
{
    return link->lacks_descriptors ? NULL : allocate(link, bytes);
}

char *osc_rdma_borrowed_payload(const mca_btl_base_descriptor_t *descriptor)
{
    return (char *) descriptor->des_segments[0].seg_addr.pval + sizeof(osc_rdma_fragment_t);
}

/* If the BTL is out of resources the descriptor is still ours. */
static bool hand_over(osc_rdma_link_t *link, mca_btl_base_descriptor_t *descriptor,
                      mca_btl_base_completion_fn_t callback)
{
    descriptor->des_cbfunc = callback;
    descriptor->des_cbdata = link;
    osc_rdma_thread_add(&link->in_transit, 1);
    const int status
        = link->btl->btl_send(link->btl, link->endpoint, descriptor, MCA_BTL_TAG_OSC_RDMA);
    if (OPAL_LIKELY(status >= 0) || OPAL_ERR_RESOURCE_BUSY == status) {
        return true;
    }
    if (OPAL_ERR_OUT_OF_RESOURCE != status && OPAL_ERR_TEMP_OUT_OF_RESOURCE != status) {
        osc_rdma_abort("cannot send to rank %d (error %d)", link->peer->rank, status);
    }
    osc_rdma_thread_add(&link->in_transit, -1);
    return false;
}

static void describe(opal_convertor_t *convertor, const void *payload, size_t bytes)
{
    OBJ_CONSTRUCT(convertor, opal_convertor_t);
    (void) opal_convertor_copy_and_prepare_for_send(
        ompi_mpi_local_convertor, &ompi_mpi_byte.dt.super, bytes, payload, 0, convertor);
}

/* A BTL takes a short message as a header, but a long one only through a convertor. */
static bool try_immediate(osc_rdma_link_t *link, const osc_rdma_fragment_t *fragment)
{
    mca_btl_base_module_t *btl = link->btl;
    const uint32_t flags = MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP;
    if (NULL == btl->btl_sendi) {
        return false;
    }
    if (size_of(fragment) <= LARGEST_HEADER) {
        return OPAL_SUCCESS
               == btl->btl_sendi(btl, link->endpoint, NULL, (void *) fragment, size_of(fragment), 0,
                                 MCA_BTL_NO_ORDER, flags, MCA_BTL_TAG_OSC_RDMA, NULL);
    }
    opal_convertor_t payload;
    describe(&payload, fragment + 1, fragment->bytes);
    const int status
        = btl->btl_sendi(btl, link->endpoint, &payload, (void *) fragment, sizeof *fragment,
                         fragment->bytes, MCA_BTL_NO_ORDER, flags, MCA_BTL_TAG_OSC_RDMA, NULL);
    OBJ_DESTRUCT(&payload);
    return OPAL_SUCCESS == status;
}

static bool try_descriptor(osc_rdma_link_t *link, const osc_rdma_fragment_t *fragment)
{
    mca_btl_base_descriptor_t *descriptor = allocate(link, fragment->bytes);
    if (NULL == descriptor) {
        return false;
    }
    memcpy(descriptor->des_segments[0].seg_addr.pval, fragment, size_of(fragment));
    if (hand_over(link, descriptor, on_sent)) {
        return true;
    }
    (void) link->btl->btl_free(link->btl, descriptor);
    return false;
}

/* btl/uct over posix can never allocate more than a short descriptor, and is slow to find out. */
static bool try_send(osc_rdma_link_t *link, const osc_rdma_fragment_t *fragment)
{
    if (link->lacks_descriptors || size_of(fragment) <= LARGEST_HEADER) {
        return try_immediate(link, fragment) || try_descriptor(link, fragment);
    }
    if (try_descriptor(link, fragment)) {
        return true;
    }
    link->lacks_descriptors = try_immediate(link, fragment);
    return link->lacks_descriptors;
}

static void keep(osc_rdma_link_t *link, const void *fragment, size_t bytes)
{
    waiting_t *waiting = malloc(offsetof(waiting_t, fragment) + bytes);
    if (NULL == waiting) {
        osc_rdma_abort("out of memory for a message to rank %d", link->peer->rank);
    }
    waiting->next = NULL;
    waiting->link = link;
    memcpy((char *) waiting + offsetof(waiting_t, fragment), fragment, bytes);
    osc_rdma_thread_add(&link->in_transit, 1);
    *backlog_end = waiting;
    backlog_end = &waiting->next;
}

void osc_rdma_link_send(osc_rdma_link_t *link, const osc_rdma_fragment_t *fragment)
{
    if (!try_send(link, fragment)) {
        keep(link, fragment, size_of(fragment));
    }
}

void osc_rdma_link_send_borrowed(osc_rdma_link_t *link, mca_btl_base_descriptor_t *descriptor,
                                 const osc_rdma_fragment_t *header)
{
    void *start = descriptor->des_segments[0].seg_addr.pval;
    memcpy(start, header, sizeof *header);
    if (!hand_over(link, descriptor, on_sent)) {
        keep(link, start, size_of(header));
        (void) link->btl->btl_free(link->btl, descriptor);
    }
}

bool osc_rdma_link_send_in_place(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                                 const void *payload)
{
    mca_btl_base_module_t *btl = link->btl;
    opal_convertor_t convertor;
    size_t bytes = header->bytes;
    describe(&convertor, payload, bytes);
    mca_btl_base_descriptor_t *descriptor
        = btl->btl_prepare_src(btl, link->endpoint, &convertor, MCA_BTL_NO_ORDER, sizeof *header,
                               &bytes, DESCRIPTOR_FLAGS);
    OBJ_DESTRUCT(&convertor);
    if (NULL == descriptor) {
        return false;
    }
    memcpy(descriptor->des_segments[0].seg_addr.pval, header, sizeof *header);
    osc_rdma_thread_add(&link->on_loan, 1);
    if (bytes == header->bytes && hand_over(link, descriptor, on_loan_sent)) {
        return true;
    }
    osc_rdma_thread_add(&link->on_loan, -1);
    (void) btl->btl_free(btl, descriptor);
    return false;
}

bool osc_rdma_backlog_exists(void)
{
    return NULL != __atomic_load_n(&backlog, __ATOMIC_RELAXED);
}

/* Drops what is for `forgotten`, or if that is NULL what can now be sent. */
static int sweep(const osc_rdma_link_t *forgotten)
{
    int dropped = 0;
    backlog_end = &backlog;
    while (NULL != *backlog_end) {
        waiting_t *waiting = *backlog_end;
        if (NULL != forgotten ? forgotten == waiting->link
                              : try_send(waiting->link, &waiting->fragment)) {
            *backlog_end = waiting->next;
            osc_rdma_thread_add(&waiting->link->in_transit, -1);
            free(waiting);
            dropped++;
        } else {
            backlog_end = &waiting->next;
        }
    }
    return dropped;
}

int osc_rdma_backlog_send(void)
{
    return sweep(NULL);
}

void osc_rdma_backlog_forget(const osc_rdma_link_t *link)
{
    (void) sweep(link);
}
