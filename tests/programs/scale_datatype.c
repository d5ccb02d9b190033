/* ranks: 2 */
/* long */
/* setups: node copy message tcp sim-full */
/* limit: 180 */
/* Put, accumulate and get through a datatype of a million irregular blocks, at a cost in
 * proportion. The host's own description of the type takes most of the memory. */
#include "scaling.h"

enum { BLOCKS = 1000000, BYTES_PER_BLOCK = 400, STRIDE = 4 };

static int starts[BLOCKS], lengths[BLOCKS], values[2 * BLOCKS], fetched[2 * BLOCKS];

static void transfer(const window *w, int blocks, int count)
{
    MPI_Datatype type;
    MPI_Type_indexed(blocks, lengths, starts, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
    MPI_Put(values, count, MPI_INT, 1, w->at[1], 1, type, w->win);
    MPI_Win_flush(1, w->win);
    MPI_Accumulate(values, count, MPI_INT, 1, w->at[1], 1, type, MPI_SUM, w->win);
    MPI_Win_flush(1, w->win);
    MPI_Get(fetched, count, MPI_INT, 1, w->at[1], 1, type, w->win);
    MPI_Type_free(&type);
    MPI_Win_unlock(1, w->win);
    for (int i = 0; i < count; i++) {
        CHECK(fetched[i], 2 * values[i]);
    }
}

static void use_blocks(int blocks)
{
    int count = 0;
    for (int i = 0; i < blocks; i++) {
        starts[i] = STRIDE * i + (0 == i % 3);
        lengths[i] = 1 + i % 2;
        for (int k = 0; k < lengths[i]; k++) {
            values[count++] = starts[i] + k;
        }
    }
    window w = window_open(CREATE, (size_t) blocks * STRIDE * sizeof(int), MPI_COMM_WORLD);
    if (0 == w.rank) {
        transfer(&w, blocks, count);
    }
    local_begin(&w);
    for (int i = 0; 1 == w.rank && i < STRIDE * blocks; i++) {
        const int block = i / STRIDE;
        CHECK(((int *) w.base)[i],
              i >= starts[block] && i < starts[block] + lengths[block] ? 2 * i : 0);
    }
    local_end(&w);
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_linear(use_blocks, BLOCKS, BYTES_PER_BLOCK);
    MPI_Finalize();
    return 0;
}
