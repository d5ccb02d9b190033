/* ranks: 2 */
/* setups: node */
/* expect-abort: segments are private and nameless */
/* While windows are open their segments have no name, so a rank that is killed in an epoch leaves
 * no file. It ends the job, although the other rank waits for its lock. */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

/* Checks each of our mapped files that is not Open MPI's, and counts them. */
static int check_segments(void)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (NULL != maps && NULL != fgets(line, sizeof line, maps)) {
        if (NULL != strstr(line, "/memfd:osc_rdma") || NULL != strstr(line, "/dev/shm/osc_rdma")) {
            CHECK(NULL != strstr(line, "(deleted)"), true);
            count++;
        }
    }
    if (NULL != maps) {
        fclose(maps);
    }
    return count;
}

/* The arena and the mailbox stay open; all are made alike. */
static int check_permissions(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        char link[64], path[256] = "";
        struct stat file;
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, path, sizeof path - 1) > 0
            && 0 == strncmp(path, "/memfd:osc_rdma", 15)) {
            CHECK(fstat(descriptor, &file), 0);
            CHECK(file.st_mode & 0777, 0600);
            CHECK(file.st_nlink, 0);
            count++;
        }
    }
    return count;
}

int main(void)
{
    umask(0);
    MPI_Init(NULL, NULL);
    window allocated = window_open(ALLOCATE, 4096, MPI_COMM_WORLD);
    window created = window_open(CREATE, 4096, MPI_COMM_WORLD);
    CHECK(check_segments(), 5); /* the allocated window, and those two of each process */
    CHECK(check_permissions(), 2);
    if (1 == created.rank) {
        acquire(MPI_LOCK_EXCLUSIVE, 0, allocated.win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (1 == created.rank) {
        puts("segments are private and nameless");
        fflush(stdout);
        raise(SIGKILL);
    }
    acquire(MPI_LOCK_EXCLUSIVE, 0, allocated.win);
    MPI_Finalize();
    return 0;
}
