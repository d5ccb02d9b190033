/* ranks: 3 */
/* setups: node tcp */
/* expect-abort: ^osc-rdma: race: in window "fatal", MPI_Put on rank . and MPI_Put on rank . */
/* expect-abort: \A(?![\s\S]*went on) */
/* Level 2 ends the job at the first race. One rank's setting has all of them check. */
#include "races.h"

int main(void)
{
    if (TARGET == rank_before_init()) {
        setenv("OMPI_MCA_osc_rdma_check", "2", 1);
    }
    MPI_Init(NULL, NULL);
    window w = scene_open("fatal");
    MPI_Win_fence(0, w.win);
    if (TARGET != w.rank) {
        PUT(&w, &w.rank, 0);
    }
    MPI_Win_fence(0, w.win);
    puts("went on");
    window_close(&w);
    MPI_Finalize();
    return 0;
}
