/* SPDX-License-Identifier: BSD-3-Clause */
/* The component: its life in the process, its transports, and which windows it bids for. */
#include "compat/btl.h"
#include "compat/host.h"
#include "compat/runtime.h"
#include "memory/heap.h"
#include "observe/observe.h"
#include "ompi/runtime/mpiruntime.h"
#include "osc_rdma.h"
#include "protocol/indirect.h"
#include "transport/copy/copy.h"
#include "transport/direct/direct.h"
#include "transport/message/message.h"
#include "transport/rdma/rdma.h"
#include "transport/ucx/ucx.h"
#include "window/params.h"
#include "window/request.h"
#include "window/window.h"

const osc_rdma_transport_t *const osc_rdma_transports[] = {
    &osc_rdma_direct_transport, &osc_rdma_copy_transport,    &osc_rdma_btl_transport,
    &osc_rdma_ucx_transport,    &osc_rdma_message_transport, NULL,
};

_Static_assert(OSC_RDMA_LENGTH(osc_rdma_transports) <= OSC_RDMA_MOST_TRANSPORTS + 1,
               "there is room");

/* The first call from Open MPI, so nothing of it has been touched yet. */
static int component_register(void)
{
    return osc_rdma_host_matches() ? osc_rdma_params_register() : OMPI_ERR_NOT_AVAILABLE;
}

static int component_open(void)
{
    if (!osc_rdma_ompi_is_starting()) {
        return OMPI_SUCCESS;
    }
    if (osc_rdma_settings.async_progress) {
        osc_rdma_ompi_enable_threads();
    }
    osc_rdma_ompi_start_btls();
    osc_rdma_ompi_announce();
    osc_rdma_observe_announce();
    return OMPI_SUCCESS;
}

static int component_init(OSC_RDMA_UNUSED bool progress_threads, OSC_RDMA_UNUSED bool mpi_threads)
{
    osc_rdma_params_check();
    osc_rdma_elements_init();
    osc_rdma_contexts_init();
    osc_rdma_mappings_init();
    osc_rdma_arena_init();
    osc_rdma_heap_init();
    osc_rdma_requests_init();
    osc_rdma_observe_init();
    osc_rdma_ompi_before_finalize(osc_rdma_windows_drain);
    return OMPI_SUCCESS;
}

static int component_finalize(void)
{
    osc_rdma_ompi_before_finalize(NULL);
    osc_rdma_observe_finalize();
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        if (NULL != osc_rdma_transports[i]->finalize) {
            osc_rdma_transports[i]->finalize();
        }
    }
    osc_rdma_requests_finalize();
    osc_rdma_rounds_finalize();
    osc_rdma_heap_finalize();
    osc_rdma_arena_finalize();
    osc_rdma_mappings_finalize();
    osc_rdma_contexts_finalize();
    return OMPI_SUCCESS;
}

/* Messages reach wherever MPI_Send does, so every rank can give the same answer with no conferring.
 */
static int component_query(OSC_RDMA_UNUSED ompi_win_t *win, OSC_RDMA_UNUSED void **base,
                           OSC_RDMA_UNUSED size_t size, OSC_RDMA_UNUSED osc_rdma_unit_t disp_unit,
                           OSC_RDMA_UNUSED ompi_communicator_t *comm,
                           OSC_RDMA_UNUSED opal_info_t *info, OSC_RDMA_UNUSED int flavor)
{
    return (int) osc_rdma_min(osc_rdma_settings.priority, INT_MAX);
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
    if (!osc_rdma_ompi_has_announced(proc)) {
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
    .osc_version
    = {OSC_RDMA_INTERFACE_VERSION, .mca_component_name = "rdma",
       MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                             OMPI_RELEASE_VERSION),
       .mca_open_component = component_open, .mca_register_component_params = component_register},
    .osc_data = {.param_field = MCA_BASE_METADATA_PARAM_NONE},
    .osc_init = component_init,
    .osc_query = component_query,
    .osc_select = component_select,
    .osc_finalize = component_finalize,
};

OSC_RDMA_LIST_COMPONENT
