/* Random puts, gets and accumulates that overlap, through pieces and spans. The oracle carries them
 * out one element after another, with the model test's arithmetic. */
#include "protocol/pieces.h"

#include "model/shape.h"
#include "support.h"

enum { TRIALS = 30, MOST_OPERATIONS = 40, MOST_ELEMENTS = 200, MOST_SLOTS = 4000 };

/* Its elements in the slots of a shape, with random bytes between them. */
typedef struct {
    shape_t shape;
    typed_t typed;
    char *bytes, *expected;
    size_t size;
} array_t;

typedef struct {
    array_t origin, result;
} operation_t;

static random_t stream;
static const element_t *element;
static const osc_rdma_element_t *ours;
static osc_rdma_pieces_t pieces;
static osc_rdma_store_t store;
static _Alignas(uint64_t) char store_bytes[4096];

static struct {
    int slots;
    size_t size;
    char *bytes, *expected;
    bool *named, *written; /* each byte: by an operation that writes, and by a stretch */
} target;

static size_t offset_of(const shape_t *shape, int i)
{
    return (size_t) shape->slots[i] * (size_t) element->extent;
}

static osc_rdma_buffer_t buffer_of(const typed_t *typed, const char *bytes)
{
    return osc_rdma_buffer((uintptr_t) (bytes + (ptrdiff_t) typed->first * element->extent),
                           (size_t) typed->count, typed->type);
}

static array_t array_make(int op, int count)
{
    array_t array = {.shape = shape_random(&stream, element->extent, count, 3 * count, false)};
    array.typed = shape_type(&array.shape, element);
    array.size = (size_t) array.shape.span * (size_t) element->extent;
    array.bytes = zeroed(array.size);
    random_fill(&stream, array.bytes, array.size);
    for (int i = 0; i < count; i++) {
        element_random(element, op, &stream, array.bytes + offset_of(&array.shape, i));
    }
    array.expected = memcpy(zeroed(array.size), array.bytes, array.size);
    return array;
}

static void array_free(array_t *array)
{
    typed_free(&array->typed);
    free(array->shape.slots);
    free(array->bytes);
    free(array->expected);
}

static void carry_out(const osc_rdma_span_t *span)
{
    char *copy = zeroed(span->bytes);
    osc_rdma_write_back_t position = {.index = span->first};
    osc_rdma_extent_t stretch;
    random_fill(&stream, copy, span->bytes);
    if (span->reads) {
        memcpy(copy, (const char *) span->address, span->bytes);
    }
    osc_rdma_span_apply(&pieces, span, copy);
    while (osc_rdma_span_next_write(&pieces, span, &position, &stretch)) {
        CHECK(osc_rdma_extent_holds((osc_rdma_extent_t){span->address, span->bytes}, stretch.base,
                                    stretch.size),
              true);
        memcpy((char *) stretch.base, copy + (stretch.base - span->address), stretch.size);
        memset(&target.written[stretch.base - (uintptr_t) target.bytes], true, stretch.size);
    }
    free(copy);
}

/* Spans lie in order and apart, so they may be carried out in any order; here, backwards. */
static void run_spans(osc_rdma_span_limits_t limits)
{
    uint64_t low = (uintptr_t) target.bytes + target.size;
    size_t gaps = 0;
    for (size_t i = pieces.span_count; i-- > 0;) {
        const osc_rdma_span_t *span = &pieces.spans[i];
        uint64_t end = span->address;
        const size_t earlier_gaps = gaps;
        CHECK_AT_MOST(span->address + span->bytes, low);
        CHECK_AT_MOST(span->bytes, limits.span);
        for (size_t j = span->first; j < span->end; j++) {
            const osc_rdma_piece_t *piece = &pieces.all[pieces.by_address[j]];
            const size_t gap = osc_rdma_max(piece->address, end) - end;
            gaps += gap;
            CHECK_AT_MOST(gaps - earlier_gaps, (j - span->first) * limits.gap);
            end = osc_rdma_max(end, piece->address + piece->bytes + ours->gap);
        }
        carry_out(span);
        low = span->address;
    }
    CHECK_AT_MOST((uintptr_t) target.bytes, low);
    CHECK_AT_MOST(gaps, limits.gaps);
}

static void run_pieces(size_t longest)
{
    const osc_rdma_span_limits_t limits
        = {(size_t) random_size(&stream, 512) - 1, (size_t) random_size(&stream, 8192) - 1,
           longest + ours->gap + (size_t) random_size(&stream, 4096) - 1};
    for (size_t first = 0, count; first < pieces.count; first += count) {
        for (count = pieces.count - first;
             !osc_rdma_pieces_plan(&pieces, first, first + count, limits); count /= 2) {
            CHECK(count > 1, true);
        }
        run_spans(limits);
    }
    osc_rdma_pieces_clear(&pieces);
    random_fill(&stream, store_bytes, sizeof store_bytes);
    store = (osc_rdma_store_t){store_bytes, store_bytes + sizeof store_bytes, one_in(&stream, 2)};
}

static void replay(operation_t *operation, int op, bool fetches, const shape_t *shape, size_t start)
{
    for (int i = 0; i < shape->count; i++) {
        const size_t offset = start + offset_of(shape, i);
        if (fetches) {
            element_copy(element,
                         operation->result.expected + offset_of(&operation->result.shape, i),
                         target.expected + offset);
        }
        element_apply(element, op, target.expected + offset,
                      operation->origin.bytes + offset_of(&operation->origin.shape, i));
        for (int part = 0; part < MAX_PARTS && OP_NO_OP != op; part++) {
            memset(&target.named[offset + (size_t) element->parts[part].offset], true,
                   (size_t) element->parts[part].size);
        }
    }
}

static void add(operation_t *operation, int op, size_t longest)
{
    const int count = random_size(&stream, (int) osc_rdma_min(target.slots, MOST_ELEMENTS));
    shape_t shape = shape_random(&stream, element->extent, count, target.slots, false);
    typed_t typed = shape_type(&shape, element);
    const size_t start
        = (size_t) random_below(&stream, target.slots - shape.span + 1) * (size_t) element->extent;
    *operation = (operation_t){array_make(op, count), array_make(OP_REPLACE, count)};
    const osc_rdma_access_t access
        = {.target = buffer_of(&typed, target.bytes + start),
           .origin = buffer_of(&operation->origin.typed, operation->origin.bytes),
           .result = buffer_of(&operation->result.typed, operation->result.bytes),
           .bytes = (size_t) count * ours->size,
           .fetches = OP_NO_OP == op || one_in(&stream, 2),
           .reduction = {ours, (osc_rdma_op_t) MPI_Op_c2f(ops[op].handle)}};
    osc_rdma_walk_t walk;
    osc_rdma_walk_begin(&walk, &access, 0);
    replay(operation, op, access.fetches, &shape, start);
    while (0 != walk.remaining) {
        osc_rdma_pieces_add(&pieces, &walk, access.reduction, access.fetches, longest, &store);
        CHECK_AT_MOST(pieces.count, OSC_RDMA_MOST_PIECES);
        CHECK(store.next <= store.end, true);
        if (0 != walk.remaining) {
            CHECK(pieces.count > 0, true);
            run_pieces(longest);
        }
    }
    typed_free(&typed);
    free(shape.slots);
}

/* Products are left out, since a chain of them would round. */
static int random_op(void)
{
    for (;;) {
        const int op = one_in(&stream, 3) ? OP_REPLACE : random_below(&stream, OP_COUNT);
        if (OP_PROD != op && element_allows(element, op)) {
            return op;
        }
    }
}

static void check_operation(operation_t *operation)
{
    array_t *result = &operation->result;
    for (int i = 0; i < result->shape.count; i++) {
        element_normalise(element, result->bytes + offset_of(&result->shape, i));
    }
    CHECK(0 == memcmp(result->bytes, result->expected, result->size), true);
    array_free(&operation->origin);
    array_free(result);
}

static void check_trial(void)
{
    operation_t operations[MOST_OPERATIONS];
    const int count = random_size(&stream, MOST_OPERATIONS);
    const size_t longest = ours->size + (size_t) random_size(&stream, 2048) - 1;
    target.slots = random_size(&stream, MOST_SLOTS);
    target.size = (size_t) target.slots * (size_t) element->extent;
    target.bytes = zeroed(target.size);
    target.named = zeroed(target.size);
    target.written = zeroed(target.size);
    random_fill(&stream, target.bytes, target.size);
    for (size_t offset = 0; offset < target.size; offset += (size_t) element->extent) {
        element_random(element, OP_REPLACE, &stream, target.bytes + offset);
    }
    target.expected = memcpy(zeroed(target.size), target.bytes, target.size);

    for (int i = 0; i < count; i++) {
        add(&operations[i], random_op(), longest);
    }
    run_pieces(longest);

    for (size_t offset = 0; offset < target.size; offset += (size_t) element->extent) {
        element_normalise(element, target.bytes + offset);
    }
    CHECK(0 == memcmp(target.bytes, target.expected, target.size), true);
    CHECK(0 == memcmp(target.written, target.named, target.size), true);
    for (int i = 0; i < count; i++) {
        check_operation(&operations[i]);
    }
    free(target.bytes);
    free(target.expected);
    free(target.named);
    free(target.written);
}

/* Close words, and one more after a gap that they pay for. */
static void check_spans_up_to(uint64_t last_address, size_t expected)
{
    enum { CLOSE = 8 };
    osc_rdma_pieces_clear(&pieces);
    for (size_t i = 0; i <= CLOSE; i++) {
        pieces.all[pieces.count++] = (osc_rdma_piece_t){
            .address = i < CLOSE ? 4096 + 16 * i : last_address,
            .bytes = 8,
            .element = osc_rdma_element_index(osc_rdma_element_named(MPI_BYTE))};
    }
    CHECK(osc_rdma_pieces_plan(&pieces, 0, pieces.count,
                               (osc_rdma_span_limits_t){2048, SIZE_MAX, SIZE_MAX}),
          true);
    CHECK(pieces.span_count, expected);
    osc_rdma_pieces_clear(&pieces);
}

int main(void)
{
    init_alone();
    osc_rdma_elements_init();
    stream = random_from(1, 0);
    for (int trial = 0; trial < TRIALS * element_count; trial++) {
        element = &elements[trial % element_count];
        ours = osc_rdma_element_of(element->type);
        check_flavor = element->name;
        run_pieces(0);
        check_trial();
    }
    check_spans_up_to(3 * 4096 - 8, 1);
    check_spans_up_to(3 * 4096, 2); /* the page between may be a hole */
    MPI_Finalize();
    return 0;
}
