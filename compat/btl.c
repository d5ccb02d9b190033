/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/btl.h"

#include "ompi/mca/bml/base/base.h"
#include "ompi/mca/pml/base/base.h"
#include "ompi/runtime/mpiruntime.h"

static void (*deliver)(const char *data, size_t bytes);

void osc_rdma_ompi_start_btls(void)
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

/* Where the PML needs no BTL, one that reaches nobody is no error, but the BML would say that the
 * job aborts. The parameter is read-only, so this writes its storage. */
static void accept_unreachable_peers(void)
{
    bool *shows_errors = NULL;
    const int index = mca_base_var_find("ompi", "bml", "r2", "show_unreach_errors");
    if (!osc_rdma_ompi_pml_is("ob1") && index >= 0
        && OPAL_SUCCESS == mca_base_var_get_value(index, &shows_errors, NULL, NULL)) {
        assert(NULL != shows_errors);
        *shows_errors = false;
    }
}

bool osc_rdma_ompi_btls_ready(void)
{
    if (!mca_bml_base_inited() || NULL == mca_bml.bml_add_procs) {
        return false;
    }
    OPAL_THREAD_LOCK(&mca_bml_lock);
    if (NULL == ompi_proc_local()->proc_endpoints[OMPI_PROC_ENDPOINT_TAG_BML]) {
        accept_unreachable_peers();
        connect_node();
    }
    OPAL_THREAD_UNLOCK(&mca_bml_lock);
    return true;
}

bool osc_rdma_ompi_pml_is(const char *name)
{
    return 0 == strcmp(name, mca_pml_base_selected_component.pmlm_version.mca_component_name);
}

bool osc_rdma_ompi_completes_remotely(const mca_btl_base_module_t *btl)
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

bool osc_rdma_ompi_reaches_accelerator(OSC_RDMA_UNUSED const mca_btl_base_module_t *btl)
{
#if OMPI_MAJOR_VERSION >= 5
    return MCA_BTL_FLAGS_ACCELERATOR_RDMA == (btl->btl_flags & MCA_BTL_FLAGS_ACCELERATOR_RDMA);
#else
    return false;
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

int osc_rdma_ompi_listen(void (*receive)(const char *data, size_t bytes))
{
    deliver = receive;
    return mca_bml.bml_register(MCA_BTL_TAG_OSC_RDMA, on_message, NULL);
}
