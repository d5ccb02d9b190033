/* ranks: 4 */
/* hosts: 5.0+ */
/* setups: node message tcp ofi-shm sim-full sim-hosts */
/* mca: accelerator=sim */
/* expect-output: (?i)accelerator|GPU|device memory */
/* With no BTL that reaches it, window memory on an accelerator is refused with a message: on all
 * ranks, even if only one has it. An attach of it fails too. */
#include "device.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const array_t device = array_make(true);
    for (int everywhere = 0; everywhere < 2; everywhere++) {
        int host;
        MPI_Win win;
        void *base = everywhere || 3 == world_rank() ? device.address : &host;
        CHECK_CLASS(MPI_Win_create(base, sizeof host, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win),
                    MPI_ERR_WIN);
    }

    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    CHECK(MPI_SUCCESS != MPI_Win_attach(w.win, device.address, sizeof(int)), true);
    check_usable(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
