/* ranks: 3 */
/* setups: ucx-shm ucx-tcp ofi-shm */
/* A window may end in the middle of a 64-bit word. A software NIC copies with memcpy, so under
 * AddressSanitizer a read of all that word would end a correct program. */
#include "support.h"

enum { RANKS = 3, MOST = 9 };

static int first_value(int rank, int index)
{
    return 100 * rank + index + 1;
}

static void fetch_from(const window *w, int target, int first, int count, MPI_Op op)
{
    const int zeros[MOST] = {0};
    int got[MOST];
    MPI_Get_accumulate(zeros, count, MPI_INT, got, count, MPI_INT, target,
                       w->at[target] + first * (MPI_Aint) sizeof(int), count, MPI_INT, op, w->win);
    MPI_Win_flush(target, w->win);
    for (int i = 0; i < count; i++) {
        CHECK(got[i], first_value(target, first + i));
    }
}

static void read_window_of(int flavor, int count)
{
    window w = window_open(flavor, (size_t) count * sizeof(int), MPI_COMM_WORLD);
    local_begin(&w);
    for (int i = 0; i < count; i++) {
        ((int *) w.base)[i] = first_value(w.rank, i);
    }
    local_end(&w);
    MPI_Win_lock_all(0, w.win);
    for (int target = 0; target < RANKS; target++) {
        for (int first = 0; first < count; first++) {
            fetch_from(&w, target, first, count - first, MPI_NO_OP);
            fetch_from(&w, target, first, count - first, MPI_MAX);
        }
    }
    MPI_Win_unlock_all(w.win);
    window_close(&w);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        read_window_of(f, 1);
        read_window_of(f, MOST);
    }
    MPI_Finalize();
    return 0;
}
