/* Runs the component's check of its host alone, so that a test can compile it with other headers.
 */
#include "compat/host.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    const bool matches = osc_rdma_host_matches();
    MPI_Finalize();
    return !matches;
}
