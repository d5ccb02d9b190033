#include "report.h"

void work_on(int flavor, const char *name, double computing_seconds)
{
    const int64_t words[2] = {1, 2};
    int64_t old[2];
    window w = window_open(flavor, 64, MPI_COMM_WORLD);
    const int next = (w.rank + 1) % world_size();
    MPI_Win_set_name(w.win, name);
    for (const double end = seconds() + computing_seconds; 0 == w.rank && seconds() < end;) {
    }
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, w.win);
    MPI_Put(words, 2, MPI_INT64_T, next, w.at[next] + 16, 2, MPI_INT64_T, w.win);
    MPI_Fetch_and_op(&words[0], &old[0], MPI_INT64_T, next, w.at[next], MPI_SUM, w.win);
    MPI_Fetch_and_op(&words[1], &old[1], MPI_INT64_T, next, w.at[next], MPI_PROD, w.win);
    MPI_Win_unlock(next, w.win);
    CHECK(old[1], 1);
    window_close(&w);
}
