/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_async_progress: a thread that serves requests while the application computes.
 *
 * A carrier offers nothing to block on, so the thread polls: eagerly while fragments come, and ever
 * more rarely when none do. It lives only while some window has message peers. */
#include "compat/runtime.h"
#include "common/wait.h"
#include "transport/message/channel.h"

#include <pthread.h>
#include <signal.h>

enum { /* nanoseconds */
       EAGER_FOR = 200000,
       SHORTEST_SLEEP = 50000,
       LONGEST_SLEEP = 10000000,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake_up = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t lifetime = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static size_t windows;
static bool running;

static void doze(uint64_t nanoseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    nanoseconds += (uint64_t) until.tv_nsec;
    until.tv_sec += (time_t) (nanoseconds / 1000000000);
    until.tv_nsec = (long) (nanoseconds % 1000000000);
    pthread_mutex_lock(&mutex);
    if (running) {
        (void) pthread_cond_timedwait(&wake_up, &mutex, &until);
    }
    pthread_mutex_unlock(&mutex);
}

static void *poll_until_stopped(OSC_RDMA_UNUSED void *nothing)
{
    uint64_t last_served = 0;
    uint64_t sleep = SHORTEST_SLEEP;
    osc_rdma_is_progress_thread = true;
    while (OSC_RDMA_LOAD(&running) && !osc_rdma_ompi_is_tearing_down()) {
        /* Only what this thread takes in counts: while the application is in MPI, it serves. */
        const uint64_t before = OSC_RDMA_LOAD(&osc_rdma_messages.activity);
        opal_progress();
        if (before != OSC_RDMA_LOAD(&osc_rdma_messages.activity)) {
            last_served = osc_rdma_nanoseconds();
            sleep = SHORTEST_SLEEP;
        } else if (osc_rdma_nanoseconds() - last_served > EAGER_FOR) {
            doze(sleep);
            sleep = osc_rdma_min(sleep + sleep / 4, LONGEST_SLEEP);
        }
    }
    return NULL;
}

/* Returns what stood in the way, or NULL. */
static const char *start_thread(void)
{
    /* Such a PML has set its network up for the level that the program asked for. */
    if (!osc_rdma_btls_carry_messages() && !osc_rdma_ompi_granted_threads()) {
        return "with this PML, the program must ask for MPI_THREAD_MULTIPLE";
    }
    /* The application's signals are not for this thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    running = true;
    const int error = pthread_create(&thread, NULL, poll_until_stopped, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (0 != error) {
        running = false;
    }
    return 0 != error ? strerror(error) : NULL;
}

void osc_rdma_async_start(void)
{
    static bool warned;
    if (!osc_rdma_settings.async_progress) {
        return;
    }
    pthread_mutex_lock(&lifetime);
    const char *obstacle = 0 == windows++ ? start_thread() : NULL;
    if (NULL != obstacle && !warned) {
        warned = true;
        osc_rdma_help("no-progress-thread", opal_process_info.nodename, obstacle);
    }
    pthread_mutex_unlock(&lifetime);
}

void osc_rdma_async_stop(void)
{
    if (!osc_rdma_settings.async_progress) {
        return;
    }
    pthread_mutex_lock(&lifetime);
    if (0 == --windows && running) {
        pthread_mutex_lock(&mutex);
        OSC_RDMA_STORE(&running, false);
        pthread_cond_signal(&wake_up);
        pthread_mutex_unlock(&mutex);
        pthread_join(thread, NULL);
    }
    pthread_mutex_unlock(&lifetime);
}
