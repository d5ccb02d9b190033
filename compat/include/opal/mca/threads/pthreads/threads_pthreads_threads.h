/* Stands in for a header that opal/mca/threads/threads.h includes and 5.0 does not install. */
#ifndef OSC_RDMA_COMPAT_THREADS_H
#define OSC_RDMA_COMPAT_THREADS_H

#include <pthread.h>
#include <signal.h>

/* libopen-pal points this at sched_yield or nanosleep, as threads_pthreads_yield_strategy says. */
OPAL_DECLSPEC extern void (*opal_threads_pthreads_yield_fn)(void);

static inline void opal_thread_yield(void)
{
    opal_threads_pthreads_yield_fn();
}

#endif
