/* SPDX-License-Identifier: BSD-3-Clause */
/* The MCA parameters, whose values are in common/settings.h. */
#ifndef OSC_RDMA_WINDOW_PARAMS_H
#define OSC_RDMA_WINDOW_PARAMS_H

#include "opal/mca/base/mca_base_var.h"
#include "osc_rdma.h"

typedef enum {
    OSC_RDMA_FLAG,    /* bool */
    OSC_RDMA_COUNT,   /* unsigned */
    OSC_RDMA_SECONDS, /* unsigned */
    OSC_RDMA_SIZE,    /* size_t */
    OSC_RDMA_LONG,    /* unsigned long */
    OSC_RDMA_LOCKING_MODE,
    OSC_RDMA_TEXT,
} osc_rdma_param_kind_t;

typedef struct {
    const char *name;
    osc_rdma_param_kind_t kind;
    void *storage;
    mca_base_var_info_lvl_t level;
    mca_base_var_scope_t scope;
    const char *help;
} osc_rdma_param_t;

/* params.c. The second comes once the ranks know which of them is the first, who alone warns. */
int osc_rdma_params_register(void);
void osc_rdma_params_check(void);

/* typed.c. Looks at the settings as people have typed them, before Open MPI does: it reads 5m as
 * five mebiseconds, and refuses TRUE. Each that it would misread is set again, plainly, in the
 * environment. */
void osc_rdma_read_typed_settings(const osc_rdma_param_t *params, size_t count);
void osc_rdma_warn_of_typed_settings(void);

/* The text of any setting that those have met, or NULL. It lasts until the warning. */
const char *osc_rdma_typed_setting(const char *name);

void osc_rdma_warn_of_value(const char *name, const char *value, const char *expected);

#endif
