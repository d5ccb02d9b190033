/* SPDX-License-Identifier: BSD-3-Clause */
/* The component: its life in the process, and which windows it bids for. */
#include "ompi/runtime/mpiruntime.h"
#include "osc_rdma_access.h"
#include "osc_rdma_words.h"
#include "path/settings.h"

enum { DECLINED = -1, PRIORITY_UNDER_MTL = 5 };

static int component_open(void)
{
    if (!osc_rdma_host_is_starting()) {
        return OMPI_SUCCESS;
    }
    if (!osc_rdma_host_matches()) {
        osc_rdma_help("wrong-host", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
        return OMPI_ERR_NOT_AVAILABLE;
    }
    if (osc_rdma_settings.async_progress) {
        osc_rdma_host_enable_threads();
    }
    osc_rdma_host_start_btls();
    osc_rdma_host_announce();
    return OMPI_SUCCESS;
}

static int component_init(OSC_RDMA_UNUSED bool progress_threads, OSC_RDMA_UNUSED bool mpi_threads)
{
    osc_rdma_params_check();
    osc_rdma_paths_init();
    osc_rdma_requests_init();
    return OMPI_SUCCESS;
}

static int component_finalize(void)
{
    osc_rdma_paths_finalize();
    osc_rdma_requests_finalize();
    return OMPI_SUCCESS;
}

static const ompi_osc_base_component_t *rival(const char *name)
{
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &ompi_osc_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        if (0 == strcmp(name, item->cli_component->mca_component_name)) {
            return (const ompi_osc_base_component_t *) item->cli_component;
        }
    }
    return NULL;
}

static bool uses_listed_mtl(void)
{
    const char *mtl = osc_rdma_host_mtl();
    unsigned listed = 0;
    if (NULL != mtl && NULL != osc_rdma_params.mtls) {
        (void) osc_rdma_read_words(osc_rdma_params.mtls, &mtl, 1, &listed);
    }
    return 0 != listed;
}

static bool is_on_one_node(ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (!osc_rdma_host_is_local(group, rank)) {
            return false;
        }
    }
    return true;
}

/* Ranks do not confer here, so this looks only at what is the same on all of them. */
static int component_query(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                           ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    const int priority = (int) osc_rdma_min(osc_rdma_params.priority, INT_MAX);
    if (MPI_WIN_FLAVOR_SHARED == flavor || is_on_one_node(comm->c_local_group)) {
        return priority;
    }
    if (osc_rdma_host_pml_is("ucx") && osc_rdma_params_is_default("priority")) {
        const ompi_osc_base_component_t *ucx = rival("ucx");
        if (NULL != ucx && ucx->osc_query(win, base, size, disp_unit, comm, info, flavor) >= 0) {
            OSC_RDMA_VERBOSE(10, "declines a window across nodes under pml/ucx, in favour of "
                                 "osc/ucx; --mca osc rdma forces it");
            return DECLINED;
        }
    }
    if (!osc_rdma_host_has_network_btl()) {
        OSC_RDMA_VERBOSE(10, "declines a window across nodes: no BTL for a network is up");
        return DECLINED;
    }
    return uses_listed_mtl() ? PRIORITY_UNDER_MTL : priority;
}

/* If only some ranks have this component, one of them is followed by a rank that has not. Their
 * collectives would not match, so there is no way to go on. */
static void check_next_rank(ompi_communicator_t *comm)
{
    static opal_vpid_t last_checked = OPAL_VPID_INVALID;
    const int next = (ompi_comm_rank(comm) + 1) % ompi_comm_size(comm);
    ompi_proc_t *proc = ompi_comm_peer_lookup(comm, next);
    const opal_process_name_t name = proc->super.proc_name;
    if (proc == ompi_proc_local() || name.jobid != OPAL_PROC_MY_NAME.jobid
        || name.vpid == OSC_RDMA_LOAD(&last_checked)) {
        return;
    }
    if (!osc_rdma_host_has_announced(proc)) {
        osc_rdma_help("mixed-job", ompi_comm_rank(comm), opal_process_info.nodename, next);
        (void) ompi_mpi_abort(comm, MPI_ERR_WIN);
    }
    OSC_RDMA_STORE(&last_checked, name.vpid);
}

static int component_select(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                            ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    check_next_rank(comm);
    return osc_rdma_window_create(win, base, size, disp_unit, comm, info, flavor, model);
}

ompi_osc_base_component_t mca_osc_rdma_component = {
    .osc_version = {OMPI_OSC_BASE_VERSION_3_0_0, .mca_component_name = "rdma",
                    MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                          OMPI_RELEASE_VERSION),
                    .mca_open_component = component_open,
                    .mca_register_component_params = osc_rdma_params_register},
    .osc_data = {.param_field = MCA_BASE_METADATA_PARAM_NONE},
    .osc_init = component_init,
    .osc_query = component_query,
    .osc_select = component_select,
    .osc_finalize = component_finalize,
};
