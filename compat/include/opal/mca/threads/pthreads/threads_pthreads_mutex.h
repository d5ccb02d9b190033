/* Stands in for a header that opal/mca/threads/mutex.h includes and 5.0 does not install. It maps
 * the names that the installed headers use onto POSIX threads, whose types libopen-pal shares. */
#ifndef OSC_RDMA_COMPAT_MUTEX_H
#define OSC_RDMA_COMPAT_MUTEX_H

/* The installed headers count on getting these from here. */
#include "opal/class/opal_object.h"
#include "opal/constants.h"
#include "opal/util/show_help.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

typedef pthread_mutex_t opal_thread_internal_mutex_t;
typedef pthread_cond_t opal_thread_internal_cond_t;

#define OPAL_THREAD_INTERNAL_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define OPAL_THREAD_INTERNAL_COND_INITIALIZER PTHREAD_COND_INITIALIZER

#define opal_thread_internal_mutex_lock pthread_mutex_lock
#define opal_thread_internal_mutex_trylock(mutex) (0 != pthread_mutex_trylock(mutex))
#define opal_thread_internal_mutex_unlock pthread_mutex_unlock
#define opal_thread_internal_mutex_destroy pthread_mutex_destroy

/* The installed headers never ask for a recursive one. */
#define opal_thread_internal_mutex_init(mutex, recursive) pthread_mutex_init(mutex, NULL)

#define opal_thread_internal_cond_init(condition) pthread_cond_init(condition, NULL)
#define opal_thread_internal_cond_signal pthread_cond_signal
#define opal_thread_internal_cond_destroy pthread_cond_destroy

#endif
