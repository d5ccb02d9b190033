/* ranks: 6 */
/* Under ulimit -v with 256 MiB to spare, a window of eight bytes leaves room for an array of
 * 128 MiB. A quality goal. */
#include "resources.h"
#include <sys/resource.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    rlim_t limit = status_bytes("VmSize:") + (256 << 20);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    window w = window_open(CREATE, sizeof(long), MPI_COMM_WORLD);
    void *volatile array = malloc(128 << 20);
    CHECK(array != NULL, 1);
    free(array);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
