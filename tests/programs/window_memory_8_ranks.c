/* ranks: 8 */
/* setups: tcp sim-hosts */
/* nodes: 2 */
/* hosts: 5.0 */
/* limit: 300 */
/* A window costs a rank little memory. */
#include "window_memory.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    check_window_memory(32768, 16384);
    MPI_Finalize();
    return 0;
}
