/* ranks: 4 */
/* setups: sim-hosts */
/* mca: btl_sim_profile=efa */
/* mca: btl_sim_profile=uct btl_sim_atomic_flags=0 */
/* mca: btl_sim_odd_peers_only=1 */
/* routes: self=direct mapped=direct unmapped=copy+mailbox remote=*message btl=* */
/* Random legal programs whose puts and gets go by the NIC, and may be overtaken by the locks and
 * signals that go by message. See model.h. */
#include "model.h"
#include "nic.h"

/* The routes that this test accepts would also fit a run that left the NIC idle. */
int MPI_Finalize(void)
{
    uint64_t counts[] = {nic_probe()->puts, nic_probe()->gets};
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(counts[0] > 0 && counts[1] > 0, true);
    return PMPI_Finalize();
}

int main(void)
{
    return model_main(1);
}
