/* SPDX-License-Identifier: BSD-3-Clause */
/* The MCA parameters. docs/parameters.md lists the same ones, and a test compares the two. */
#include "ompi/proc/proc.h"
#include "opal/mca/base/mca_base_var.h"
#include "compat/values.h"
#include "osc_rdma.h"
#include "osc_rdma_build.h"
#include "osc_rdma_words.h"
#include "path/settings.h"

#include <stdio.h>
#include <unistd.h>

enum { SMALLEST_BUFFER = 64, LARGEST_BUFFER = 16 << 20 };

osc_rdma_params_t osc_rdma_params;

static char *paths;
static char *build;
static bool no_locks;
static unsigned max_attach;

typedef struct {
    const char *name;
    mca_base_var_type_t type;
    void *storage;
    mca_base_var_info_lvl_t level;
    mca_base_var_scope_t scope;
    const char *help;
} parameter_t;

static const parameter_t parameters[] = {
    {"priority", MCA_BASE_VAR_TYPE_UNSIGNED_INT, &osc_rdma_params.priority, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP, "Selection priority; the default is ahead of osc/sm"},
    {"paths", MCA_BASE_VAR_TYPE_STRING, &paths, OPAL_INFO_LVL_4, MCA_BASE_VAR_SCOPE_READONLY,
     "The paths that may be used: a list of direct, copy, rdma and message"},
    {"acc_single_intrinsic", MCA_BASE_VAR_TYPE_BOOL, &osc_rdma_params.single_intrinsic,
     OPAL_INFO_LVL_5, MCA_BASE_VAR_SCOPE_GROUP,
     "Update aligned elements of 4 and 8 bytes by atomics, with no lock: faster for single "
     "elements, slower for arrays"},
    {"acc_use_amo", MCA_BASE_VAR_TYPE_BOOL, &osc_rdma_settings.use_network_atomics, OPAL_INFO_LVL_5,
     MCA_BASE_VAR_SCOPE_GROUP,
     "Use the network's atomic operations for accumulates; if false, only its compare-and-swap"},
    {"network_max_amo", MCA_BASE_VAR_TYPE_UNSIGNED_LONG, &osc_rdma_settings.network_max_atomics,
     OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_LOCAL,
     "The most elements that an accumulate under the lock updates by network atomics"},
    {"buffer_size", MCA_BASE_VAR_TYPE_UNSIGNED_INT, &osc_rdma_settings.buffer_size, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_LOCAL, "Bytes in a staging buffer of the rdma and copy paths"},
    {"locking_mode", MCA_BASE_VAR_TYPE_INT, &osc_rdma_params.on_demand, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP,
     "two_level: MPI_Win_lock_all is one operation on rank 0; on_demand: it locks each target at "
     "first use"},
    {"btls", MCA_BASE_VAR_TYPE_STRING, &osc_rdma_settings.btls, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP,
     "BTLs that are tried first for RDMA, and trusted to reach every rank"},
    {"backing_directory", MCA_BASE_VAR_TYPE_STRING, &osc_rdma_settings.backing_directory,
     OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY,
     "Where shared memory comes from: /dev/shm if that is writable, else the session directory"},
    {"minimum_memory_alignment", MCA_BASE_VAR_TYPE_SIZE_T, &osc_rdma_params.alignment,
     OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY, "Alignment of the memory from MPI_Win_allocate"},
    {"async_progress", MCA_BASE_VAR_TYPE_BOOL, &osc_rdma_settings.async_progress, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_READONLY, "Serve the message path from a thread while this rank computes"},
    {"report", MCA_BASE_VAR_TYPE_BOOL, &osc_rdma_params.report, OPAL_INFO_LVL_2,
     MCA_BASE_VAR_SCOPE_GROUP,
     "Print routes, counts, waiting times and hints as each window is freed"},
    {"stall_seconds", MCA_BASE_VAR_TYPE_UNSIGNED_INT, &osc_rdma_settings.stall_seconds,
     OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_LOCAL,
     "Make a rank that has waited this long say what for; 0 is never"},
    {"mtls", MCA_BASE_VAR_TYPE_STRING, &osc_rdma_params.mtls, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP,
     "On Open MPI 4.1, with one of these MTLs in use the priority falls to 5 for windows across "
     "nodes"},
    {"no_locks", MCA_BASE_VAR_TYPE_BOOL, &no_locks, OPAL_INFO_LVL_5, MCA_BASE_VAR_SCOPE_GROUP,
     "Accepted and ignored: use the info key no_locks"},
    {"max_attach", MCA_BASE_VAR_TYPE_UNSIGNED_INT, &max_attach, OPAL_INFO_LVL_3,
     MCA_BASE_VAR_SCOPE_GROUP, "Accepted and ignored: attaches have no limit"},
    {"build", MCA_BASE_VAR_TYPE_STRING, &build, OPAL_INFO_LVL_1, MCA_BASE_VAR_SCOPE_CONSTANT,
     "The version and commit of this osc-rdma"},
};

enum { PARAMETERS = sizeof parameters / sizeof parameters[0] };

/* To warn of once the ranks know which of them is the first. */
static const char *misread[PARAMETERS];

static void set_defaults(void)
{
    osc_rdma_params
        = (osc_rdma_params_t){.priority = 101, .alignment = osc_rdma_page_bytes(), .mtls = "psm2"};
    osc_rdma_settings = (osc_rdma_settings_t){
        .use_network_atomics = true,
        .network_max_atomics = 32,
        .buffer_size = OSC_RDMA_DEFAULT_BUFFER,
        .btls = "ugni,uct,ofi",
        .backing_directory
        = 0 == access("/dev/shm", W_OK) ? "/dev/shm" : opal_process_info.proc_session_dir,
    };
    paths = "direct,copy,rdma,message";
    build = OSC_RDMA_VERSION " (" OSC_RDMA_COMMIT ")";
    no_locks = false;
    max_attach = 64;
}

static size_t number_size(mca_base_var_type_t type)
{
    if (MCA_BASE_VAR_TYPE_STRING == type || MCA_BASE_VAR_TYPE_BOOL == type) {
        return 0;
    }
    return MCA_BASE_VAR_TYPE_UNSIGNED_INT == type || MCA_BASE_VAR_TYPE_INT == type ? sizeof(int)
                                                                                   : sizeof(size_t);
}

/* Returns the value's text if it is bad, and then the default stands. */
static const char *register_one(const parameter_t *parameter, mca_base_var_enum_t *values)
{
    const mca_base_var_flag_t flags
        = MCA_BASE_VAR_SCOPE_CONSTANT == parameter->scope ? MCA_BASE_VAR_FLAG_DEFAULT_ONLY : 0;
    uint64_t fallback = 0;
    memcpy(&fallback, parameter->storage, number_size(parameter->type));
    const int index = mca_base_component_var_register(
        &mca_osc_rdma_component.osc_version, parameter->name, parameter->help, parameter->type,
        values, 0, flags, parameter->level, parameter->scope, parameter->storage);
    const char *bad = osc_rdma_host_misread(parameter->name, index);
    if (NULL != bad) {
        memcpy(parameter->storage, &fallback, number_size(parameter->type));
    }
    return bad;
}

int osc_rdma_params_register(void)
{
    static const mca_base_var_enum_value_t locking_modes[]
        = {{0, "two_level"}, {1, "on_demand"}, {-1, NULL}};
    mca_base_var_enum_t *modes = NULL;
    const int status = mca_base_var_enum_create("osc_rdma_locking_mode", locking_modes, &modes);
    if (OPAL_SUCCESS != status) {
        return status;
    }
    set_defaults();
    osc_rdma_host_read_bools_with(osc_rdma_read_bool);
    for (size_t i = 0; i < PARAMETERS; i++) {
        misread[i] = register_one(
            &parameters[i], &osc_rdma_params.on_demand == parameters[i].storage ? modes : NULL);
    }
    osc_rdma_host_read_bools_with(NULL);
    OBJ_RELEASE(modes);
    osc_rdma_counters_register();
    return OMPI_SUCCESS;
}

/* The storage of a parameter that the user has set; else NULL. */
static const void *set_by_user(const char *component, const char *name)
{
    const int index = mca_base_var_find("ompi", "osc", component, name);
    mca_base_var_source_t source = MCA_BASE_VAR_SOURCE_DEFAULT;
    const void *storage = NULL;
    if (index >= 0) {
        (void) mca_base_var_get_value(index, &storage, &source, NULL);
    }
    return MCA_BASE_VAR_SOURCE_DEFAULT != source ? storage : NULL;
}

bool osc_rdma_params_is_default(const char *name)
{
    return NULL == set_by_user("rdma", name);
}

static void warn(const char *name, const char *value, const char *expected)
{
    if (0 == OPAL_PROC_MY_NAME.vpid) {
        osc_rdma_help("bad-value", "MCA parameter", name, value, expected);
    }
}

static void warn_number(const char *name, size_t value, const char *expected)
{
    char text[32];
    (void) snprintf(text, sizeof text, "%zu", value);
    warn(name, text, expected);
}

static void check_backing_directory(void)
{
    /* We serve the windows that osc/sm would, so a site's choice for it applies to us. */
    char *const *of_sm = set_by_user("sm", "backing_directory");
    const char *directory = osc_rdma_settings.backing_directory;
    if (NULL != of_sm && osc_rdma_params_is_default("backing_directory")) {
        directory = *of_sm;
    }
    if (NULL == directory) {
        directory = NULL != opal_process_info.proc_session_dir ? opal_process_info.proc_session_dir
                                                               : "/tmp";
    }
    char *copy = directory != osc_rdma_settings.backing_directory ? strdup(directory) : NULL;
    if (NULL != copy) {
        free(osc_rdma_settings.backing_directory);
        osc_rdma_settings.backing_directory = copy;
    }
}

void osc_rdma_params_check(void)
{
    static const char *const names[] = {"direct", "copy", "rdma", "message", "all"};
    unsigned bits = 0;
    if (!osc_rdma_read_words(NULL != paths ? paths : "", names, sizeof names / sizeof names[0],
                             &bits)) {
        warn("osc_rdma_paths", paths, "a list of direct, copy, rdma and message");
        bits = 0;
    }
    osc_rdma_settings.paths = 0 == bits || bits > OSC_RDMA_ALL_PATHS ? OSC_RDMA_ALL_PATHS : bits;

    if (osc_rdma_settings.buffer_size < SMALLEST_BUFFER
        || osc_rdma_settings.buffer_size > LARGEST_BUFFER) {
        warn_number("osc_rdma_buffer_size", osc_rdma_settings.buffer_size, "from 64 to 16777216");
        osc_rdma_settings.buffer_size = OSC_RDMA_DEFAULT_BUFFER;
    }
    if (0 != (osc_rdma_params.alignment & (osc_rdma_params.alignment - 1))) {
        warn_number("osc_rdma_minimum_memory_alignment", osc_rdma_params.alignment,
                    "a power of two");
        osc_rdma_params.alignment = osc_rdma_page_bytes();
    }
    osc_rdma_params.alignment = osc_rdma_max(osc_rdma_params.alignment, _Alignof(max_align_t));
    check_backing_directory();

    for (size_t i = 0; i < PARAMETERS; i++) {
        if (NULL != misread[i]) {
            char name[64];
            (void) snprintf(name, sizeof name, "osc_rdma_%s", parameters[i].name);
            warn(name, misread[i], "a value of the type that ompi_info shows for it");
        }
    }
}
