/* ranks: 2 */
/* setups: node tcp sim-ugni */
/* mca: osc=rdma,sm */
/* limit: 600 */
/* slow */
/* 10,000 windows, made, used and freed one after another, leave no memory, descriptor, mapping or
 * file. The simulated NIC also fails the job if they leave a registration. osc/ucx is left out,
 * since on 5.0.7 it grows the heap even by declining windows. */
#include <unistd.h>

#include "resources.h"

/* A leak of one allocation, of 16 bytes, in the windows of one flavor is above the slack. */
enum { WARM_UP = 300, CYCLES = 10000, HEAP_SLACK = 48 * 1024, MAPPING_SLACK = 8 };

static void cycle(int first, int last)
{
    for (int i = first; i < last; i++) {
        const int peer = 1 - world_rank(), values[2] = {i, i};
        window w = window_open(i % FLAVORS, 4096, MPI_COMM_WORLD);
        MPI_Datatype strided = committed_vector(2, 1, 2, MPI_INT);
        MPI_Request request;
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Raccumulate(values, 2, MPI_INT, peer, w.at[peer], 1, strided, MPI_SUM, w.win, &request);
        MPI_Type_free(&strided);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        CHECK(((int *) w.base)[2], i);
        local_end(&w);
        window_close(&w);
    }
}

int main(void)
{
    /* A directory of its own, since other jobs make files too. */
    const char *scratch = getenv("TMPDIR");
    char directory[4096];
    snprintf(directory, sizeof directory, "%s/osc-rdma-test.XXXXXX",
             NULL == scratch ? "/dev/shm" : scratch);
    if (NULL == mkdtemp(directory)) {
        perror(directory);
        return 1;
    }
    setenv("OMPI_MCA_osc_rdma_backing_directory", directory, 1);
    MPI_Init(NULL, NULL);

    cycle(0, WARM_UP);
    const int descriptors = entry_count("/proc/self/fd"), mappings = mapping_count();
    const long long heap = heap_bytes();
    cycle(WARM_UP, WARM_UP + CYCLES);
    const int files = entry_count(directory);
    MPI_Barrier(MPI_COMM_WORLD);
    rmdir(directory);

    CHECK(files, 0);
    CHECK_AT_MOST(heap_bytes() - heap, HEAP_SLACK);
    CHECK_AT_MOST(entry_count("/proc/self/fd"), descriptors);
    CHECK_AT_MOST(mapping_count(), mappings + MAPPING_SLACK);
    MPI_Finalize();
    return 0;
}
