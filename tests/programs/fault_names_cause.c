/* ranks: 2 */
/* setups: node */
/* mca: osc_rdma_backing_directory=/proc */
/* routes: mapped=message unmapped=message */
/* expect-output: Cause: no shared memory from /proc */
/* expect-output: \A(?!([\s\S]*?cannot create a window){2}) */
/* A shared window has no slower path to fall back on, so fails, and says why, once. */
#include "faults.h"

int main(void)
{
    window w;
    faults_init();
    check_outcome(&w, try_window(&w, SHARED, SMALL_BYTES), REFUSED);
    check_recovered();
    MPI_Finalize();
    return 0;
}
