/* SPDX-License-Identifier: BSD-3-Clause */
/* docs/parameters.md lists the same ones, and a test compares the two. */
#include "window/params.h"

#include <stdio.h>
#include <unistd.h>

#include "compat/runtime.h"
#include "compat/values.h"
#include "common/words.h"
#include "net/device.h"
#include "observe/observe.h"
#include "osc_rdma_build.h"

enum { SMALLEST_BUFFER = 64, LARGEST_BUFFER = 16 << 20 };
enum { DEFAULT_CHECK_MEMORY = 64 << 20, SMALLEST_TRACE = 4096, DEFAULT_TRACE = 32 << 20 };

#define SETTING(member) &osc_rdma_settings.member

static char all_paths[64];
static char *paths, *build, *mtls;
static bool no_locks;
static unsigned max_attach;

static const osc_rdma_param_t params[] = {
    {"priority", OSC_RDMA_COUNT, SETTING(priority), OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_GROUP,
     "Selection priority; the default is ahead of osc/sm and osc/ucx"},
    {"paths", OSC_RDMA_TEXT, &paths, OPAL_INFO_LVL_4, MCA_BASE_VAR_SCOPE_READONLY,
     "The transports that may be used: some of those in the default"},
    {"lenient", OSC_RDMA_FLAG, SETTING(lenient), OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_LOCAL,
     "Give programs what Open MPI's other components give beyond the standard; a correct program "
     "runs faster without"},
    {"acc_single_intrinsic", OSC_RDMA_FLAG, SETTING(single_intrinsic), OPAL_INFO_LVL_5,
     MCA_BASE_VAR_SCOPE_GROUP,
     "Always update aligned elements of 4 and 8 bytes by atomics, with no lock: faster for single "
     "elements, slower for arrays"},
    {"acc_use_amo", OSC_RDMA_FLAG, SETTING(use_network_atomics), OPAL_INFO_LVL_5,
     MCA_BASE_VAR_SCOPE_GROUP,
     "Use the network's atomic operations for accumulates; if false, only its compare-and-swap"},
    {"network_max_amo", OSC_RDMA_LONG, SETTING(network_max_atomics), OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_LOCAL, "The most elements that one accumulate updates by network atomics"},
    {"buffer_size", OSC_RDMA_COUNT, SETTING(buffer_size), OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_LOCAL,
     "Bytes in a staging buffer of a NIC"},
    {"locking_mode", OSC_RDMA_LOCKING_MODE, SETTING(on_demand), OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP,
     "two_level: MPI_Win_lock_all goes by a word on rank 0; on_demand: it locks each target at "
     "first use"},
    {"btls", OSC_RDMA_TEXT, SETTING(btls), OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_GROUP,
     "BTLs that are tried first for RDMA, and trusted to reach every rank"},
    {"backing_directory", OSC_RDMA_TEXT, SETTING(backing_directory), OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_READONLY,
     "If set, where shared memory comes from. Otherwise it comes from the kernel, and from here "
     "only "
     "where processes cannot see each other"},
    {"minimum_memory_alignment", OSC_RDMA_SIZE, SETTING(alignment), OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_READONLY, "Alignment of the memory from MPI_Win_allocate"},
    {"share_alloc_mem", OSC_RDMA_FLAG, SETTING(share_alloc_mem), OPAL_INFO_LVL_4,
     MCA_BASE_VAR_SCOPE_READONLY,
     "Serve large calls of MPI_Alloc_mem from memory that the ranks of a node can map"},
    {"async_progress", OSC_RDMA_FLAG, SETTING(async_progress), OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_READONLY, "Serve messages from a thread while this rank computes"},
    {"report", OSC_RDMA_FLAG, SETTING(report), OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_GROUP,
     "Print routes, counts, waiting times and hints as each window is freed"},
    {"report_file", OSC_RDMA_TEXT, SETTING(report_file), OPAL_INFO_LVL_2,
     MCA_BASE_VAR_SCOPE_READONLY, "Write one report for the whole job to this file"},
    {"stall_seconds", OSC_RDMA_SECONDS, SETTING(stall_seconds), OPAL_INFO_LVL_2,
     MCA_BASE_VAR_SCOPE_READONLY,
     "When a rank has waited this long, find and name the rank that holds it up; 0 is never"},
    {"stall_abort", OSC_RDMA_FLAG, SETTING(stall_abort), OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_LOCAL,
     "End the job when osc_rdma_stall_seconds has found a stall"},
    {"check", OSC_RDMA_COUNT, SETTING(check), OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_READONLY,
     "Look for races in the program: 0 does not, 1 reports them, 2 ends the job at the first"},
    {"check_memory", OSC_RDMA_SIZE, SETTING(check_memory), OPAL_INFO_LVL_4,
     MCA_BASE_VAR_SCOPE_READONLY, "Bytes that a rank may use for the log of osc_rdma_check"},
    {"trace", OSC_RDMA_TEXT, SETTING(trace), OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_READONLY,
     "Write a timeline of each rank into this directory, in the Trace Event format"},
    {"trace_size", OSC_RDMA_SIZE, SETTING(trace_size), OPAL_INFO_LVL_4, MCA_BASE_VAR_SCOPE_READONLY,
     "The most bytes in one rank's file of osc_rdma_trace"},
    {"mtls", OSC_RDMA_TEXT, &mtls, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_GROUP,
     "Accepted and ignored: windows are served under every MTL"},
    {"no_locks", OSC_RDMA_FLAG, &no_locks, OPAL_INFO_LVL_5, MCA_BASE_VAR_SCOPE_GROUP,
     "Accepted and ignored: use the info key no_locks"},
    {"max_attach", OSC_RDMA_COUNT, &max_attach, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_GROUP,
     "Accepted and ignored: attaches have no limit"},
    {"build", OSC_RDMA_TEXT, &build, OPAL_INFO_LVL_1, MCA_BASE_VAR_SCOPE_CONSTANT,
     "The version and commit of this osc-rdma"},
};

static char *default_directory(void)
{
    return 0 == access("/dev/shm", W_OK) || NULL == opal_process_info.proc_session_dir
               ? "/dev/shm"
               : opal_process_info.proc_session_dir;
}

static void set_defaults(void)
{
    osc_rdma_settings = (osc_rdma_settings_t){
        .priority = 101,
        .lenient = true,
        .use_network_atomics = true,
        .network_max_atomics = 32,
        .buffer_size = OSC_RDMA_DEFAULT_BUFFER,
        .btls = "ugni,uct,ofi",
        .backing_directory = default_directory(),
        .alignment = osc_rdma_page_bytes(),
        .share_alloc_mem = true,
        .check_memory = DEFAULT_CHECK_MEMORY,
        .trace_size = DEFAULT_TRACE,
    };
    for (size_t i = 0, used = 0; NULL != osc_rdma_transports[i]; i++) {
        used += (size_t) snprintf(all_paths + used, sizeof all_paths - used, "%s%s",
                                  0 != i ? "," : "", osc_rdma_transports[i]->name);
    }
    paths = all_paths;
    build = OSC_RDMA_VERSION " (" OSC_RDMA_COMMIT ")";
    mtls = "psm2";
    no_locks = false;
    max_attach = 64;
}

int osc_rdma_params_register(void)
{
    static const mca_base_var_enum_value_t locking_modes[]
        = {{0, "two_level"}, {1, "on_demand"}, {-1, NULL}};
    static const mca_base_var_type_t types[] = {
        [OSC_RDMA_FLAG] = MCA_BASE_VAR_TYPE_BOOL,
        [OSC_RDMA_COUNT] = MCA_BASE_VAR_TYPE_UNSIGNED_INT,
        [OSC_RDMA_SECONDS] = MCA_BASE_VAR_TYPE_UNSIGNED_INT,
        [OSC_RDMA_SIZE] = MCA_BASE_VAR_TYPE_SIZE_T,
        [OSC_RDMA_LONG] = MCA_BASE_VAR_TYPE_UNSIGNED_LONG,
        [OSC_RDMA_LOCKING_MODE] = MCA_BASE_VAR_TYPE_INT,
        [OSC_RDMA_TEXT] = MCA_BASE_VAR_TYPE_STRING,
    };
    mca_base_var_enum_t *modes = NULL;
    const int status = mca_base_var_enum_create("osc_rdma_locking_mode", locking_modes, &modes);
    if (OPAL_SUCCESS != status) {
        return status;
    }
    set_defaults();
    osc_rdma_read_typed_settings(params, OSC_RDMA_LENGTH(params));
    for (const osc_rdma_param_t *param = params; param < params + OSC_RDMA_LENGTH(params);
         param++) {
        (void) mca_base_component_var_register(
            &mca_osc_rdma_component.osc_version, param->name, param->help, types[param->kind],
            OSC_RDMA_LOCKING_MODE == param->kind ? modes : NULL, 0,
            MCA_BASE_VAR_SCOPE_CONSTANT == param->scope ? MCA_BASE_VAR_FLAG_DEFAULT_ONLY : 0,
            param->level, param->scope, param->storage);
    }
    OBJ_RELEASE(modes);
    osc_rdma_counters_register();
    return OMPI_SUCCESS;
}

static void check_paths(void)
{
    const char *names[OSC_RDMA_MOST_TRANSPORTS + 1];
    char expected[sizeof all_paths + 16];
    size_t count = 0;
    unsigned bits = 0;
    for (; NULL != osc_rdma_transports[count]; count++) {
        names[count] = osc_rdma_transports[count]->name;
    }
    names[count] = "all";
    if (!osc_rdma_read_words(NULL != paths ? paths : "", names, count + 1, &bits)) {
        (void) snprintf(expected, sizeof expected, "some of %s", all_paths);
        osc_rdma_warn_of_value("osc_rdma_paths", paths, expected);
        bits = 0;
    }
    osc_rdma_settings.transports = 0 == bits || 0 != bits >> count ? (1U << count) - 1 : bits;
}

static void check_btls(void)
{
    const char *list = NULL != osc_rdma_settings.btls ? osc_rdma_settings.btls : "";
    size_t length;
    for (const char *name; NULL != (name = osc_rdma_next_word(&list, &length));) {
        if (!osc_rdma_btl_is_known(name, length)) {
            osc_rdma_warn_of_value("osc_rdma_btls", osc_rdma_settings.btls,
                                   "names of BTLs, such as ofi,uct");
            return;
        }
    }
}

static void warn_of_number(const char *name, size_t value, const char *expected)
{
    char text[32];
    (void) snprintf(text, sizeof text, "%zu", value);
    osc_rdma_warn_of_value(name, text, expected);
}

static void check_sizes(void)
{
    osc_rdma_settings_t *settings = &osc_rdma_settings;
    if (settings->buffer_size < SMALLEST_BUFFER || settings->buffer_size > LARGEST_BUFFER) {
        warn_of_number("osc_rdma_buffer_size", settings->buffer_size, "from 64 to 16MB");
        settings->buffer_size = OSC_RDMA_DEFAULT_BUFFER;
    }
    if (0 != (settings->alignment & (settings->alignment - 1))) {
        warn_of_number("osc_rdma_minimum_memory_alignment", settings->alignment, "a power of two");
        settings->alignment = osc_rdma_page_bytes();
    }
    settings->alignment = osc_rdma_max(settings->alignment, _Alignof(max_align_t));
}

static void check_observers(void)
{
    osc_rdma_settings_t *settings = &osc_rdma_settings;
    if (settings->check > OSC_RDMA_CHECK_ABORTS) {
        warn_of_number("osc_rdma_check", settings->check, "0, 1 or 2");
        settings->check = OSC_RDMA_CHECK_OFF;
    }
    if (settings->trace_size < SMALLEST_TRACE) {
        warn_of_number("osc_rdma_trace_size", settings->trace_size, "4KB or more");
        settings->trace_size = DEFAULT_TRACE;
    }
}

/* We serve the windows that osc/sm would, so a site's choice for it applies to us. */
static void check_backing_directory(void)
{
    osc_rdma_settings_t *settings = &osc_rdma_settings;
    const char *name = NULL != osc_rdma_typed_setting("osc_rdma_backing_directory")
                           ? "osc_rdma_backing_directory"
                           : "osc_sm_backing_directory";
    const char *chosen = osc_rdma_typed_setting(name);
    if (NULL != chosen && 0 == strcmp(name, "osc_rdma_backing_directory")) {
        chosen = settings->backing_directory; /* Open MPI has expanded ~/ */
    }
    settings->backing_directory_is_chosen = NULL != chosen && 0 == access(chosen, W_OK | X_OK);
    if (NULL != chosen && '\0' != chosen[0] && !settings->backing_directory_is_chosen) {
        osc_rdma_warn_of_value(name, chosen,
                               "a directory that exists and can be written, such as /dev/shm");
    }
    char *copy = osc_rdma_essential(
        strdup(settings->backing_directory_is_chosen ? chosen : default_directory()));
    free(settings->backing_directory);
    settings->backing_directory = copy;
}

/* The setting names the mechanisms that are allowed, or after a ^ those that are not. */
static bool allows_single_copy(const char *text)
{
    static const char *const names[] = {"cma", "1"};
    unsigned bits = 0;
    if (NULL == text || '\0' == text[0]) {
        return true;
    }
    (void) osc_rdma_read_words(text + ('^' == text[0]), names, OSC_RDMA_LENGTH(names), &bits);
    return ('^' == text[0]) == (0 == bits);
}

void osc_rdma_params_check(void)
{
    check_paths();
    check_btls();
    check_sizes();
    check_observers();
    check_backing_directory();
    osc_rdma_settings.single_copy
        = allows_single_copy(osc_rdma_typed_setting(osc_rdma_ompi_single_copy_setting()));
    osc_rdma_warn_of_typed_settings();
}
