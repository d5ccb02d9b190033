/* ranks: 2 */
/* setups: node copy message tcp ofi-shm sim-full sim-minimal */
/* limit: 300 */
/* slow */
/* alone */
/* One get, one accumulate and one strided get-accumulate of more than 2 GiB each reach every
 * element. It needs a little over 4 GiB of memory. */
#include "support.h"

enum { COUNT = (1 << 28) + 4096, BLOCK = 4096 };

/* Element i must be factor * i. */
static void check_multiples(const int64_t *data, int64_t factor)
{
    int64_t wrong = 0;
    for (int64_t i = 0; i < COUNT; i++) {
        wrong += data[i] != factor * i;
    }
    CHECK(wrong, 0);
}

int main(void)
{
    MPI_Win win;
    MPI_Init(NULL, NULL);
    const bool is_origin = 0 == world_rank();
    int64_t *data = zeroed(COUNT * sizeof *data);
    for (int64_t i = 0; !is_origin && i < COUNT; i++) {
        data[i] = i;
    }
    MPI_Win_create(data, is_origin ? 0 : (MPI_Aint) (COUNT * sizeof *data), 1, MPI_INFO_NULL,
                   MPI_COMM_WORLD, &win);

    MPI_Win_fence(0, win);
    if (is_origin) {
        MPI_Get(data, COUNT, MPI_INT64_T, 1, 0, COUNT, MPI_INT64_T, win);
    }
    MPI_Win_fence(0, win);
    check_multiples(data, 1);

    MPI_Win_fence(0, win);
    if (is_origin) {
        MPI_Accumulate(data, COUNT, MPI_INT64_T, 1, 0, COUNT, MPI_INT64_T, MPI_SUM, win);
    }
    MPI_Win_fence(0, win);
    check_multiples(data, is_origin ? 1 : 2);

    /* Both sides walk their blocks backwards, from the last. */
    MPI_Datatype backwards = committed_vector(COUNT / BLOCK, BLOCK, -BLOCK, MPI_INT64_T);
    if (is_origin) {
        MPI_Get_accumulate(NULL, 0, MPI_INT64_T, data + COUNT - BLOCK, 1, backwards, 1,
                           (MPI_Aint) ((COUNT - BLOCK) * sizeof *data), 1, backwards, MPI_NO_OP,
                           win);
    }
    MPI_Win_fence(0, win);
    check_multiples(data, 2);

    MPI_Type_free(&backwards);
    MPI_Win_free(&win);
    free(data);
    MPI_Finalize();
    return 0;
}
