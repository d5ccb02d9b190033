/* SPDX-License-Identifier: BSD-3-Clause */
/* Which calls MPI allows on the same bytes at once, and what would keep the others apart. */
#include "observe/check/finding.h"

typedef enum { NONE, PLAIN, TYPES, BOUNDARIES, OPERATIONS } clash_t;

static bool is_atomic(const osc_rdma_facts_t *facts)
{
    return OSC_RDMA_READS_ATOMICALLY == facts->use || OSC_RDMA_WRITES_ATOMICALLY == facts->use;
}

/* As ARMCI-MPI puts and gets, for the sake of the order that accumulates keep. */
static bool moves_bytes(const osc_rdma_facts_t *facts)
{
    return 1 == facts->element_size
           && (OSC_RDMA_OP_REPLACE == facts->op || OSC_RDMA_OP_NO_OP == facts->op);
}

/* Compare-and-swap has no operation that could differ: locks pair it with all kinds. */
static bool goes_with_any(const osc_rdma_checker_t *checker, const osc_rdma_facts_t *facts)
{
    return OSC_RDMA_OP_COMPARE_SWAP == facts->op
           || (OSC_RDMA_OP_NO_OP == facts->op
               && 0 == (checker->window->context.hints & OSC_RDMA_SAME_OP));
}

static clash_t clash_of(const osc_rdma_checker_t *checker, const osc_rdma_span_t *earlier,
                        const osc_rdma_span_t *later)
{
    const osc_rdma_facts_t *one = &earlier->record->facts;
    const osc_rdma_facts_t *other = &later->record->facts;
    if (!is_atomic(one) || !is_atomic(other)) {
        return PLAIN;
    }
    const bool are_ordered
        = one->origin == other->origin && 0 != strcmp(checker->window->info.ordering, "none");
    if (are_ordered && (moves_bytes(one) || moves_bytes(other))) {
        return NONE;
    }
    if (one->element_size != other->element_size || one->element_number != other->element_number) {
        return TYPES;
    }
    if (OSC_RDMA_PAIR != one->element_number
        && earlier->low % one->element_size != later->low % one->element_size) {
        return BOUNDARIES;
    }
    return are_ordered || one->op == other->op || goes_with_any(checker, one)
                   || goes_with_any(checker, other)
               ? NONE
               : OPERATIONS;
}

static const char *missing_between(const osc_rdma_facts_t *one, const osc_rdma_facts_t *other)
{
    const bool have_one_origin = one->origin == other->origin;
    switch (one->epoch) {
    case OSC_RDMA_IN_FENCE:
        return "an MPI_Win_fence between them";
    case OSC_RDMA_IN_START:
        return have_one_origin ? "an MPI_Win_complete between them, and a new epoch"
                               : "an MPI_Win_wait and an MPI_Win_post at the target between them";
    default:
        return have_one_origin ? "an MPI_Win_flush or MPI_Win_unlock between them"
                               : "exclusive locks, or an MPI_Win_flush or MPI_Win_unlock and then "
                                 "a message between them";
    }
}

static const char *verb_of(const osc_rdma_record_t *one, const osc_rdma_record_t *other)
{
    return !osc_rdma_record_writes(one)    ? "read and write"
           : osc_rdma_record_writes(other) ? "both write"
                                           : "write and read";
}

void osc_rdma_judge_overlap(osc_rdma_checker_t *checker, int rank, const osc_rdma_span_t *earlier,
                            const osc_rdma_span_t *later)
{
    static const char *const reasons[] = {
        [PLAIN] = "",
        [TYPES] = ", and are not atomic: their datatypes differ",
        [BOUNDARIES] = ", and are not atomic: their elements overlap in part",
        [OPERATIONS] = ", and are not atomic: their operations differ",
    };
    const osc_rdma_record_t *one = earlier->record;
    const osc_rdma_record_t *other = later->record;
    const clash_t clash = one == other ? PLAIN : clash_of(checker, earlier, later);
    if (NONE == clash) {
        return;
    }
    const osc_rdma_place_text_t place
        = osc_rdma_place_text(checker, rank, osc_rdma_max(earlier->low, later->low),
                              osc_rdma_min(earlier->high, later->high));
    if (one == other) {
        osc_rdma_find(checker,
                      (osc_rdma_finding_t){{osc_rdma_party_of(one)},
                                           "a target datatype whose entries do not overlap"},
                      "writes %s twice", place.text);
    } else {
        osc_rdma_find(checker,
                      (osc_rdma_finding_t){{osc_rdma_party_of(one), osc_rdma_party_of(other)},
                                           missing_between(&one->facts, &other->facts)},
                      "%s %s%s", verb_of(one, other), place.text, reasons[clash]);
    }
}
