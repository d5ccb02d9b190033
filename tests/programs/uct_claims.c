/* ranks: 2 */
/* setups: uct */
/* routes: none */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=posix */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=cma */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=sysv */
/* expect-output: no BTL with RDMA and atomics reaches all ranks */
/* The software transports of btl/uct claim atomics that they lack. Asked for the rdma path alone,
 * every rank gets an error rather than a call through a null pointer. */
#include "opal_config.h"

#include "opal/mca/btl/base/base.h"

#include "resources.h"

static bool uct_claims_atomics(void)
{
    opal_list_t *modules = check_allocated(find_symbol("mca_btl_base_modules_initialized"));
    mca_btl_base_selected_module_t *item;
    OPAL_LIST_FOREACH (item, modules, mca_btl_base_selected_module_t) {
        if (0 == strcmp("uct", item->btl_component->btl_version.mca_component_name)) {
            return 0 != (item->btl_module->btl_flags & MCA_BTL_FLAGS_ATOMIC_FOPS);
        }
    }
    return false;
}

int main(void)
{
    MPI_Win win;
    int memory = 0;
    MPI_Init(NULL, NULL);
    CHECK(uct_claims_atomics(), true);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win),
                MPI_ERR_WIN);
    MPI_Finalize();
    return 0;
}
