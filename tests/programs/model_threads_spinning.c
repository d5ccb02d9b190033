/* ranks: 2 */
/* setups: node ofi-shm sim-ugni */
/* mca: mpi_yield_when_idle=0 */
/* alone */
/* As model_spinning, with threads. */
#include "model.h"

int main(void)
{
    return model_main(2);
}
