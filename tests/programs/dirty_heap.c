/* ranks: 2 */
/* Windows work when malloc returns no zeros, as in a program that has run for a while. btl/uct then
 * reports failures that never were: it reads a completion's status, which it has not set. */
#include <malloc.h>

#include "support.h"

int main(void)
{
    mallopt(M_PERTURB, 0x5a);
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, sizeof(int), MPI_COMM_WORLD);
        check_usable(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
