/* SPDX-License-Identifier: BSD-3-Clause */
/* The values of info keys and MCA parameters, which 4.1 and 5.0 handle differently. */
#ifndef OSC_RDMA_COMPAT_VALUES_H
#define OSC_RDMA_COMPAT_VALUES_H

#include "compat/host.h"

#if OMPI_MAJOR_VERSION >= 5
typedef const char *osc_rdma_info_string_t;
#else
typedef char *osc_rdma_info_string_t;
#endif

/* Copies the value of an info key; false if it has none. */
bool osc_rdma_host_info_get(opal_info_t *info, const char *key, char *value, size_t capacity);

/* Has MPI_Win_get_info report a value, and `on_set` decide what a later one becomes. */
void osc_rdma_host_info_publish(opal_infosubscriber_t *object, const char *key, const char *value,
                                opal_key_interest_callback_t *on_set);

/* Given what registering a parameter returned: its text, if that was not understood; else NULL.
 * The host takes any word for the number zero, and 4.1 may lose its warning about the rest. */
const char *osc_rdma_host_misread(const char *name, int index);

/* Has the host, which heeds case, read true and false by `read`, until this is called with NULL. */
void osc_rdma_host_read_bools_with(bool (*read)(const char *text, bool *value));

#endif
