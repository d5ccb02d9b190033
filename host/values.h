/* SPDX-License-Identifier: BSD-3-Clause */
/* The values of info keys and MCA parameters, which 4.1 and 5.0 handle differently. */
#ifndef OSC_RDMA_HOST_VALUES_H
#define OSC_RDMA_HOST_VALUES_H

#include "host/host.h"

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

/* What `on_set` returns, to make `value` the one reported. */
osc_rdma_info_string_t osc_rdma_host_info_answer(opal_infosubscriber_t *object, const char *key,
                                                 const char *value);

/* Has the host read true and false by `read`, until this is called with NULL. 4.1 heeds case. */
void osc_rdma_host_read_bools_with(bool (*read)(const char *text, bool *value));

#endif
