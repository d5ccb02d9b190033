/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/host.h"

#include <stdarg.h>
#include <stdio.h>

#include "ompi/mca/bml/base/base.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/mca/pml/base/base.h"
#include "ompi/request/request.h"
#include "ompi/runtime/mpiruntime.h"
#include "opal/mca/btl/base/base.h"
#include "opal/util/show_help.h"
#if OMPI_MAJOR_VERSION >= 5
#include "opal/mca/pmix/pmix-internal.h"
#else
#include "ompi/mca/mtl/base/base.h"
#include "opal/mca/pmix/pmix.h"
#endif

#include "osc_rdma_build.h"

enum { ANNOUNCEMENT_SECONDS = 10 };

static char announcement_key[] = "osc.rdma.build";
static char announcement[] = OSC_RDMA_VERSION;

static bool threads_are_ours;
static void (*deliver)(const char *data, size_t bytes);

bool osc_rdma_host_is_starting(void)
{
    return mca_base_framework_is_open(&ompi_bml_base_framework);
}

bool osc_rdma_host_matches(void)
{
    const mca_base_component_t *pml = NULL;
    if (!opal_list_is_empty(&ompi_pml_base_framework.framework_components)) {
        pml = ((mca_base_component_list_item_t *) opal_list_get_first(
                   &ompi_pml_base_framework.framework_components))
                  ->cli_component;
    }
    return (NULL == pml
            || (OMPI_MAJOR_VERSION == pml->mca_component_major_version
                && OMPI_MINOR_VERSION == pml->mca_component_minor_version))
           && sizeof(ompi_win_t) == ompi_win_t_class.cls_sizeof
           && sizeof(ompi_communicator_t) == ompi_communicator_t_class.cls_sizeof
           && sizeof(ompi_datatype_t) == ompi_datatype_t_class.cls_sizeof
           && sizeof(ompi_request_t) == ompi_request_t_class.cls_sizeof
           && sizeof(ompi_op_t) == ompi_op_t_class.cls_sizeof;
}

void osc_rdma_host_enable_threads(void)
{
    threads_are_ours = !opal_using_threads();
    ompi_mpi_thread_multiple = true;
    opal_set_using_threads(true);
}

void osc_rdma_host_start_btls(void)
{
#if OMPI_MAJOR_VERSION >= 5
    /* Leave it to ob1 if that will be tried: started this early, btl/sm finds no single-copy
     * mechanism, which would slow its large messages. */
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &ompi_pml_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        if (0 == strcmp(item->cli_component->mca_component_name, "ob1")) {
            return;
        }
    }
    (void) mca_bml_base_init(false, ompi_mpi_thread_multiple);
#endif
}

/* btl/sm needs all of the node's processes at once, and on both sides, before its first send. */
static void connect_node(void)
{
    size_t known = 0;
    size_t local = 0;
    ompi_proc_t **procs = ompi_proc_get_allocated(&known);
    if (NULL == procs) {
        return;
    }
    for (size_t i = 0; i < known; i++) {
        if (procs[i] == ompi_proc_local() || OPAL_PROC_ON_LOCAL_NODE(procs[i]->super.proc_flags)) {
            procs[local++] = procs[i];
        }
    }

    opal_bitmap_t reachable;
    OBJ_CONSTRUCT(&reachable, opal_bitmap_t);
    if (OPAL_SUCCESS == opal_bitmap_init(&reachable, (int) local)) {
        (void) mca_bml.bml_add_procs(local, procs, &reachable);
    }
    OBJ_DESTRUCT(&reachable);
    free(procs);
}

bool osc_rdma_host_btls_ready(void)
{
    if (!mca_bml_base_inited() || NULL == mca_bml.bml_add_procs) {
        return false;
    }
    OPAL_THREAD_LOCK(&mca_bml_lock);
    if (NULL == ompi_proc_local()->proc_endpoints[OMPI_PROC_ENDPOINT_TAG_BML]) {
        connect_node();
    }
    OPAL_THREAD_UNLOCK(&mca_bml_lock);
    return true;
}

bool osc_rdma_host_has_network_btl(void)
{
    if (!mca_bml_base_inited() || NULL == mca_bml.bml_add_procs) {
        return false;
    }
    mca_btl_base_selected_module_t *item;
    OPAL_LIST_FOREACH (item, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        const char *name = item->btl_component->btl_version.mca_component_name;
        if (0 != strcmp(name, "self") && 0 != strcmp(name, "vader")
            && 0 != strncmp(name, "sm", 2)) {
            return true;
        }
    }
    return false;
}

const char *osc_rdma_host_mtl(void)
{
#if OMPI_MAJOR_VERSION < 5
    if (osc_rdma_host_pml_is("cm") && NULL != ompi_mtl_base_selected_component) {
        return ompi_mtl_base_selected_component->mtl_version.mca_component_name;
    }
#endif
    return NULL;
}

bool osc_rdma_host_pml_is(const char *name)
{
    return 0 == strcmp(name, mca_pml_base_selected_component.pmlm_version.mca_component_name);
}

bool osc_rdma_host_is_local(ompi_group_t *group, int rank)
{
    /* All of this node's processes exist, but on 4.1 a group may hold only their names. */
    const ompi_proc_t *proc = ompi_group_peer_lookup_existing(group, rank);
    if (NULL == proc) {
        proc = (const ompi_proc_t *) ompi_proc_lookup(ompi_group_get_proc_name(group, rank));
    }
    return NULL != proc
           && (proc == ompi_proc_local() || OPAL_PROC_ON_LOCAL_NODE(proc->super.proc_flags));
}

bool osc_rdma_host_is_multithreaded(void)
{
    return opal_using_threads() && !threads_are_ours;
}

bool osc_rdma_host_is_finalizing(void)
{
    return ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

bool osc_rdma_host_completes_remotely(const mca_btl_base_module_t *btl)
{
    const char *name = btl->btl_component->btl_version.mca_component_name;
#if OMPI_MAJOR_VERSION >= 5
    /* btl/uct sets the flag, yet calls back a short put as soon as it is posted. */
    return 0 != (btl->btl_flags & MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION)
           && (0 != strcmp(name, "uct") || NULL == btl->btl_flush);
#else
    /* There is no flag. Of the BTLs without a flush, only vader completes early. */
    return 0 == strcmp(name, "ofi") || (NULL == btl->btl_flush && 0 != strcmp(name, "vader"));
#endif
}

/* Our messages are sent as one piece, but a BTL may hand them over with an empty second one. */
static void deliver_segments(const mca_btl_base_segment_t *segments)
{
    deliver(segments[0].seg_addr.pval, segments[0].seg_len);
}

#if OMPI_MAJOR_VERSION >= 5
static void on_message(OSC_RDMA_UNUSED mca_btl_base_module_t *btl,
                       const mca_btl_base_receive_descriptor_t *descriptor)
{
    deliver_segments(descriptor->des_segments);
}
#else
static void on_message(OSC_RDMA_UNUSED mca_btl_base_module_t *btl,
                       OSC_RDMA_UNUSED mca_btl_base_tag_t tag,
                       mca_btl_base_descriptor_t *descriptor, OSC_RDMA_UNUSED void *data)
{
    deliver_segments(descriptor->des_segments);
}
#endif

int osc_rdma_host_listen(void (*receive)(const char *data, size_t bytes))
{
    deliver = receive;
    return mca_bml.bml_register(MCA_BTL_TAG_OSC_RDMA, on_message, NULL);
}

int osc_rdma_host_allgather(const void *mine, void *all, size_t bytes, ompi_communicator_t *comm)
{
    return comm->c_coll->coll_allgather(mine, (int) bytes, MPI_BYTE, all, (int) bytes, MPI_BYTE,
                                        comm, comm->c_coll->coll_allgather_module);
}

int osc_rdma_host_allreduce(uint64_t *words, int count, ompi_op_t *op, ompi_communicator_t *comm)
{
    return comm->c_coll->coll_allreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, op, comm,
                                        comm->c_coll->coll_allreduce_module);
}

void osc_rdma_host_announce(void)
{
    int status;
    OPAL_MODEX_SEND_STRING(status,
#if OMPI_MAJOR_VERSION >= 5
                           PMIX_GLOBAL,
#else
                           OPAL_PMIX_GLOBAL,
#endif
                           announcement_key, announcement, sizeof announcement);
    (void) status;
}

static bool is_announcement(const void *theirs, size_t bytes)
{
    return sizeof announcement == bytes && 0 == memcmp(theirs, announcement, bytes);
}

/* The modex macros would wait for ever for a key that a process on another node never puts. */
bool osc_rdma_host_has_announced(ompi_proc_t *proc)
{
    int seconds = ANNOUNCEMENT_SECONDS;
#if OMPI_MAJOR_VERSION >= 5
    pmix_proc_t name;
    pmix_info_t timeout;
    pmix_value_t *value = NULL;
    OPAL_PMIX_CONVERT_NAME(&name, &proc->super.proc_name);
    PMIX_INFO_LOAD(&timeout, PMIX_TIMEOUT, &seconds, PMIX_INT);
    const bool same = PMIX_SUCCESS == PMIx_Get(&name, announcement_key, &timeout, 1, &value)
                      && NULL != value && PMIX_BYTE_OBJECT == value->type
                      && is_announcement(value->data.bo.bytes, value->data.bo.size);
    PMIX_INFO_DESTRUCT(&timeout);
    if (NULL != value) {
        PMIX_VALUE_RELEASE(value);
    }
#else
    opal_list_t directives;
    opal_value_t *timeout = OBJ_NEW(opal_value_t);
    opal_value_t *value = NULL;
    OBJ_CONSTRUCT(&directives, opal_list_t);
    timeout->key = strdup(OPAL_PMIX_TIMEOUT);
    timeout->type = OPAL_INT;
    timeout->data.integer = seconds;
    opal_list_append(&directives, &timeout->super);
    const bool same
        = OPAL_SUCCESS
              == opal_pmix.get(&proc->super.proc_name, announcement_key, &directives, &value)
          && NULL != value && OPAL_BYTE_OBJECT == value->type
          && is_announcement(value->data.bo.bytes, (size_t) value->data.bo.size);
    OPAL_LIST_DESTRUCT(&directives);
    if (NULL != value) {
        OBJ_RELEASE(value);
    }
#endif
    return same;
}

bool osc_rdma_host_errors_are_fatal(const ompi_win_t *win)
{
#if OMPI_MAJOR_VERSION >= 5
    if (win->error_handler == &ompi_mpi_errors_abort.eh) {
        return true;
    }
#endif
    return win->error_handler == &ompi_mpi_errors_are_fatal.eh;
}

bool osc_rdma_help(const char *topic, ...)
{
#ifdef OSC_RDMA_HELP_DIR
    static bool located;
    if (!__atomic_exchange_n(&located, true, __ATOMIC_RELAXED)) {
        (void) opal_show_help_add_dir(OSC_RDMA_HELP_DIR);
    }
#endif
    va_list arguments;
    va_start(arguments, topic);
    char *text = opal_show_help_vstring("help-osc-rdma.txt", topic, true, arguments);
    va_end(arguments);
    if (NULL != text) {
        (void) fputs(text, stderr);
        free(text);
        return true;
    }
    return false;
}

void osc_rdma_abort(const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!osc_rdma_help("transport-failed", opal_process_info.nodename, cause)) {
        (void) fprintf(stderr, "osc/rdma cannot go on: %s\n", cause);
    }
    (void) ompi_mpi_abort(MPI_COMM_WORLD, MPI_ERR_INTERN);
    abort();
}
