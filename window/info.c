/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's info keys: reading them at creation, and reporting the values in effect. */
#include "compat/runtime.h"
#include "compat/values.h"
#include "common/words.h"
#include "window/lenient.h"
#include "window/window.h"

#include <stdio.h>

static const char *const orders[] = {"rar", "raw", "war", "waw", "none"};
enum { ORDERS = 4, ALL_ORDERS = (1 << ORDERS) - 1, NO_ORDER = 1 << ORDERS };

static void warn(const char *key, const char *value, const char *expected)
{
    osc_rdma_help("bad-value", "info key", key, value, expected);
}

static bool parse_flag(const char *key, const char *text, bool fallback)
{
    if (!osc_rdma_read_bool(text, &fallback)) {
        warn(key, text, "true or false");
    }
    return fallback;
}

static bool read_flag(opal_info_t *info, const char *key, bool fallback)
{
    char text[MPI_MAX_INFO_VAL + 1];
    return osc_rdma_ompi_info_get(info, key, text, sizeof text) ? parse_flag(key, text, fallback)
                                                                : fallback;
}

static size_t read_alignment(opal_info_t *info)
{
    static const char key[] = "mpi_minimum_memory_alignment";
    char text[MPI_MAX_INFO_VAL + 1];
    size_t asked = 0;
    if (osc_rdma_ompi_info_get(info, key, text, sizeof text)
        && (!osc_rdma_read_size(text, &asked) || 0 != (asked & (asked - 1)))) {
        warn(key, text, "a power of two");
        asked = 0;
    }
    return osc_rdma_max(asked, osc_rdma_settings.alignment);
}

/* Open MPI reads only its own spelling of the key, accumulate_order. */
static unsigned read_ordering(const ompi_win_t *win, opal_info_t *info)
{
    static const char key[] = "accumulate_ordering";
    char text[MPI_MAX_INFO_VAL + 1];
    unsigned bits = 0;
    if (!osc_rdma_ompi_info_get(info, key, text, sizeof text)) {
        return OMPI_WIN_ACC_ORDER_NONE == win->w_acc_order ? NO_ORDER : ALL_ORDERS;
    }
    if (!osc_rdma_read_words(text, orders, ORDERS + 1, &bits) || 0 == bits || bits > NO_ORDER) {
        warn(key, text, "none, or a list of rar, raw, war and waw");
        return ALL_ORDERS;
    }
    return bits;
}

static void append(char *list, size_t capacity, const char *first, const char *second)
{
    /* snprintf() would be a tenth of making a window. */
    const char *parts[] = {'\0' != list[0] ? "," : "", first, second};
    for (size_t i = 0; i < OSC_RDMA_LENGTH(parts); i++) {
        (void) strncat(list, parts[i], capacity - 1 - strlen(list));
    }
}

/* With the flag set, the bindings refuse a lock before we see it. */
static void set_no_locks(osc_rdma_window_t *window, bool no_locks)
{
    const unsigned flag = no_locks && !osc_rdma_forgives_no_locks(window) ? OMPI_WIN_NO_LOCKS : 0;
    window->info.no_locks = no_locks;
    window->win->w_flags = (uint16_t) ((window->win->w_flags & ~OMPI_WIN_NO_LOCKS) | flag);
}

void osc_rdma_info_read(osc_rdma_window_t *window, opal_info_t *info,
                        osc_rdma_window_request_t *request)
{
    osc_rdma_info_t *kept = &window->info;
    const bool shared = MPI_WIN_FLAVOR_SHARED == request->flavor;
    const bool hints[] = {
        read_flag(info, "acc_single_intrinsic", osc_rdma_settings.single_intrinsic),
        OMPI_WIN_ACCUMULATE_OPS_SAME_OP == window->win->w_acc_ops,
        !osc_rdma_settings.on_demand,
        shared && read_flag(info, "alloc_shared_noncontig", false),
        !osc_rdma_settings.report,
        OSC_RDMA_CHECK_OFF == osc_rdma_settings.check,
        !osc_rdma_is_set(osc_rdma_settings.trace),
    }; /* in the order of osc_rdma_hint_t */
    for (size_t i = 0; i < OSC_RDMA_LENGTH(hints); i++) {
        request->hints |= (unsigned) hints[i] << i;
    }
    request->alignment = read_alignment(info);
    (void) snprintf(kept->alignment, sizeof kept->alignment, "%zu", request->alignment);

    const unsigned ordering = read_ordering(window->win, info);
    for (size_t i = 0; i <= ORDERS; i++) {
        if (0 != (ordering & 1U << i)) {
            append(kept->ordering, sizeof kept->ordering, orders[i], "");
        }
    }

    kept->blocking_fence = read_flag(info, "blocking_fence", false);
    window->context.lenient = read_flag(info, "osc_rdma_lenient", osc_rdma_settings.lenient);
    set_no_locks(window, read_flag(info, "no_locks", false));
    window->win->w_flags |= (read_flag(info, "same_size", false) ? OMPI_WIN_SAME_SIZE : 0)
                            | (read_flag(info, "same_disp_unit", false) ? OMPI_WIN_SAME_DISP : 0);
}

static const char *spell(bool value)
{
    return value ? "true" : "false";
}

static const char *btl_of(const osc_rdma_context_t *context)
{
    static const char framework[] = "btl/";
    const char *device = NULL != context->network ? context->network->device : "";
    return 0 == strncmp(device, framework, strlen(framework)) ? device + strlen(framework) : NULL;
}

static const char *value_in_effect(const ompi_win_t *win, const char *key)
{
    const osc_rdma_window_t *window = osc_rdma_window_of(win);
    const unsigned hints = window->context.hints;
    const struct {
        const char *key, *value;
    } values[] = {
        {"no_locks", spell(window->info.no_locks)},
        {"accumulate_ordering", window->info.ordering},
        {"accumulate_ops", 0 != (hints & OSC_RDMA_SAME_OP) ? "same_op" : "same_op_no_op"},
        {"same_size", spell(0 != (win->w_flags & OMPI_WIN_SAME_SIZE))},
        {"same_disp_unit", spell(0 != (win->w_flags & OMPI_WIN_SAME_DISP))},
        {"acc_single_intrinsic", spell(window->context.lock_free)},
        {"blocking_fence", spell(window->info.blocking_fence)},
        {"alloc_shared_noncontig", spell(0 != (hints & OSC_RDMA_NONCONTIGUOUS))},
        {"mpi_minimum_memory_alignment", window->info.alignment},
        {"osc_rdma_lenient", spell(window->context.lenient)},
        {"osc_rdma_routes", window->info.routes},
        {"osc_rdma_btl", btl_of(&window->context)},
    };
    for (size_t i = 0; i < OSC_RDMA_LENGTH(values); i++) {
        if (0 == strcmp(key, values[i].key)) {
            return values[i].value;
        }
    }
    return NULL;
}

/* Only no_locks can change. The lock words exist either way, so no rank need hear of it. */
static osc_rdma_info_string_t on_set(opal_infosubscriber_t *object, osc_rdma_info_string_t key,
                                     osc_rdma_info_string_t value)
{
    ompi_win_t *win = (ompi_win_t *) object;
    if (0 == strcmp(key, "no_locks")) {
        osc_rdma_window_t *window = osc_rdma_window_of(win);
        set_no_locks(window, parse_flag(key, value, window->info.no_locks));
    }
    return (osc_rdma_info_string_t) value_in_effect(win, key);
}

static void publish(ompi_win_t *win, const char *key)
{
    osc_rdma_ompi_info_publish(&win->super, key, value_in_effect(win, key), on_set);
}

void osc_rdma_info_publish(osc_rdma_window_t *window)
{
    static const char *const distances[OSC_RDMA_DISTANCES] = {"self:", "node:", "remote:"};
    static const char *const keys[]
        = {"no_locks",       "accumulate_ordering", "accumulate_ops",
           "same_size",      "same_disp_unit",      "acc_single_intrinsic",
           "blocking_fence", "osc_rdma_lenient",    "osc_rdma_routes"};
    ompi_win_t *win = window->win;
    for (unsigned i = 0; i < OSC_RDMA_DISTANCES; i++) {
        osc_rdma_route_t route;
        char name[32];
        if (osc_rdma_usual_route(&window->context, i, &route, name, sizeof name)) {
            append(window->info.routes, sizeof window->info.routes, distances[i], name);
        }
    }
    for (size_t i = 0; i < OSC_RDMA_LENGTH(keys); i++) {
        publish(win, keys[i]);
    }
    if (MPI_WIN_FLAVOR_SHARED == win->w_flavor) {
        publish(win, "alloc_shared_noncontig");
    }
    if (MPI_WIN_FLAVOR_SHARED == win->w_flavor || MPI_WIN_FLAVOR_ALLOCATE == win->w_flavor) {
        publish(win, "mpi_minimum_memory_alignment");
    }
    if (NULL != btl_of(&window->context)) {
        publish(win, "osc_rdma_btl");
    }
}
