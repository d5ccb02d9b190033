/* ranks: 2 */
/* setups: node tcp sim-ugni */
/* limit: 180 */
/* 1,000 windows live at once each get their own data, at a cost in proportion. */
#include "scaling.h"

enum { WINDOWS = 1000, BYTES_PER_WINDOW = 256 * 1024 };

static void use_windows(int count)
{
    static window windows[WINDOWS];
    const int peer = 1 - world_rank(), descriptors = entry_count("/proc/self/fd");
    for (int i = 0; i < count; i++) {
        windows[i] = window_open(i % FLAVORS, sizeof(int), MPI_COMM_WORLD);
    }
    CHECK_AT_MOST(entry_count("/proc/self/fd"), descriptors + 16); /* the usual limit is 1,024 */
    for (int i = 0; i < count; i++) {
        MPI_Win_lock_all(0, windows[i].win);
        MPI_Put(&i, 1, MPI_INT, peer, windows[i].at[peer], 1, MPI_INT, windows[i].win);
        MPI_Win_flush_local(peer, windows[i].win);
    }
    for (int i = 0; i < count; i++) {
        MPI_Win_unlock_all(windows[i].win);
    }
    for (int i = 0; i < count; i++) {
        const int index = i * 7 % count; /* not the order of creation */
        local_begin(&windows[index]);
        CHECK(*(int *) windows[index].base, index);
        local_end(&windows[index]);
        window_close(&windows[index]);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_linear(use_windows, WINDOWS, BYTES_PER_WINDOW);
    MPI_Finalize();
    return 0;
}
