/* Preloaded: sets each rank's clocks 1000 s further ahead, as if it ran on a host of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*next)(clockid_t, struct timespec *);
    static long shift;
    if (NULL == next) {
        const char *rank = getenv("OMPI_COMM_WORLD_RANK");
        shift = NULL != rank ? 1000 * strtol(rank, NULL, 10) : 0;
        *(void **) &next = dlsym(RTLD_NEXT, "clock_gettime");
    }
    const int status = next(clock, now);
    now->tv_sec += shift;
    return status;
}
