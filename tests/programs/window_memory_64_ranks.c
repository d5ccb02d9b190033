/* ranks: 64 */
/* setups: tcp sim-hosts */
/* nodes: 8 */
/* hosts: 5.0 */
/* limit: 300 */
/* slow */
/* A window costs a rank hardly more at 64 ranks than at 8. */
#include "window_memory.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    check_window_memory(32768, 16384);
    MPI_Finalize();
    return 0;
}
