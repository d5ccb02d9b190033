/* SPDX-License-Identifier: BSD-3-Clause */
/* Valid inputs, made by the component's encoder. The decoder must accept each. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

enum { ROOM = 2048, LONG_GET = 9000 };

typedef struct {
    _Alignas(uint64_t) char bytes[ROOM];
    size_t used;
} text_t;

typedef struct {
    unsigned kind;
    osc_rdma_op_t op;
    MPI_Datatype type;
    uint64_t address;
    int blocks, length, stride; /* as for MPI_Type_vector; with no stride, an index list */
} operation_t;

static void add(text_t *text, const void *bytes, size_t size)
{
    memcpy(text->bytes + text->used, bytes, size);
    text->used += size;
}

static MPI_Datatype target_type(const operation_t *operation)
{
    static const int places[] = {23, 0, 14, 3, 20, 8, 17, 5, 11};
    MPI_Datatype type;
    if (0 == operation->stride) {
        assert(OSC_RDMA_LENGTH(places) == operation->blocks);
        MPI_Type_create_indexed_block(operation->blocks, operation->length, places, operation->type,
                                      &type);
    } else {
        MPI_Type_vector(operation->blocks, operation->length, operation->stride, operation->type,
                        &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void encode(text_t *text, const operation_t *operation)
{
    static char local[LONG_GET];
    MPI_Datatype type = target_type(operation);
    const osc_rdma_access_t access
        = {.target = osc_rdma_buffer(operation->address, 1, type),
           .origin.address = (uintptr_t) local,
           .result.address = (uintptr_t) local,
           .bytes = type->super.size,
           .reduction = {osc_rdma_element_of(operation->type), operation->op}};
    osc_rdma_batch_t batch = {.next = text->bytes + text->used,
                              .end = text->bytes + ROOM / 2,
                              .reply_room = LONG_GET,
                              .largest_reply = LONG_GET};
    osc_rdma_encoder_t encoder;
    if (!osc_rdma_fetches_init(&batch.fetches)
        || OMPI_SUCCESS != osc_rdma_encoder_init(&encoder, operation->kind, &access)
        || !osc_rdma_encode(&encoder, &batch)) {
        fail("cannot encode a seed");
    }
    text->used = (size_t) (batch.next - text->bytes);
    osc_rdma_fetches_free(&batch.fetches);
    MPI_Type_free(&type);
}

static void add_fragment(text_t *input, osc_rdma_fragment_t header, const void *payload)
{
    const uint64_t length = sizeof header + header.bytes;
    header.window = window_id();
    add(input, &length, sizeof length);
    add(input, &header, sizeof header);
    add(input, payload, header.bytes);
}

static void add_bare(text_t *input, osc_rdma_fragment_t header)
{
    add_fragment(input, header, "");
}

static void add_to_lock(text_t *input, uint64_t value)
{
    add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_CONTROL,
                                          .op = OSC_RDMA_CONTROL_ADD,
                                          .word = OSC_RDMA_WORD(lock),
                                          .call = 1,
                                          .value = value});
}

/* The answers to what the receiver has asked, and a post. */
static void add_answers(text_t *input)
{
    const char reply[AWAITED_BYTES] = {0};
    add_fragment(input,
                 (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_REPLY, .bytes = sizeof reply},
                 reply);
    add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_RETURN, .call = 1});
    add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_BLOCKED, .value = 1});
    add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_DENIED});
    add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_POST});
}

/* A read of the control block's last word, and of what would be the next. */
static void try_control_edge(void)
{
    const size_t end = window_open(0)->super.peer->context->control_bytes;
    window_close();
    for (size_t word = end - sizeof(uint64_t); word <= end; word += sizeof(uint64_t)) {
        text_t input = {0};
        add(&input, &(prefix_t){.options = AS_FRAGMENTS}, sizeof(prefix_t));
        add_bare(&input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_CONTROL,
                                               .op = OSC_RDMA_CONTROL_READ,
                                               .word = (uint32_t) word});
        (void) run_input(input.bytes, input.used);
    }
}

typedef enum { DEFERRED_SHARED, DEFERRED_EXCLUSIVE, CALLED, RETAKEN, WAYS_TO_LOCK } way_t;

/* An epoch whose end overtakes its start. A lock is retaken after a reader has been in its way. */
static void add_epoch(text_t *input, const text_t *records, way_t way)
{
    const uint8_t mode = DEFERRED_SHARED == way ? OSC_RDMA_SHARED : OSC_RDMA_EXCLUSIVE;
    const osc_rdma_fragment_t call = {.kind = OSC_RDMA_FRAGMENT_LOCK, .op = mode, .call = 2};
    const osc_rdma_record_t lock = {.kind = OSC_RDMA_RECORD_LOCK, .op = mode};
    const osc_rdma_record_t ending[]
        = {{.kind = OSC_RDMA_RECORD_UNLOCK, .op = mode}, {.kind = OSC_RDMA_RECORD_COMPLETE}};
    text_t start = {0};
    if (CALLED == way) {
        add_bare(input, call);
    } else {
        add(&start, &lock, sizeof lock);
    }
    if (RETAKEN == way) {
        add_to_lock(input, OSC_RDMA_READER);
    }
    add(&start, records->bytes, records->used);
    const osc_rdma_fragment_t first = {.bytes = (uint32_t) start.used};
    add_fragment(input,
                 (osc_rdma_fragment_t){.position = osc_rdma_fragment_end(&first),
                                       .bytes = sizeof ending,
                                       .wants_reply = true},
                 ending);
    add_fragment(input, first, start.bytes);
    if (RETAKEN == way) {
        add_to_lock(input, -OSC_RDMA_READER);
        add_bare(input, call);
        add_bare(input, (osc_rdma_fragment_t){.kind = OSC_RDMA_FRAGMENT_RESUME});
    }
}

static void try_copy(const text_t *input, size_t bytes, size_t at, int change)
{
    char *copy = malloc(bytes);
    memcpy(copy, input->bytes, bytes);
    copy[at] = (char) (copy[at] + change);
    (void) run_input(copy, bytes);
    free(copy);
}

/* Every truncation, and every byte off by one: a short random search misses these edges. */
static void try_neighbours(const text_t *input)
{
    for (size_t at = 0; at < input->used; at++) {
        try_copy(input, input->used, at, 1);
        try_copy(input, input->used, at, -1);
        try_copy(input, osc_rdma_max(at, sizeof(prefix_t)), 0, 0);
    }
}

static void write_seed(const char *directory, size_t number, unsigned options,
                       const operation_t *operation)
{
    text_t records = {0};
    text_t input = {0};
    /* The second time, the decoder knows the region. */
    encode(&records, operation);
    encode(&records, operation);
    int size;
    MPI_Type_size(operation->type, &size);
    const prefix_t prefix
        = {.options = (uint16_t) options,
           .reply_room = (uint16_t) (size * operation->blocks * operation->length)};
    add(&input, &prefix, sizeof prefix);
    if (0 != (options & AS_FRAGMENTS)) {
        add_epoch(&input, &records, (number + options / CONTENDED) % WAYS_TO_LOCK);
        add_answers(&input);
    } else {
        add(&input, records.bytes, records.used);
    }

    char name[OPAL_PATH_MAX];
    (void) snprintf(name, sizeof name, "%s/seed-%zu-%u", directory, number, options);
    FILE *file = fopen(name, "wb");
    if (NULL == file || 1 != fwrite(input.bytes, input.used, 1, file) || 0 != fclose(file)) {
        fail("cannot write a seed");
    }
    if (!run_input(input.bytes, input.used)) {
        (void) fprintf(stderr, "%s\n", name);
        fail("a valid input was not accepted");
    }
    if (0 == (options & ~(DYNAMIC | LOCK_FREE | ON_DEVICE))
        || (AS_FRAGMENTS | DYNAMIC | IN_PLACE) == options) {
        try_neighbours(&input);
    }
}

void write_seeds(const char *directory)
{
    enum {
        PUT = OSC_RDMA_RECORD_PUT,
        GET = OSC_RDMA_RECORD_GET,
        UPDATE = OSC_RDMA_RECORD_ACCUMULATE,
        FETCH = OSC_RDMA_RECORD_GET_ACCUMULATE,
    };
    /* Most end at an edge of the window, where a small change takes them outside. */
    const operation_t operations[] = {
        {PUT, 0, MPI_BYTE, LAST - 13, 1, 13, 1},
        {PUT, 0, MPI_BYTE, SEAM - 5, 1, 16, 1},
        {PUT, 0, MPI_INT, FIRST, 2, 1, (ISLAND - FIRST) / 4},
        {GET, 0, MPI_BYTE, LAST - LONG_GET, 1, LONG_GET, 1},
        {GET, 0, MPI_SHORT, LAST - 22, 3, 1, 5},
        {GET, 0, MPI_DOUBLE, FIRST + 32, 3, 1, -2},
        {UPDATE, OSC_RDMA_OP_SUM, MPI_DOUBLE, ISLAND, 1, 4, 1},
        {UPDATE, OSC_RDMA_OP_SUM, MPI_SHORT, LAST - 40, 1, 20, 1},
        {UPDATE, OSC_RDMA_OP_MAX, MPI_INT, SEAM - 11, 6, 1, 2},
        {UPDATE, OSC_RDMA_OP_REPLACE, MPI_LONG_DOUBLE, FIRST, 2, 1, 3},
        {UPDATE, OSC_RDMA_OP_MAXLOC, MPI_SHORT_INT, LAST - 16, 1, 2, 1},
        {FETCH, OSC_RDMA_OP_MINLOC, MPI_DOUBLE_INT, LAST - 12, 1, 1, 1},
        {FETCH, OSC_RDMA_OP_BXOR, MPI_UINT64_T, ISLAND, 2, 2, 4},
        {FETCH, OSC_RDMA_OP_NO_OP, MPI_INT, ISLAND, 1, LONG_GET / 4, 1},
        {FETCH, OSC_RDMA_OP_COMPARE_SWAP, MPI_INT64_T, LAST - 11, 1, 1, 1},
        {PUT, 0, MPI_INT, LAST - 24 * 4, 9, 1, 0},
        {GET, 0, MPI_DOUBLE, FIRST, 9, 1, 0},
        {FETCH, OSC_RDMA_OP_SUM, MPI_LONG, LAST - 24 * 8, 9, 1, 0},
        {OSC_RDMA_RECORD_REGION, 0, MPI_BYTE, SEAM, 1, sizeof(osc_rdma_extent_t), 1},
    };
    try_control_edge();
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        for (unsigned options = 0; options <= HARMLESS_OPTIONS; options++) {
            /* Bare records use no carrier, and only a dynamic window has regions. */
            if ((0 != (options & AS_FRAGMENTS) || 0 == (options & CARRIER_OPTIONS))
                && (0 != (options & DYNAMIC) || OSC_RDMA_RECORD_REGION != operations[i].kind)) {
                write_seed(directory, i, options, &operations[i]);
            }
        }
    }
}
