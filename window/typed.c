/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/runtime.h"
#include "compat/values.h"
#include "common/words.h"
#include "opal/util/argv.h"
#include "window/params.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

static const char prefix[] = "osc_rdma_";

static const osc_rdma_param_t *known;
static size_t known_count;
static char **settings; /* a name, its text, and so on; the latest last */

/* Whether a name begins with our prefix, or with a slip of the hand for it. */
static bool is_meant_for_us(const char *name)
{
    return 0 == fnmatch("osc[-_]r[dm][dm]a[-_]*", name, FNM_CASEFOLD);
}

static void keep(const char *name, const char *text)
{
    if (is_meant_for_us(name) || 0 == strncmp(name, "osc_", strlen("osc_"))
        || 0 == strcmp(name, osc_rdma_ompi_single_copy_setting())) {
        (void) opal_argv_append_nosize(&settings, name);
        (void) opal_argv_append_nosize(&settings, text);
    }
}

const char *osc_rdma_typed_setting(const char *name)
{
    const char *text = NULL;
    for (char **setting = settings; NULL != setting && NULL != setting[0] && NULL != setting[1];
         setting += 2) {
        text = 0 == strcmp(name, setting[0]) ? setting[1] : text;
    }
    return text;
}

static size_t default_of(const osc_rdma_param_t *param)
{
    switch (param->kind) {
    case OSC_RDMA_FLAG:
        return *(const bool *) param->storage;
    case OSC_RDMA_SIZE:
    case OSC_RDMA_LONG:
        return *(const size_t *) param->storage;
    default:
        return *(const unsigned *) param->storage;
    }
}

static bool read_locking_mode(const char *text, size_t *value)
{
    static const char *const names[]
        = {"two_level", "on_demand", "two-level", "on-demand", "0", "1"};
    unsigned bits = 0;
    if (!osc_rdma_read_words(text, names, OSC_RDMA_LENGTH(names), &bits)
        || 1 != __builtin_popcount(bits)) {
        return false;
    }
    *value = (size_t) __builtin_ctz(bits) % 2;
    return true;
}

/* Returns what was expected instead, or NULL. */
static const char *read_value(const osc_rdma_param_t *param, const char *text, size_t *value)
{
    bool flag = false;
    switch (param->kind) {
    case OSC_RDMA_FLAG:
        if (!osc_rdma_read_bool(text, &flag)) {
            return "true or false";
        }
        *value = flag;
        return NULL;
    case OSC_RDMA_LOCKING_MODE:
        return read_locking_mode(text, value) ? NULL : "two_level or on_demand";
    case OSC_RDMA_SECONDS:
        return osc_rdma_read_seconds(text, value) && *value <= UINT_MAX
                   ? NULL
                   : "a whole time, such as 30, 10s or 5m";
    default:
        return osc_rdma_read_size(text, value)
                       && (OSC_RDMA_COUNT != param->kind || *value <= UINT_MAX)
                   ? NULL
                   : "a whole number, such as 100, 4096 or 64KB";
    }
}

static const char *text_of(const osc_rdma_param_t *param, char *name, size_t capacity)
{
    (void) snprintf(name, capacity, OSC_RDMA_SETTING_PREFIX "%s%s", prefix, param->name);
    return OSC_RDMA_TEXT != param->kind
               ? osc_rdma_typed_setting(name + strlen(OSC_RDMA_SETTING_PREFIX))
               : NULL;
}

static bool is_plain(const osc_rdma_param_t *param, const char *text)
{
    return OSC_RDMA_FLAG == param->kind
               ? 0 == strcmp(text, "true") || 0 == strcmp(text, "false")
               : OSC_RDMA_LOCKING_MODE == param->kind
                     && (0 == strcmp(text, "two_level") || 0 == strcmp(text, "on_demand"));
}

void osc_rdma_read_typed_settings(const osc_rdma_param_t *params, size_t count)
{
    known = params;
    known_count = count;
    opal_argv_free(settings);
    settings = NULL;
    osc_rdma_ompi_visit_settings(keep);
    for (size_t i = 0; i < count; i++) {
        char name[128];
        char plain[24];
        size_t value = 0;
        const char *text = text_of(&params[i], name, sizeof name);
        if (NULL != text && !is_plain(&params[i], text)) {
            (void) snprintf(plain, sizeof plain, "%zu",
                            NULL == read_value(&params[i], text, &value) ? value
                                                                         : default_of(&params[i]));
            if (0 != strcmp(plain, text)) {
                (void) setenv(name, plain, true);
            }
        }
    }
}

void osc_rdma_warn_of_value(const char *name, const char *value, const char *expected)
{
    if (0 == OPAL_PROC_MY_NAME.vpid) {
        osc_rdma_help("bad-value", "MCA parameter", name, value, expected);
    }
}

/* How many letters two names have in common, at their starts and at their ends. */
static size_t likeness(const char *first, const char *second)
{
    const size_t lengths[] = {strlen(first), strlen(second)};
    const size_t most = osc_rdma_min(lengths[0], lengths[1]);
    size_t head = 0;
    size_t tail = 0;
    while (head < most && tolower((unsigned char) first[head]) == second[head]) {
        head++;
    }
    while (head + tail < most
           && tolower((unsigned char) first[lengths[0] - 1 - tail])
                  == second[lengths[1] - 1 - tail]) {
        tail++;
    }
    return head + tail;
}

static void check_name(const char *name)
{
    /* Some releases of stock have these. */
    static const char *const ignored[] = {"osc_rdma_alternate_btls", "osc_rdma_aggregation_limit"};
    const char *rest = name + strlen(prefix);
    const osc_rdma_param_t *closest = known;
    unsigned is_ignored;
    (void) osc_rdma_read_words(name, ignored, OSC_RDMA_LENGTH(ignored), &is_ignored);
    for (const osc_rdma_param_t *param = known; param < known + known_count; param++) {
        if (0 == strncmp(name, prefix, strlen(prefix)) && 0 == strcmp(rest, param->name)) {
            return;
        }
        closest = likeness(rest, param->name) > likeness(rest, closest->name) ? param : closest;
    }
    if (0 == is_ignored && 0 == OPAL_PROC_MY_NAME.vpid) {
        osc_rdma_help("unknown-parameter", name, prefix, closest->name);
    }
}

void osc_rdma_warn_of_typed_settings(void)
{
    for (char **setting = settings; NULL != setting && NULL != setting[0] && NULL != setting[1];
         setting += 2) {
        if (is_meant_for_us(setting[0]) && setting[1] == osc_rdma_typed_setting(setting[0])) {
            check_name(setting[0]);
        }
    }
    for (size_t i = 0; i < known_count; i++) {
        char name[128];
        size_t value;
        const char *text = text_of(&known[i], name, sizeof name);
        const char *expected = NULL != text ? read_value(&known[i], text, &value) : NULL;
        if (NULL != expected) {
            osc_rdma_warn_of_value(name + strlen(OSC_RDMA_SETTING_PREFIX), text, expected);
        }
    }
    opal_argv_free(settings);
    settings = NULL;
}
