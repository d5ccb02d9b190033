/* SPDX-License-Identifier: BSD-3-Clause */
/* The bytes that one call uses at its target or in one of its buffers, and sets of such records. */
#ifndef OSC_RDMA_OBSERVE_CHECK_RECORD_H
#define OSC_RDMA_OBSERVE_CHECK_RECORD_H

#include "datatype/cursor.h"
#include "observe/check/site.h"
#include "observe/check/spans.h"

typedef enum {
    OSC_RDMA_READS,
    OSC_RDMA_READS_ATOMICALLY,
    OSC_RDMA_WRITES,
    OSC_RDMA_WRITES_ATOMICALLY,
    OSC_RDMA_USES
} osc_rdma_use_t;

typedef enum {
    OSC_RDMA_IN_FENCE,
    OSC_RDMA_IN_START,
    OSC_RDMA_IN_SHARED_LOCK,
    OSC_RDMA_IN_EXCLUSIVE_LOCK,
} osc_rdma_epoch_kind_t;

/* What an origin tells its target. Times are by the clock of the window's rank 0, and each errs on
 * the side of no race. */
typedef struct {
    uint64_t issued, pending_until; /* it was certainly pending between these */
    uint64_t earliest, landed;      /* and it has certainly touched no byte outside these */
    uint64_t heard;                 /* the origin had taken in no later message when it issued it */
    uint64_t before, after;         /* digests of the target's bytes */
    int32_t origin;
    uint8_t use, epoch;
    uint8_t op, element_size, element_number; /* of an accumulate */
    bool has_before, has_after;
    bool was_changed; /* under a lock: the bytes were no longer `after` while it was pending */
} osc_rdma_facts_t;

typedef struct osc_rdma_record {
    opal_list_item_t item;
    osc_rdma_facts_t facts;
    osc_rdma_site_t *site;
    bool is_disturbed; /* a finding has named it, so its bytes prove nothing more */
    size_t count;
    osc_rdma_span_t spans[]; /* in the order of the datatype */
} osc_rdma_record_t;

OSC_RDMA_INLINE size_t osc_rdma_record_bytes(size_t spans)
{
    return sizeof(osc_rdma_record_t) + spans * sizeof(osc_rdma_span_t);
}

OSC_RDMA_INLINE bool osc_rdma_record_writes(const osc_rdma_record_t *record)
{
    return record->facts.use >= OSC_RDMA_WRITES;
}

OSC_RDMA_INLINE bool osc_rdma_record_is_passive(const osc_rdma_record_t *record)
{
    return record->facts.epoch >= OSC_RDMA_IN_SHARED_LOCK;
}

/* Memory that the checker holds. Each kind may have half of osc_rdma_check_memory. */
typedef struct {
    size_t used;
} osc_rdma_budget_t;

extern osc_rdma_budget_t osc_rdma_origin_budget, osc_rdma_target_budget;

bool osc_rdma_budget_has(const osc_rdma_budget_t *budget, size_t bytes);

/* NULL if there is no room. */
void *osc_rdma_budget_allocate(osc_rdma_budget_t *budget, size_t bytes);
void osc_rdma_budget_free(osc_rdma_budget_t *budget, void *memory, size_t bytes);

/* Says once that something has gone unchecked for lack of room. */
void osc_rdma_budget_complain(void);

/* The first leaves the spans' ends to the caller. The second covers `bytes` > 0 of a buffer. */
osc_rdma_record_t *osc_rdma_record_new(osc_rdma_budget_t *budget, size_t spans);
osc_rdma_record_t *osc_rdma_record_over(const osc_rdma_buffer_t *buffer, size_t bytes);
void osc_rdma_record_free(osc_rdma_budget_t *budget, osc_rdma_record_t *record);

/* From its lowest byte to its highest. */
osc_rdma_span_t osc_rdma_record_bounds(const osc_rdma_record_t *record);

/* Of its bytes, in this process at their offsets from `base`. */
uint64_t osc_rdma_record_digest(const osc_rdma_record_t *record, uint64_t base);

typedef struct {
    osc_rdma_span_t *trees[OSC_RDMA_USES];
} osc_rdma_index_t;

typedef void osc_rdma_overlap_fn_t(const osc_rdma_span_t *earlier, const osc_rdma_span_t *later,
                                   void *data);

/* Also shows where it overlaps those before it, and itself, unless both only read. */
void osc_rdma_index_enter(osc_rdma_index_t *index, osc_rdma_record_t *record,
                          osc_rdma_overlap_fn_t *on_overlap, void *data);
void osc_rdma_index_leave(osc_rdma_index_t *index, const osc_rdma_record_t *record);

/* Whether a byte of it is written by another record, or twice by itself. */
bool osc_rdma_index_overwrites(const osc_rdma_index_t *index, const osc_rdma_record_t *record);

#endif
