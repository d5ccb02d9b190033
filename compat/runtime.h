/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of Open MPI in this process, and what it knows of the job. */
#ifndef OSC_RDMA_COMPAT_RUNTIME_H
#define OSC_RDMA_COMPAT_RUNTIME_H

#include "compat/base.h"

/* Whether MPI is being initialised, rather than looked at by a tool such as ompi_info. */
bool osc_rdma_ompi_is_starting(void);

/* Switches Open MPI's locks on. Only of use before its transports start. */
void osc_rdma_ompi_enable_threads(void);

/* Whether the program itself asked for MPI_THREAD_MULTIPLE. */
bool osc_rdma_ompi_granted_threads(void);

/* Whether several threads may be inside MPI at once. On 4.1 opal_using_threads() is true for every
 * level but MPI_THREAD_SINGLE. */
bool osc_rdma_ompi_has_threads(void);

/* Has MPI_Finalize call this first, while other ranks still answer. NULL ends that. */
void osc_rdma_ompi_before_finalize(void (*callback)(void));

/* Whether MPI_Finalize ends a communicator, rather than the end of a session. */
bool osc_rdma_ompi_ends_with_world(const ompi_communicator_t *comm);

/* Call this for each window. From then on, the next function can tell. */
void osc_rdma_ompi_watch_for_teardown(void);

/* Whether Open MPI is freeing what the program has left, so that other ranks no longer answer.
 * With sessions that may be long after MPI_Finalize, and may happen more than once. */
bool osc_rdma_ompi_is_tearing_down(void);

/* Whether a member of a group is on this node. Unlike a plain lookup, it makes no ompi_proc_t. */
bool osc_rdma_ompi_is_local(ompi_group_t *group, int rank);

/* Whether it was started with this process, rather than spawned or connected to. */
bool osc_rdma_ompi_is_in_our_job(ompi_group_t *group, int rank);

/* Publishes a value while MPI starts, and reads another process's. That gives its size, or 0. */
void osc_rdma_ompi_publish(const char *key, const void *value, size_t bytes);
size_t osc_rdma_ompi_look_up(opal_process_name_t process, const char *key, void *buffer,
                             size_t capacity);

/* Publishes that this process runs this version, and asks whether another one does. */
void osc_rdma_ompi_announce(void);
bool osc_rdma_ompi_has_announced(ompi_proc_t *proc);

bool osc_rdma_ompi_errors_are_fatal(const ompi_win_t *win);

/* Prints a topic of help-osc-rdma.txt, which is compiled in. opal_show_help loses what is said just
 * before an abort, and from Open MPI 6 knows only the texts that were compiled into it. */
void osc_rdma_help(const char *topic, ...);

/* For a failure of the transport that no call can return. Ends the job. */
OSC_RDMA_PRINTF(1, 2) __attribute__((noreturn)) void osc_rdma_abort(const char *format, ...);

/* Passes on memory that something needs in order to go on at all. */
OSC_RDMA_INLINE void *osc_rdma_essential(void *memory)
{
    if (OPAL_UNLIKELY(NULL == memory)) {
        osc_rdma_abort("out of memory");
    }
    return memory;
}

#endif
