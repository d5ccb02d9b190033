/* ranks: 2 */
/* setups: node copy message tcp sim-ugni */
/* limit: 180 */
/* 100,000 regions are attached and written in scattered order, at a cost in proportion. */
#include "scaling.h"

/* SCATTER has no factor in common with the counts, so that its multiples visit every region. */
enum { REGIONS = 100000, SCATTER = 7919, BYTES_PER_REGION = 1024 };

static struct {
    int64_t value, gap;
} regions[REGIONS];

static int64_t indices[REGIONS];

static int scattered(int i, int count)
{
    return (int) ((int64_t) i * SCATTER % count);
}

static void use_regions(int count)
{
    const int peer = 1 - world_rank();
    MPI_Aint mine, bases[2];
    MPI_Win win;
    memset(regions, 0, sizeof regions);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int i = 0; i < count; i++) {
        indices[i] = i + 1;
        MPI_Win_attach(win, &regions[scattered(i, count)].value, sizeof(int64_t));
    }
    MPI_Get_address(regions, &mine);
    MPI_Allgather(&mine, 1, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);

    MPI_Win_fence(0, win);
    for (int i = 0; i < count; i++) {
        const int index = scattered(count - 1 - i, count);
        MPI_Put(&indices[index], 1, MPI_INT64_T, peer,
                bases[peer] + index * (MPI_Aint) sizeof regions[0], 1, MPI_INT64_T, win);
    }
    MPI_Win_fence(0, win);
    for (int i = 0; i < count; i++) {
        CHECK(regions[i].value, i + 1);
        CHECK(regions[i].gap, 0);
        MPI_Win_detach(win, &regions[i].value);
    }
    MPI_Win_free(&win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_linear(use_regions, REGIONS, BYTES_PER_REGION);
    MPI_Finalize();
    return 0;
}
