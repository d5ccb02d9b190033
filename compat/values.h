/* SPDX-License-Identifier: BSD-3-Clause */
/* The values of info keys and MCA parameters, which 4.1 and 5.0 handle differently. */
#ifndef OSC_RDMA_COMPAT_VALUES_H
#define OSC_RDMA_COMPAT_VALUES_H

#include "compat/base.h"

#if OMPI_MAJOR_VERSION >= 5
typedef const char *osc_rdma_info_string_t;
#else
typedef char *osc_rdma_info_string_t;
#endif

/* Copies the value of an info key; false if it has none. */
bool osc_rdma_ompi_info_get(opal_info_t *info, const char *key, char *value, size_t capacity);

/* Has MPI_Win_get_info report a value, and `on_set` decide what a later one becomes. */
void osc_rdma_ompi_info_publish(opal_infosubscriber_t *object, const char *key, const char *value,
                                opal_key_interest_callback_t *on_set);

/* What goes before a parameter's name in the environment. */
#define OSC_RDMA_SETTING_PREFIX "OMPI_MCA_"

typedef void (*osc_rdma_setting_fn_t)(const char *name, const char *text);

/* Shows every MCA setting as it was typed, in files and the environment. Of two with one name, the
 * later counts. */
void osc_rdma_ompi_visit_settings(osc_rdma_setting_fn_t visit);

/* The setting by which a site chooses how Open MPI copies between processes. */
const char *osc_rdma_ompi_single_copy_setting(void);

#endif
