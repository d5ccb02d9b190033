/* Displaces a stock osc/rdma that is linked into libmpi, where a plugin of its name is ignored.
 *
 * Preloaded, this mca_osc_rdma_component takes the place of libmpi's in Open MPI's table of
 * built-in components. It needs only libc, so it is harmless in the shells and launchers that
 * inherit LD_PRELOAD; the plugin is loaded when Open MPI first calls the component. */
#include "compat/base.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef OSC_RDMA_PLUGIN /* The build gives the installed path. */
#define OSC_RDMA_PLUGIN "mca_osc_rdma.so"
#endif

/* MPI_MAX_LIBRARY_VERSION_STRING of the standard ABI, which is more than Open MPI's own. */
enum { LONGEST_VERSION = 8192 };

static int load_plugin(void);

__attribute__((visibility("default"))) ompi_osc_base_component_t mca_osc_rdma_component = {
    .osc_version = {
        OSC_RDMA_INTERFACE_VERSION,
        .mca_component_name = "rdma",
        .mca_register_component_params = load_plugin,
    },
};

typedef int version_fn_t(char *text, int *length);

/* Python loads libmpi with RTLD_LOCAL, which hides it from the default search. */
static version_fn_t *find_version_function(void)
{
    static const char name[] = "PMPI_Get_library_version";
    static const char *const libraries[] = {"libmpi.so.40", "libmpi_abi.so.1"};
    void *function = dlsym(RTLD_DEFAULT, name);
    for (size_t i = 0; NULL == function && i < OSC_RDMA_LENGTH(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (NULL != library) {
            function = dlsym(library, name);
            dlclose(library);
        }
    }
    return (version_fn_t *) function;
}

/* Checked before the plugin is loaded, since that would bring in the other release's libraries. */
static void require_same_release(void)
{
    char wanted[32], running[LONGEST_VERSION], release[32] = "";
    int length;
    version_fn_t *get_version = find_version_function();
    if (NULL == get_version || MPI_SUCCESS != get_version(running, &length)) {
        return; /* The plugin makes its own checks. */
    }
    snprintf(wanted, sizeof wanted, "%d.%d.%d", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
             OMPI_RELEASE_VERSION);
    if (1 == sscanf(running, "Open MPI v%31[0-9.]", release) && 0 != strcmp(release, wanted)) {
        fprintf(stderr,
                "osc-rdma was built for Open MPI %s, but this program runs on Open MPI %s.\n"
                "Build osc-rdma again with --with-ompi=PREFIX, or run without it.\n",
                wanted, release);
        exit(EXIT_FAILURE);
    }
}

/* A failure ends the process: Open MPI would pass over an error and use another component. */
static int load_plugin(void)
{
    require_same_release();
    void *plugin = dlopen(OSC_RDMA_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    const ompi_osc_base_component_t *component = NULL;
    if (NULL != plugin) {
        component = dlsym(plugin, "mca_osc_rdma_component");
    }
    if (NULL == component) {
        fprintf(stderr,
                "osc-rdma cannot load its plugin: %s\n"
                "Install it under the same path on every host, or run without it.\n",
                dlerror());
        exit(EXIT_FAILURE);
    }
    int status = component->osc_version.mca_register_component_params();
    mca_osc_rdma_component = *component;
    return status;
}
