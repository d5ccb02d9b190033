/* ranks: 2 */
/* setups: node message tcp */
/* A rank turns off its core dumps while a window lives, as a library that holds a key does. Its
 * window can still be reached, also while it is outside MPI for a moment. A quality goal. The
 * simulated NIC cannot reach such a process. */
#include "check.h"
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As for an ordinary user: root may copy from any process. */
static void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    CHECK(syscall(SYS_capset, &header, none), 0);
}

int main(int argc, char **argv)
{
    drop_capabilities();
    MPI_Init(&argc, &argv);
    window w = window_open(CREATE, sizeof(long), MPI_COMM_WORLD);
    if (w.rank == 1)
        CHECK(prctl(PR_SET_DUMPABLE, 0), 0);
    MPI_Win_fence(0, w.win);
    long value = 42;
    if (w.rank == 0)
        MPI_Put(&value, 1, MPI_LONG, 1, 0, 1, MPI_LONG, w.win);
    else
        usleep(100000);
    MPI_Win_fence(0, w.win);
    if (w.rank == 1)
        CHECK(*(long *) w.base, 42);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
