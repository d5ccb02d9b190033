/* ranks: 2 */
/* hosts: 5.0+ */
/* mca: accelerator=sim */
/* Origin, result and compare buffers on an accelerator, all or some of them, with contiguous and
 * derived datatypes, to a peer and to oneself. See device.h. */
#include "device.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    const array_t host[] = {array_make(false), array_make(false)};
    const array_t device[] = {array_make(true), array_make(true), array_make(true)};
    const int rank = world_rank(), peer = 1 - rank;
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, LENGTH * sizeof(int), MPI_COMM_WORLD);
        every_operation(&(trial_t){w.win, peer, w.at[peer], device[0], device[1], device[2]});
        every_operation(&(trial_t){w.win, rank, w.at[rank], device[0], device[1], device[2]});

        /* Each flavor has another buffer as the only one on the device. */
        every_operation(&(trial_t){
            w.win, peer, w.at[peer], ALLOCATE == f ? device[0] : host[0],
            CREATE == f ? device[1] : host[1],
            DYNAMIC == f ? device[2] : (array_t){host[0].address + 8, host[0].view + 8}});
        local_begin(&w);
        CHECK(*(int *) w.base, 50);
        local_end(&w);
        window_close(&w);
    }
    free(host[0].address);
    free(host[1].address);
    MPI_Finalize();
    return 0;
}
