/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's info keys: reading them at creation, and reporting the values in effect. */
#include "compat/values.h"
#include "osc_rdma.h"
#include "osc_rdma_words.h"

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
    return osc_rdma_host_info_get(info, key, text, sizeof text) ? parse_flag(key, text, fallback)
                                                                : fallback;
}

static size_t read_alignment(opal_info_t *info)
{
    static const char key[] = "mpi_minimum_memory_alignment";
    char text[MPI_MAX_INFO_VAL + 1];
    size_t asked = 0;
    if (osc_rdma_host_info_get(info, key, text, sizeof text)
        && (!osc_rdma_read_size(text, &asked) || 0 != (asked & (asked - 1)))) {
        warn(key, text, "a power of two");
        asked = 0;
    }
    return osc_rdma_max(asked, osc_rdma_params.alignment);
}

/* The host reads only its own spelling of the key, accumulate_order. */
static unsigned read_ordering(const ompi_win_t *win, opal_info_t *info)
{
    static const char key[] = "accumulate_ordering";
    char text[MPI_MAX_INFO_VAL + 1];
    unsigned bits = 0;
    if (!osc_rdma_host_info_get(info, key, text, sizeof text)) {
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
    const size_t used = strlen(list);
    (void) snprintf(list + used, capacity - used, "%s%s%s", 0 != used ? "," : "", first, second);
}

void osc_rdma_info_read(osc_rdma_window_t *window, opal_info_t *info,
                        osc_rdma_domain_request_t *request)
{
    osc_rdma_hints_t *hints = &window->hints;
    const bool shared = MPI_WIN_FLAVOR_SHARED == request->flavor;
    const bool wishes[] = {
        read_flag(info, "acc_single_intrinsic", osc_rdma_params.single_intrinsic),
        OMPI_WIN_ACCUMULATE_OPS_SAME_OP == window->win->w_acc_ops,
        !osc_rdma_params.on_demand,
        shared && read_flag(info, "alloc_shared_noncontig", false),
        !osc_rdma_params.report,
    }; /* in the order of osc_rdma_wish_t */
    for (size_t i = 0; i < sizeof wishes / sizeof wishes[0]; i++) {
        request->wishes |= (unsigned) wishes[i] << i;
    }
    request->alignment = read_alignment(info);
    (void) snprintf(hints->alignment, sizeof hints->alignment, "%zu", request->alignment);

    const unsigned ordering = read_ordering(window->win, info);
    window->domain.ordered = NO_ORDER != ordering;
    for (size_t i = 0; i <= ORDERS; i++) {
        if (0 != (ordering & 1U << i)) {
            append(hints->ordering, sizeof hints->ordering, orders[i], "");
        }
    }

    hints->blocking_fence = read_flag(info, "blocking_fence", false);
    window->win->w_flags |= (read_flag(info, "no_locks", false) ? OMPI_WIN_NO_LOCKS : 0)
                            | (read_flag(info, "same_size", false) ? OMPI_WIN_SAME_SIZE : 0)
                            | (read_flag(info, "same_disp_unit", false) ? OMPI_WIN_SAME_DISP : 0);
}

static const char *spell(bool value)
{
    return value ? "true" : "false";
}

static const char *value_in_effect(const ompi_win_t *win, const char *key)
{
    const osc_rdma_window_t *window = osc_rdma_window_of(win);
    const unsigned wishes = window->domain.wishes;
    const struct {
        const char *key, *value;
    } values[] = {
        {"no_locks", spell(0 != (win->w_flags & OMPI_WIN_NO_LOCKS))},
        {"accumulate_ordering", window->hints.ordering},
        {"accumulate_ops", 0 != (wishes & OSC_RDMA_SAME_OP) ? "same_op" : "same_op_no_op"},
        {"same_size", spell(0 != (win->w_flags & OMPI_WIN_SAME_SIZE))},
        {"same_disp_unit", spell(0 != (win->w_flags & OMPI_WIN_SAME_DISP))},
        {"acc_single_intrinsic", spell(0 != (wishes & OSC_RDMA_SINGLE_INTRINSIC))},
        {"blocking_fence", spell(window->hints.blocking_fence)},
        {"alloc_shared_noncontig", spell(0 != (wishes & OSC_RDMA_NONCONTIGUOUS))},
        {"mpi_minimum_memory_alignment", window->hints.alignment},
        {"osc_rdma_routes", window->hints.routes},
        {"osc_rdma_btl", osc_rdma_domain_btl(&window->domain)},
    };
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++) {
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
        const bool no_locks = parse_flag(key, value, !ompi_win_allow_locks(win));
        win->w_flags
            = (uint16_t) ((win->w_flags & ~OMPI_WIN_NO_LOCKS) | (no_locks ? OMPI_WIN_NO_LOCKS : 0));
    }
    return (osc_rdma_info_string_t) value_in_effect(win, key);
}

static void publish(ompi_win_t *win, const char *key)
{
    osc_rdma_host_info_publish(&win->super, key, value_in_effect(win, key), on_set);
}

void osc_rdma_info_publish(osc_rdma_window_t *window)
{
    static const char *const distances[OSC_RDMA_DISTANCES] = {"self:", "node:", "remote:"};
    static const char *const keys[]
        = {"no_locks",       "accumulate_ordering",  "accumulate_ops", "same_size",
           "same_disp_unit", "acc_single_intrinsic", "blocking_fence", "osc_rdma_routes"};
    ompi_win_t *win = window->win;
    for (size_t i = 0; i < OSC_RDMA_DISTANCES; i++) {
        if (OSC_RDMA_ROUTE_NONE != window->domain.routes[i]) {
            append(window->hints.routes, sizeof window->hints.routes, distances[i],
                   osc_rdma_route_name(window->domain.routes[i]));
        }
    }
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        publish(win, keys[i]);
    }
    if (MPI_WIN_FLAVOR_SHARED == win->w_flavor) {
        publish(win, "alloc_shared_noncontig");
    }
    if (MPI_WIN_FLAVOR_SHARED == win->w_flavor || MPI_WIN_FLAVOR_ALLOCATE == win->w_flavor) {
        publish(win, "mpi_minimum_memory_alignment");
    }
    if (NULL != osc_rdma_domain_btl(&window->domain)) {
        publish(win, "osc_rdma_btl");
    }
}
