/* SPDX-License-Identifier: BSD-3-Clause */
/* Findings. Many ranks may make the same one, so each asks the window's rank 0 before it prints. If
 * that is outside MPI, it prints after a while all the same. */
#ifndef OSC_RDMA_OBSERVE_CHECK_FINDING_H
#define OSC_RDMA_OBSERVE_CHECK_FINDING_H

#include "observe/check/checker.h"

typedef struct {
    const osc_rdma_site_t *site; /* NULL in the second, if the finding has one call */
    int rank;
} osc_rdma_party_t;

typedef struct {
    osc_rdma_party_t parties[2];
    const char *missing;
} osc_rdma_finding_t;

OSC_RDMA_INLINE osc_rdma_party_t osc_rdma_party_of(const osc_rdma_record_t *record)
{
    return (osc_rdma_party_t){record->site, record->facts.origin};
}

void osc_rdma_findings_init(void);
void osc_rdma_findings_finalize(void);

/* The text reads on from the names of the calls. */
OSC_RDMA_PRINTF(3, 4)
void osc_rdma_find(osc_rdma_checker_t *checker, osc_rdma_finding_t finding, const char *format,
                   ...);

/* Of bytes `low` to one before `high` of a rank's window. */
typedef struct {
    char text[80];
} osc_rdma_place_text_t;

osc_rdma_place_text_t osc_rdma_place_text(const osc_rdma_checker_t *checker, int rank, uint64_t low,
                                          uint64_t high);

bool osc_rdma_finding_grant(uint64_t key);
void osc_rdma_finding_on_verdict(uint64_t key, bool is_granted);

/* Prints those that have waited for a verdict since then. */
void osc_rdma_findings_print_overdue(uint64_t now);

/* Waits until none is left unprinted, since the race may crash the program next. */
void osc_rdma_findings_settle(void);

#endif
