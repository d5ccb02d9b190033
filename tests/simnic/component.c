/* The simulated NIC as an MCA component: parameters, the module, endpoints. */
#include "sim.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

sim_config_t sim_config;
mca_btl_base_module_t sim_module;
SIM_EXPORT sim_probe_t mca_btl_sim_probe;
SIM_EXPORT extern mca_btl_base_component_t mca_btl_sim_component;

void sim_violation(const char *format, ...)
{
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "simulated NIC, rank %u (btl_sim_profile=%s btl_sim_seed=%llu): %s\n",
            (unsigned) OPAL_PROC_MY_NAME.vpid, sim_config.profile_name, sim_config.seed, what);
    abort();
}

static bool reaches(const opal_proc_t *proc)
{
    return !sim_config.traits.odd_peers_only
           || 1 == (proc->proc_name.vpid + OPAL_PROC_MY_NAME.vpid) % 2;
}

static int add_procs(mca_btl_base_module_t *btl, size_t count, opal_proc_t **procs,
                     sim_endpoint_t **endpoints, opal_bitmap_t *reachable)
{
    (void) btl;
    for (size_t i = 0; i < count; i++) {
        if (!reaches(procs[i])) {
            endpoints[i] = NULL;
            continue;
        }
        endpoints[i] = calloc(1, sizeof(sim_endpoint_t));
        if (NULL == endpoints[i]) {
            return OPAL_ERR_OUT_OF_RESOURCE;
        }
        endpoints[i]->name = procs[i]->proc_name;
        sim_memory_adopt(endpoints[i]);
        if (NULL != reachable) {
            opal_bitmap_set_bit(reachable, (int) i);
        }
    }
    return OPAL_SUCCESS;
}

/* The bml never deletes the endpoints of a BTL that does not send, so all last until finalize. */
static int del_procs(mca_btl_base_module_t *btl, size_t count, opal_proc_t **procs,
                     sim_endpoint_t **endpoints)
{
    (void) btl, (void) count, (void) procs, (void) endpoints;
    return OPAL_SUCCESS;
}

static int finalize(mca_btl_base_module_t *btl)
{
    (void) btl;
    sim_queue_close();
    sim_memory_close();
    return OPAL_SUCCESS;
}

/* The bml lists a BTL that does not send only if it claims fetching atomics. One with none claims
 * them all the same, as btl/uct does, and only its atomic flags tell. */
static uint32_t module_flags(const sim_traits_t *traits)
{
    uint32_t flags = MCA_BTL_FLAGS_RDMA | MCA_BTL_FLAGS_ATOMIC_FOPS;
    flags |= traits->nonfetching_atomics ? MCA_BTL_FLAGS_ATOMIC_OPS : 0;
    flags |= traits->flush ? MCA_BTL_FLAGS_RDMA_FLUSH : 0;
#ifdef MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION
    flags |= traits->remote_completion ? MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION : 0;
#endif
#ifdef MCA_BTL_FLAGS_ACCELERATOR_RDMA
    flags |= sim_config.accelerator ? MCA_BTL_FLAGS_ACCELERATOR_RDMA : 0;
#endif
    return flags;
}

/* With no MCA_BTL_FLAGS_SEND it carries no message, and ob1 leaves it out of its own RDMA. */
static void describe_module(const sim_traits_t *traits)
{
    sim_module = (mca_btl_base_module_t){
        .btl_component = &mca_btl_sim_component,
        .btl_eager_limit = 4096,
        .btl_exclusivity = MCA_BTL_EXCLUSIVITY_LOW,
        .btl_latency = 1000,
        .btl_flags = module_flags(traits),
        .btl_atomic_flags = (uint32_t) traits->atomic_flags,
        .btl_registration_handle_size = (size_t) traits->handle_size,
        .btl_get_limit = (size_t) traits->get_limit,
        .btl_get_alignment = (size_t) traits->get_alignment,
        .btl_put_limit = (size_t) traits->put_limit,
        .btl_put_alignment = (size_t) traits->put_alignment,
        .btl_get_local_registration_threshold = (size_t) traits->get_threshold,
        .btl_put_local_registration_threshold = (size_t) traits->put_threshold,
        .btl_add_procs = add_procs,
        .btl_del_procs = del_procs,
        .btl_finalize = finalize,
        .btl_register_mem = sim_register,
        .btl_deregister_mem = sim_deregister,
        .btl_flush = traits->flush ? sim_flush : NULL,
    };
    sim_operations_install(&sim_module);
}

static mca_btl_base_module_t **init(int *count, bool progress_threads, bool mpi_threads)
{
    (void) progress_threads, (void) mpi_threads;
    *count = 0;
    if (NULL == sim_config.profile || '\0' == sim_config.profile[0]) {
        return NULL;
    }
    mca_btl_base_module_t **modules = malloc(sizeof(mca_btl_base_module_t *));
    if (NULL == modules) {
        return NULL;
    }
    sim_traits_resolve();
    describe_module(&sim_config.traits);
    sim_memory_open();
    sim_queue_open();
    if (sim_config.fail_registration > 0 && sim_config.fail_rank == (int) OPAL_PROC_MY_NAME.vpid) {
        mca_btl_sim_probe.fail_after = (uint64_t) sim_config.fail_registration - 1;
        mca_btl_sim_probe.fail_count = 1;
    }
    modules[0] = &sim_module;
    *count = 1;
    return modules;
}

static void parameter(const char *name, mca_base_var_type_t type, void *storage, const char *help)
{
    mca_base_component_var_register(&mca_btl_sim_component.btl_version, name, help, type, NULL, 0,
                                    0, OPAL_INFO_LVL_9, MCA_BASE_VAR_SCOPE_READONLY, storage);
}

static int register_parameters(void)
{
    sim_config = (sim_config_t){.seed = 1, .strict = true};
    parameter("profile", MCA_BASE_VAR_TYPE_STRING, (void *) &sim_config.profile,
              "full, ofi, uct, ugni, efa or minimal. Without one the NIC is off");
    parameter("seed", MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, &sim_config.seed,
              "Seed of every random choice");
    parameter("latency_us", MCA_BASE_VAR_TYPE_INT, &sim_config.latency_us,
              "Microseconds before an operation takes effect");
    parameter("strict", MCA_BASE_VAR_TYPE_BOOL, &sim_config.strict,
              "Abort when an advertised limit is ignored; else answer OPAL_ERR_NOT_AVAILABLE");
    parameter("accelerator", MCA_BASE_VAR_TYPE_BOOL, &sim_config.accelerator,
              "Set MCA_BTL_FLAGS_ACCELERATOR_RDMA, and reach the test accelerator's memory");
    parameter("fail_registration", MCA_BASE_VAR_TYPE_INT, &sim_config.fail_registration,
              "Fail this registration, counted from 1, on the rank btl_sim_fail_rank");
    parameter("fail_rank", MCA_BASE_VAR_TYPE_INT, &sim_config.fail_rank,
              "The rank that btl_sim_fail_registration applies to");
    sim_traits_register(&mca_btl_sim_component.btl_version);
    return OPAL_SUCCESS;
}

SIM_EXPORT mca_btl_base_component_t mca_btl_sim_component = {
    .btl_version
    = {MCA_BTL_DEFAULT_VERSION("sim"), .mca_register_component_params = register_parameters},
    .btl_init = init,
    .btl_progress = sim_progress,
};
