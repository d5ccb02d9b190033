/* The race checker's set of ranges finds just what a search of all of them does. */
#include "observe/check/spans.h"
#include "random.h"
#include "support.h"

enum { SPANS = 300, STEPS = 20000, ADDRESSES = 2000 };

static osc_rdma_span_t spans[SPANS];
static bool is_in[SPANS];

static osc_rdma_span_t random_span(random_t *random)
{
    const uint64_t low = (uint64_t) random_below(random, one_in(random, 4) ? 3 : ADDRESSES);
    return (osc_rdma_span_t){.low = low,
                             .high = low + (uint64_t) random_size(random, ADDRESSES / 4)};
}

static bool overlap(const osc_rdma_span_t *one, const osc_rdma_span_t *other)
{
    return one->low < other->high && other->low < one->high;
}

static void check_search(osc_rdma_span_t *root, osc_rdma_span_t wanted)
{
    static osc_rdma_span_t *found[SPANS];
    size_t due = 0;
    for (int i = 0; i < SPANS; i++) {
        due += is_in[i] && overlap(&spans[i], &wanted);
    }
    CHECK(osc_rdma_spans_find(root, &wanted, found, 2), due < 2 ? due : 2);
    CHECK(osc_rdma_spans_find(root, &wanted, found, SPANS), due);
    for (size_t i = 0; i < due; i++) {
        CHECK(is_in[found[i] - spans] && overlap(found[i], &wanted), true);
    }
}

int main(void)
{
    random_t random = random_from(1, 0);
    osc_rdma_span_t *root = NULL;
    for (int step = 0; step < STEPS; step++) {
        const int i = random_below(&random, SPANS);
        if ((is_in[i] = !is_in[i])) {
            spans[i] = random_span(&random);
            osc_rdma_spans_insert(&root, &spans[i]);
        } else {
            osc_rdma_spans_remove(&root, &spans[i]);
        }
        check_search(root, random_span(&random));
    }
    return 0;
}
