/* ranks: 3 */
/* setups: node message */
/* expect-output: \A(?!(?s:.*)said only once(?s:.*)said only once(?s:.*)said only once(?s:.*)said only once)(?s:.*)Call: +MPI_Win_lock */
/* On a shared window, epochs of different kinds may run into each other, as on osc/sm. The job says
 * so, but not for each call. */
#include "support.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank(), next = (rank + 1) % 3, previous = (rank + 2) % 3, one = 1;
    MPI_Group targets = group_of_rank(next), origins = group_of_rank(previous);
    MPI_Win win;
    int *mine;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
#define ADD() MPI_Accumulate(&one, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_SUM, win)

    MPI_Win_fence(0, win);
    ADD();
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    ADD();
    MPI_Win_unlock(next, win);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock_all(0, win);
    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    ADD();
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(*mine, 3);
    MPI_Win_unlock_all(win);

    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    ADD();
    MPI_Win_unlock(next, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(*mine, 4);

    MPI_Group_free(&targets);
    MPI_Group_free(&origins);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
