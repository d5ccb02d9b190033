/* ranks: 2 */
/* setups: node */
/* mca: osc_rdma_backing_directory=. */
/* mca: osc_sm_backing_directory=. */
/* mca: osc_sm_backing_directory=/dev/shm osc_rdma_backing_directory=. */
/* An allocated window's memory is a file in our backing directory or, if only that of osc/sm is
 * set, in that one. */
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "support.h"

/* Returns the directory of the file that is mapped at this address. */
static const char *directory_behind(const void *address)
{
    static char line[PATH_MAX + 128];
    char *path = NULL;
    FILE *maps = check_allocated(fopen("/proc/self/maps", "r"));
    while (NULL == path && NULL != fgets(line, sizeof line, maps)) {
        char *rest;
        const uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, NULL, 16);
        path = start <= (uintptr_t) address && (uintptr_t) address < end ? strchr(line, '/') : NULL;
    }
    fclose(maps);
    return NULL == path ? "(no file)" : dirname(path);
}

int main(void)
{
    char here[PATH_MAX];
    MPI_Init(NULL, NULL);
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    CHECK_TEXT(directory_behind(w.base), getcwd(here, sizeof here));
    check_usable(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
