/* ranks: 2 */
/* The types of MPI_Type_create_f90_real and _integer are predefined, so every accumulate and
 * atomic takes them. Where the library cannot make them, the case is skipped. */
#include "support.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype real, integer;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int available = MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real) == MPI_SUCCESS
                    && MPI_Type_create_f90_integer(9, &integer) == MPI_SUCCESS;
    if (!available)
        return skip("this Open MPI was built without Fortran");
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(double), MPI_COMM_WORLD);
        double half = 0.5, before = -1;
        int zero = 0, five = 5, was[2] = {-1, -1};
        MPI_Aint word = w.at[peer] + (MPI_Aint) sizeof half;
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Accumulate(&half, 1, real, peer, w.at[peer], 1, real, MPI_SUM, w.win);
        MPI_Fetch_and_op(&half, &before, real, peer, w.at[peer], MPI_SUM, w.win);
        MPI_Compare_and_swap(&five, &zero, &was[0], integer, peer, word, w.win);
        MPI_Fetch_and_op(&five, &was[1], integer, peer, word, MPI_MAX, w.win);
        MPI_Win_unlock(peer, w.win);
        CHECK(before, half);
        CHECK(was[0], 0);
        CHECK(was[1], five);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
