/* ranks: 2 */
/* setups: node tcp sim-full */
/* expect-abort: MPI_Put */
/* expect-output: target 1\b */
/* expect-output: \b4000\b */
/* expect-output: \b(24|4023|4024)\b */
/* expect-output: epoch.*lock */
/* Under the fatal error handler, an access outside the window is explained first: the call, the
 * target, the bytes and the epoch. */
#include "support.h"

int main(void)
{
    const int values[6] = {0};
    MPI_Init(NULL, NULL);
    window w = window_open(ALLOCATE, 4016, MPI_COMM_WORLD);
    if (0 == w.rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
        MPI_Put(values, 6, MPI_INT, 1, 4000, 6, MPI_INT, w.win);
        MPI_Win_unlock(1, w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
