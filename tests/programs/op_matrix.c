/* ranks: 2 */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* mca: osc_rdma_buffer_size=1000 */
/* Every operation on every type gives the standard's result. See op_matrix.h. */
#include "op_matrix.h"

int main(void)
{
    return op_matrix_main();
}
