/* SPDX-License-Identifier: BSD-3-Clause */
/* Messages among the checkers of a window. They go by the PML in no order, and each is answered. */
#ifndef OSC_RDMA_OBSERVE_CHECK_MAIL_H
#define OSC_RDMA_OBSERVE_CHECK_MAIL_H

#include "observe/check/checker.h"

enum { OSC_RDMA_LONGEST_LETTER = 96 << 10 };

/* Each is followed by its answer. */
typedef enum {
    OSC_RDMA_MAIL_LOG,
    OSC_RDMA_MAIL_RECEIPT,
    OSC_RDMA_MAIL_CLAIM, /* to print a finding */
    OSC_RDMA_MAIL_VERDICT,
    OSC_RDMA_MAIL_WHAT_TIME,
    OSC_RDMA_MAIL_TIME,
} osc_rdma_mail_kind_t;

typedef struct {
    osc_rdma_mail_kind_t kind;
    uint64_t value; /* which its answer repeats */
    uint64_t answer;
    const void *data;
    size_t bytes;
} osc_rdma_mail_t;

void osc_rdma_mail_init(void);
void osc_rdma_mail_finalize(void);

/* Collective, and waits. */
osc_rdma_carrier_t *osc_rdma_mail_open(ompi_communicator_t *comm);

void osc_rdma_mail_send(osc_rdma_checker_t *checker, int rank, osc_rdma_mail_t mail);

/* The first needs no lock. */
bool osc_rdma_mail_has_come(void);
void osc_rdma_mail_read(void);

/* Waits until the whole log has reached its targets, and all else is answered. */
void osc_rdma_mail_settle(osc_rdma_checker_t *checker);

/* Measures the window's clock again, if it may have drifted. */
void osc_rdma_mail_ask_the_time(osc_rdma_checker_t *checker, uint64_t now);

#endif
