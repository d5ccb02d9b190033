/* SPDX-License-Identifier: BSD-3-Clause */
/* Unwinding takes microseconds. So we remember where in memory a stack's return addresses lay: if
 * a later call is as deep, and finds them all there again, it has the same callers. */
#include "observe/check/stack.h"

#include <unwind.h>

#include "common/thread_lock.h"
#include "compat/memory_checker.h"

enum { SETS = 127, WAYS = 8 };

typedef struct {
    uintptr_t frame; /* of osc_rdma_stack_here */
    osc_rdma_stack_t stack;
    void *const *slots[OSC_RDMA_STACK_DEPTH];
} memo_t;

typedef struct {
    memo_t memos[WAYS];
    unsigned oldest;
} set_t;

static osc_rdma_thread_lock_t lock;
static set_t sets[SETS];

/* Past a frame whose size varies, a slot may now be a local variable, or the gap beside one. */
static __attribute__((no_sanitize_address)) bool is_on_stack(const memo_t *memo)
{
    for (int i = 0; i < memo->stack.depth; i++) {
        void *found = *memo->slots[i];
        OSC_RDMA_WRITTEN_ELSEWHERE(&found, sizeof found);
        if (found != memo->stack.returns[i]) {
            return false;
        }
    }
    return true;
}

static bool recall(const set_t *set, uintptr_t frame, osc_rdma_stack_t *stack)
{
    for (const memo_t *memo = set->memos; memo < set->memos + WAYS; memo++) {
        if (frame == memo->frame && is_on_stack(memo)) {
            *stack = memo->stack;
            return true;
        }
    }
    return false;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    memo_t *memo = data;
    void *address = (void *) _Unwind_GetIP(context);
    const uintptr_t stack_pointer = _Unwind_GetCFA(context);
    if (NULL != address && stack_pointer > memo->frame) {
        memo->slots[memo->stack.depth] = (void *const *) stack_pointer - 1;
        memo->stack.returns[memo->stack.depth++] = address;
    }
    return memo->stack.depth < OSC_RDMA_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

OSC_RDMA_OUT_OF_LINE void osc_rdma_stack_here(osc_rdma_stack_t *stack)
{
    const uintptr_t frame = (uintptr_t) __builtin_frame_address(0);
    set_t *set = &sets[frame % SETS];
    osc_rdma_thread_lock(&lock);
    const bool is_known = recall(set, frame, stack);
    osc_rdma_thread_unlock(&lock);
    if (is_known) {
        return;
    }

    memo_t memo = {.frame = frame};
    (void) _Unwind_Backtrace(add_frame, &memo);
    *stack = memo.stack;
    /* Not so where a call leaves its return address in a register, as on aarch64. */
    if (is_on_stack(&memo)) {
        osc_rdma_thread_lock(&lock);
        set->memos[set->oldest++ % WAYS] = memo;
        osc_rdma_thread_unlock(&lock);
    }
}
