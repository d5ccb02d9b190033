/*
 * Preloaded: a poll that finds nothing gives up the processor. The thread of libfabric's sockets
 * provider polls without a pause while it awaits an answer, and ignores mpi_yield_when_idle. With
 * more threads than cores, each round trip would cost a time slice.
 */
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>

__attribute__((visibility("default"))) int epoll_wait(int set, struct epoll_event *events, int room,
                                                      int timeout)
{
    const int ready = epoll_pwait(set, events, room, timeout, NULL);
    if (0 == ready && 0 == timeout) {
        sched_yield();
    }
    return ready;
}
