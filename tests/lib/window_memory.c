#include "window_memory.h"

#include <malloc.h>

enum { WINDOWS = 16 };

typedef struct {
    double heap, shared;
} footprint_t;

static double shared_bytes_mapped(void)
{
    double bytes = 0;
    char line[1024], access[8];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (unsigned long start, end; NULL != fgets(line, sizeof line, maps);) {
        if (3 == sscanf(line, "%lx-%lx %7s", &start, &end, access) && 's' == access[3]) {
            bytes += (double) (end - start);
        }
    }
    fclose(maps);
    return bytes;
}

static footprint_t footprint(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const struct mallinfo2 heap = mallinfo2();
    return (footprint_t){(double) (heap.uordblks + heap.hblkhd), shared_bytes_mapped()};
}

/* Contacts one peer, and those of the barrier. */
static MPI_Win used_window(void)
{
    static int64_t memory;
    const int64_t one = 1;
    MPI_Win win;
    MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&one, 1, MPI_INT64_T, (world_rank() + 1) % world_size(), 0, 1, MPI_INT64_T, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(memory, 1);
    return win;
}

void check_window_memory(double most_heap, double most_shared)
{
    MPI_Win windows[1 + WINDOWS];
    windows[WINDOWS] = used_window(); /* pays for what the process needs once */
    const footprint_t before = footprint();
    for (int i = 0; i < WINDOWS; i++) {
        windows[i] = used_window();
    }
    const footprint_t after = footprint();
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_free(&windows[i]);
    }
    /* What stays is the process's: buffers that are made on first use, which timing decides. */
    double heap = (after.heap - footprint().heap) / WINDOWS / world_size();
    const double shared = (after.shared - before.shared) / WINDOWS;
    MPI_Allreduce(MPI_IN_PLACE, &heap, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (0 == world_rank()) {
        printf("a window of %d ranks: %.0f bytes of heap a rank, %.0f shared bytes a node\n",
               world_size(), heap, shared);
        CHECK_AT_MOST(heap, most_heap);
        CHECK_AT_MOST(shared, most_shared);
    }
    MPI_Win_free(&windows[WINDOWS]);
}
