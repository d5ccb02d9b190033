/* Calls the preloaded shim as Open MPI calls a built-in component. With an argument, it poses as
 * an Open MPI whose version string is that. */
#include "ompi_config.h"

#include "mpi.h"
#include "ompi/mca/osc/osc.h"

#include <dlfcn.h>
#include <stdio.h>

/* Its header needs PMIx's, which mpicc may not find. */
int opal_init_util(int *argc, char ***argv);

static const char *posed_version;

__attribute__((visibility("default"))) int PMPI_Get_library_version(char *text, int *length)
{
    if (NULL == posed_version) {
        int (*real)(char *, int *) = dlsym(RTLD_NEXT, "PMPI_Get_library_version");
        return real(text, length);
    }
    *length = snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "%s", posed_version);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    posed_version = argc > 1 ? argv[1] : NULL;
    opal_init_util(&argc, &argv);
    ompi_osc_base_component_t *component = dlsym(RTLD_DEFAULT, "mca_osc_rdma_component");
    if (NULL == component || 0 != component->osc_version.mca_register_component_params()
        || NULL == component->osc_select) {
        return 2;
    }
    puts("the plugin took over");
    return 0;
}
