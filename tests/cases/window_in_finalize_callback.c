/* ranks: 2 */
/* A library may use, free and even create windows in the delete callback of an attribute on
 * MPI_COMM_SELF, which MPI_Finalize runs first. */
#include "check.h"
#include <unistd.h>

static window early;

static void add_late(window *w)
{
    int peer = 1 - w->rank, value = 6, before = -1;
    usleep(100000 * w->rank);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w->win);
    MPI_Fetch_and_op(&value, &before, MPI_INT, peer, w->at[peer], MPI_SUM, w->win);
    MPI_Win_unlock(peer, w->win);
    CHECK(before, 0);
    local_begin(w);
    CHECK(*(int *) w->base, value);
    local_end(w);
    window_close(w);
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void) comm, (void) key, (void) value, (void) state;
    add_late(&early);
    FOR_EACH_FLAVOR (f) {
        window late = window_open(f, sizeof(int), MPI_COMM_WORLD);
        add_late(&late);
    }
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int key;
    MPI_Init(&argc, &argv);
    early = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Finalize();
    return 0;
}
