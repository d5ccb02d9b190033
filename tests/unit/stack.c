/* The race checker's remembered stacks are those that backtrace(3) finds, by whatever way a call
 * has come to the same depth. */
#include <execinfo.h>

#include "observe/check/stack.h"
#include "random.h"
#include "support.h"

enum { WALKS = 20000, LONGEST_WALK = OSC_RDMA_STACK_DEPTH + 4 };

static random_t choices;
static volatile int turns[3];

static OSC_RDMA_OUT_OF_LINE void compare(void)
{
    void *all[2 * OSC_RDMA_STACK_DEPTH];
    osc_rdma_stack_t stack;
    osc_rdma_stack_here(&stack);
    const int found = backtrace(all, 2 * OSC_RDMA_STACK_DEPTH);

    /* AddressSanitizer wraps backtrace, which then begins with one more frame. */
    const int extra = all[1] != __builtin_return_address(0);
    CHECK(stack.depth, osc_rdma_min(found - extra, OSC_RDMA_STACK_DEPTH));
    for (int i = 1; i < stack.depth; i++) {
        CHECK((uintptr_t) stack.returns[i], (uintptr_t) all[extra + i]);
    }
}

/* Mostly one way, so that stacks come again, and differ in any one frame. */
static OSC_RDMA_OUT_OF_LINE void walk(int steps)
{
    if (0 == steps) {
        compare();
        turns[0]++;
    } else if (one_in(&choices, 8)) {
        walk(steps - 1);
        turns[1]++;
    } else {
        walk(steps - 1);
        turns[2]++;
    }
}

int main(void)
{
    choices = random_from(1, 0);
    for (int i = 0; i < WALKS; i++) {
        walk(random_below(&choices, LONGEST_WALK));
    }
    CHECK(turns[0], WALKS);
    return 0;
}
