/* Makes each rank say what served its first window. It is linked into the benchmark programs, and
 * preloaded into NWChem, through MPI's profiling interface; no timed call passes through it but
 * window creation, which pays one test.
 *
 *   witness|RANK|MPI LIBRARY|OSC PLUGINS LOADED|ROUTES|BTL|LENIENT|
 *
 * Only this project's component sets the info keys behind the last three. At exit, rank 0 prints
 * the time since that window as the kernel "whole_run", which leaves out the launcher's start-up.
 */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TEXT = 4096, VALUE = 200 };

static bool testified;
static int rank = -1;
static struct timespec first_window;

/* The osc plugins in this process, with commas between them. Open MPI unloads those it excludes. */
static void list_plugins(char *list)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (NULL == maps) {
        return;
    }
    char line[TEXT];
    while (NULL != fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (NULL != path && NULL != strstr(path, "/mca_osc_") && NULL == strstr(list, path)) {
            size_t used = strlen(list);
            snprintf(list + used, TEXT - used, "%s%s", used > 0 ? "," : "", path);
        }
    }
    fclose(maps);
}

static void read_key(MPI_Win win, const char *key, char *value)
{
    MPI_Info info;
    int found;
    PMPI_Win_get_info(win, &info);
    PMPI_Info_get(info, key, VALUE - 1, value, &found);
    PMPI_Info_free(&info);
}

static int testify(int status, const MPI_Win *win)
{
    if (testified || MPI_SUCCESS != status) {
        return status;
    }
    testified = true;
    char library[MPI_MAX_LIBRARY_VERSION_STRING], plugins[TEXT] = "";
    char routes[VALUE] = "", btl[VALUE] = "", lenient[VALUE] = "";
    int length;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    list_plugins(plugins);
    read_key(*win, "osc_rdma_routes", routes);
    read_key(*win, "osc_rdma_btl", btl);
    read_key(*win, "osc_rdma_lenient", lenient);
    printf("\nwitness|%d|%s|%s|%s|%s|%s|\n", rank, library, plugins, routes, btl, lenient);
    fflush(stdout);
    clock_gettime(CLOCK_MONOTONIC, &first_window);
    return status;
}

__attribute__((destructor)) static void report_whole_run(void)
{
    if (0 == rank) {
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("\nwhole_run %.1f\n", 1e9 * (double) (end.tv_sec - first_window.tv_sec)
                                         + (double) (end.tv_nsec - first_window.tv_nsec));
        fflush(stdout);
    }
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    return testify(PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win), win);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    return testify(PMPI_Win_create(base, size, disp_unit, info, comm, win), win);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    return testify(PMPI_Win_create_dynamic(info, comm, win), win);
}
