/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts a return address into words. One thread at a time. */
#ifndef OSC_RDMA_OBSERVE_CHECK_FRAME_H
#define OSC_RDMA_OBSERVE_CHECK_FRAME_H

#include "compat/base.h"

typedef struct {
    bool is_mpi;    /* the library's, or ours */
    bool is_mpi4py; /* the Python line says more */
    bool is_main;
    char text[240]; /* such as "exchange (halo.c:31)" */
} osc_rdma_frame_t;

void osc_rdma_frame_describe(osc_rdma_frame_t *frame, const void *return_address);

/* Adds the callers that follow a site's first. */
OSC_RDMA_PRINTF(3, 4)
void osc_rdma_add_caller(char *text, size_t capacity, const char *format, ...);

/* What follows its last slash. */
const char *osc_rdma_file_name(const char *path);

#endif
