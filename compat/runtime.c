/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/runtime.h"

#include <stdarg.h>
#include <stdio.h>

#include "ompi/mca/bml/base/base.h"
#include "ompi/mca/hook/base/base.h"
#include "ompi/runtime/mpiruntime.h"
#include "opal/runtime/opal.h"
#if OMPI_MAJOR_VERSION >= 5
#include "ompi/instance/instance.h"
#include "opal/mca/pmix/pmix-internal.h"
#else
#include "opal/mca/pmix/pmix.h"
#endif

#include "osc_rdma_build.h"

enum { ANNOUNCEMENT_SECONDS = 10, LONGEST_HELP = 4096 };

static const char announcement_key[] = "osc.rdma.build";
static const char announcement[] = OSC_RDMA_VERSION;

bool osc_rdma_ompi_is_starting(void)
{
    return mca_base_framework_is_open(&ompi_bml_base_framework);
}

void osc_rdma_ompi_enable_threads(void)
{
    ompi_mpi_thread_multiple = true;
    opal_set_using_threads(true);
}

bool osc_rdma_ompi_granted_threads(void)
{
    return MPI_THREAD_MULTIPLE == ompi_mpi_thread_provided;
}

bool osc_rdma_ompi_has_threads(void)
{
    return OMPI_MAJOR_VERSION >= 5 ? opal_using_threads() : ompi_mpi_thread_multiple;
}

void osc_rdma_ompi_before_finalize(void (*callback)(void))
{
    static ompi_hook_base_component_t hook;
    hook.hookm_mpi_finalize_top = callback;
    (void) (NULL != callback ? ompi_hook_base_register_callbacks
                             : ompi_hook_base_deregister_callbacks)(&hook);
}

bool osc_rdma_ompi_ends_with_world(OSC_RDMA_UNUSED const ompi_communicator_t *comm)
{
#if OMPI_MAJOR_VERSION >= 5
    return comm->instance == ompi_mpi_instance_default;
#else
    return true;
#endif
}

#if OMPI_MAJOR_VERSION >= 5
static bool watching, tearing_down;

static void on_teardown(OSC_RDMA_UNUSED void *nothing)
{
    watching = false;
    OSC_RDMA_STORE(&tearing_down, true);
}

/* Clean-ups run in reverse, so ours comes before the one that frees the windows. */
void osc_rdma_ompi_watch_for_teardown(void)
{
    OSC_RDMA_STORE(&tearing_down, false);
    if (!__atomic_exchange_n(&watching, true, __ATOMIC_RELAXED)) {
        opal_finalize_register_cleanup(on_teardown);
    }
}

bool osc_rdma_ompi_is_tearing_down(void)
{
    return OSC_RDMA_LOAD(&tearing_down);
}
#else
void osc_rdma_ompi_watch_for_teardown(void)
{
}

bool osc_rdma_ompi_is_tearing_down(void)
{
    return OSC_RDMA_LOAD(&ompi_mpi_state) >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}
#endif

bool osc_rdma_ompi_is_local(ompi_group_t *group, int rank)
{
    /* All of this node's processes exist, but on 4.1 a group may hold only their names. */
    const ompi_proc_t *proc = ompi_group_peer_lookup_existing(group, rank);
    if (NULL == proc) {
        proc = (const ompi_proc_t *) ompi_proc_lookup(ompi_group_get_proc_name(group, rank));
    }
    return NULL != proc
           && (proc == ompi_proc_local() || OPAL_PROC_ON_LOCAL_NODE(proc->super.proc_flags));
}

bool osc_rdma_ompi_is_in_our_job(ompi_group_t *group, int rank)
{
    return ompi_group_get_proc_name(group, rank).jobid == OPAL_PROC_MY_NAME.jobid;
}

void osc_rdma_ompi_publish(const char *key, const void *value, size_t bytes)
{
    int status;
    OPAL_MODEX_SEND_STRING(status,
#if OMPI_MAJOR_VERSION >= 5
                           PMIX_GLOBAL,
#else
                           OPAL_PMIX_GLOBAL,
#endif
                           (char *) key, (void *) value, bytes);
    (void) status;
}

static size_t keep(void *buffer, size_t capacity, const void *value, size_t bytes)
{
    memcpy(buffer, value, osc_rdma_min(bytes, capacity));
    return bytes;
}

/* The modex macros would wait for ever for a key that a process on another node never puts. */
size_t osc_rdma_ompi_look_up(opal_process_name_t process, const char *key, void *buffer,
                             size_t capacity)
{
    int seconds = ANNOUNCEMENT_SECONDS;
#if OMPI_MAJOR_VERSION >= 5
    pmix_proc_t name;
    pmix_info_t timeout;
    pmix_value_t *value = NULL;
    OPAL_PMIX_CONVERT_NAME(&name, &process);
    PMIX_INFO_LOAD(&timeout, PMIX_TIMEOUT, &seconds, PMIX_INT);
    const size_t bytes = PMIX_SUCCESS == PMIx_Get(&name, key, &timeout, 1, &value) && NULL != value
                                 && PMIX_BYTE_OBJECT == value->type
                             ? keep(buffer, capacity, value->data.bo.bytes, value->data.bo.size)
                             : 0;
    PMIX_INFO_DESTRUCT(&timeout);
    if (NULL != value) {
        PMIX_VALUE_RELEASE(value);
    }
#else
    opal_list_t directives;
    opal_value_t *timeout = OBJ_NEW(opal_value_t);
    opal_value_t *value = NULL;
    OBJ_CONSTRUCT(&directives, opal_list_t);
    timeout->key = strdup(OPAL_PMIX_TIMEOUT);
    timeout->type = OPAL_INT;
    timeout->data.integer = seconds;
    opal_list_append(&directives, &timeout->super);
    const size_t bytes
        = OPAL_SUCCESS == opal_pmix.get(&process, key, &directives, &value) && NULL != value
                  && OPAL_BYTE_OBJECT == value->type
              ? keep(buffer, capacity, value->data.bo.bytes, (size_t) value->data.bo.size)
              : 0;
    OPAL_LIST_DESTRUCT(&directives);
    if (NULL != value) {
        OBJ_RELEASE(value);
    }
#endif
    return bytes;
}

void osc_rdma_ompi_announce(void)
{
    osc_rdma_ompi_publish(announcement_key, announcement, sizeof announcement);
}

bool osc_rdma_ompi_has_announced(ompi_proc_t *proc)
{
    char theirs[sizeof announcement];
    return sizeof theirs
               == osc_rdma_ompi_look_up(proc->super.proc_name, announcement_key, theirs,
                                        sizeof theirs)
           && 0 == memcmp(theirs, announcement, sizeof theirs);
}

bool osc_rdma_ompi_errors_are_fatal(const ompi_win_t *win)
{
#if OMPI_MAJOR_VERSION >= 5
    if (win->error_handler == &ompi_mpi_errors_abort.eh) {
        return true;
    }
#endif
    return win->error_handler == &ompi_mpi_errors_are_fatal.eh;
}

void osc_rdma_help(const char *topic, ...)
{
    static const char rule[]
        = "--------------------------------------------------------------------------\n";
    static const struct {
        const char *topic, *format;
    } texts[] = {OSC_RDMA_HELP_TEXTS};
    size_t i = 0;
    while (0 != strcmp(topic, texts[i].topic)) {
        i++;
        assert(i < OSC_RDMA_LENGTH(texts));
    }
    char text[LONGEST_HELP];
    va_list arguments;
    va_start(arguments, topic);
    (void) vsnprintf(text, sizeof text, texts[i].format, arguments);
    va_end(arguments);
    /* In one write, so that the texts of several ranks do not mingle. */
    (void) fprintf(stderr, "%s%s%s", rule, text, rule);
}

void osc_rdma_abort(const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    osc_rdma_help("transport-failed", opal_process_info.nodename, cause);
    (void) ompi_mpi_abort(MPI_COMM_WORLD, MPI_ERR_INTERN);
    abort();
}
