#include "flavor.h"

#include <stdlib.h>
#include <string.h>

flavor_t flavor_named(const char *name)
{
    static const char *const names[NO_FLAVOR] = {"allocate", "create", "alloc_mem", "dynamic"};
    flavor_t flavor = ALLOCATE;
    while (NO_FLAVOR != flavor && 0 != strcmp(name, names[flavor])) {
        flavor++;
    }
    return flavor;
}

flavor_window_t flavor_open(flavor_t flavor, MPI_Aint bytes, bool touch)
{
    flavor_window_t window = {.flavor = flavor};
    if (ALLOCATE == flavor) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory, &window.win);
    } else if (ALLOC_MEM == flavor) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &window.memory);
    } else {
        window.memory = malloc((size_t) bytes);
    }
    if (touch) {
        memset(window.memory, 1, (size_t) bytes);
    }
    if (DYNAMIC == flavor) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
    } else if (ALLOCATE != flavor) {
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
    }
    return window;
}

void flavor_close(flavor_window_t *window)
{
    if (DYNAMIC == window->flavor) {
        MPI_Win_detach(window->win, window->memory);
    }
    MPI_Win_free(&window->win);
    if (ALLOC_MEM == window->flavor) {
        MPI_Free_mem(window->memory);
    } else if (ALLOCATE != window->flavor) {
        free(window->memory);
    }
}

void flavor_gather_bases(const flavor_window_t *window, MPI_Aint *bases)
{
    MPI_Aint address = 0;
    if (DYNAMIC == window->flavor) {
        MPI_Get_address(window->memory, &address);
    }
    MPI_Allgather(&address, 1, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);
}
