/* ranks: 3 */
/* setups: node */
/* mca: pml=ob1 */
/* A window over large blocks from MPI_Alloc_mem, created or attached, is reached by loads and
 * stores: here the kernel refuses to copy, and the target is outside MPI. A rank with other memory
 * is reached as before. */
#include <unistd.h>

#include "copy_refused.h"

enum { ORIGIN, TARGET, OTHER, RANKS };
enum { LARGE = 1 << 20, SKEW = 24, CELLS = 1000 };

static void reach_absent_target(MPI_Win win, MPI_Aint at, volatile long *mine)
{
    static long ones[CELLS], former[CELLS];
    for (int i = 0; i < CELLS; i++) {
        ones[i] = 1;
    }
    if (ORIGIN == world_rank()) {
        await_rank(TARGET);
        MPI_Put(ones, CELLS - 1, MPI_LONG, TARGET, at + 8, CELLS - 1, MPI_LONG, win);
        MPI_Win_flush(TARGET, win);
        MPI_Get_accumulate(ones, CELLS, MPI_LONG, former, CELLS, MPI_LONG, TARGET, at, CELLS,
                           MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(TARGET, win);
        CHECK(former[0] + former[CELLS - 1], 1);
    } else if (TARGET == world_rank()) {
        signal_rank(ORIGIN);
        while (2 != mine[CELLS - 1]) {
            usleep(1000);
        }
    }
}

static void on_created_window(bool other_is_private)
{
    static long private[CELLS];
    char *block;
    MPI_Win win;
    MPI_Alloc_mem(LARGE, MPI_INFO_NULL, &block);
    memset(block, 0, LARGE);
    long *mine = other_is_private && OTHER == world_rank() ? private : (long *) (block + SKEW);
    MPI_Win_create(mine, CELLS * sizeof(long), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK(has_route(win, "node:direct"), !other_is_private || OTHER == world_rank());
    if (other_is_private) {
        const long value = 7 + world_rank();
        MPI_Win_fence(0, win);
        MPI_Put(&value, 1, MPI_LONG, (world_rank() + 1) % RANKS, 0, 1, MPI_LONG, win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        CHECK(mine[0], 7 + (world_rank() + RANKS - 1) % RANKS);
    } else {
        refuse_cross_process_copy();
        MPI_Win_lock_all(0, win);
        reach_absent_target(win, 0, mine);
        MPI_Win_unlock_all(win);
    }
    MPI_Win_free(&win);
    MPI_Free_mem(block);
}

int main(void)
{
    MPI_Win dynamic;
    MPI_Aint at[RANKS], address;
    long *attached, first;
    MPI_Init(NULL, NULL);
    on_created_window(true);

    /* The list of regions is still read by the kernel, so have that done first. */
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &dynamic);
    MPI_Alloc_mem(LARGE, MPI_INFO_NULL, &attached);
    memset(attached, 0, LARGE);
    MPI_Win_attach(dynamic, attached, LARGE);
    MPI_Get_address(attached, &address);
    MPI_Allgather(&address, 1, MPI_AINT, at, 1, MPI_AINT, MPI_COMM_WORLD);
    MPI_Win_lock_all(0, dynamic);
    MPI_Get(&first, 1, MPI_LONG, TARGET, at[TARGET], 1, MPI_LONG, dynamic);
    MPI_Win_flush(TARGET, dynamic);
    MPI_Barrier(MPI_COMM_WORLD);

    on_created_window(false);
    reach_absent_target(dynamic, at[TARGET], attached);
    MPI_Win_unlock_all(dynamic);
    MPI_Win_free(&dynamic);
    MPI_Free_mem(attached);
    MPI_Finalize();
    return 0;
}
