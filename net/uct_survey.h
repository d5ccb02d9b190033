/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks UCX's transport layer which NICs do put, get and atomics themselves. */
#ifndef OSC_RDMA_NET_UCT_SURVEY_H
#define OSC_RDMA_NET_UCT_SURVEY_H

#include "compat/base.h"

typedef struct {
    size_t count;
    char names[32][48]; /* such as "rc_verbs/mlx5_0:1" */
} osc_rdma_uct_nics_t;

osc_rdma_uct_nics_t osc_rdma_uct_survey(void);

#endif
