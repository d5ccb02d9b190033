/* ranks: 2 */
/* A target that only calls MPI_Win_test still makes progress: the origin's accumulate
 * finishes, and so does a long message that the origin needs before it can complete. */
#include "check.h"

enum { N = 1 << 18 };
static int message[N];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Group world, other;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof message, MPI_COMM_WORLD);
        if (w.rank == 0) {
            MPI_Request request;
            for (int i = 0; i < N; i++)
                message[i] = i + f;
            MPI_Win_post(other, 0, w.win);
            MPI_Isend(message, N, MPI_INT, peer, 0, w.comm, &request);
            for (int done = 0; !done;)
                MPI_Win_test(w.win, &done);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            for (int i = 0; i < N; i++)
                CHECK(((int *) w.base)[i], i + f);
        } else {
            MPI_Recv(message, N, MPI_INT, peer, 0, w.comm, MPI_STATUS_IGNORE);
            MPI_Win_start(other, 0, w.win);
            MPI_Accumulate(message, N, MPI_INT, peer, w.at[peer], N, MPI_INT, MPI_SUM, w.win);
            MPI_Win_complete(w.win);
        }
        window_close(&w);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
