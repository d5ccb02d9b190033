/* A hash table spread over all ranks, with open addressing, that all ranks use at once.
 *
 * hash_insert: claim a slot with compare-and-swap, then store the value. Time for one key.
 * hash_lookup: get slots until the key, which another rank inserted, turns up. Time for one key. */
#include "apps.h"
#include "harness.h"

#include <math.h>
#include <stdint.h>

/* For each rank. The table ends up half full, so that some probes collide. */
enum { KEYS = 512, SLOTS = 2 * KEYS };
enum { FEWEST_FILLS = 3 };
static const double SECONDS = 0.05;

typedef struct {
    uint64_t key; /* 0 while the slot is free */
    uint64_t value;
} slot_t;

typedef struct {
    bench_window_t window;
    bool right;
} table_t;

typedef struct {
    int rank;
    MPI_Aint word;
} place_t;

static uint64_t key_of(int rank, long index)
{
    return 1 + (uint64_t) rank * KEYS + (uint64_t) index;
}

static uint64_t scramble(uint64_t key)
{
    key *= UINT64_C(0x9e3779b97f4a7c15);
    key ^= key >> 32;
    return key * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

static place_t place_of(uint64_t key, int probe)
{
    uint64_t slot = (scramble(key) + (uint64_t) probe) % ((uint64_t) bench_size * SLOTS);
    return (place_t){.rank = (int) (slot / SLOTS), .word = (MPI_Aint) (slot % SLOTS * 2)};
}

static bool insert(MPI_Win win, uint64_t key)
{
    const uint64_t vacant = 0, value = ~key;
    for (int probe = 0; probe < SLOTS; probe++) {
        place_t place = place_of(key, probe);
        uint64_t found;
        MPI_Compare_and_swap(&key, &vacant, &found, MPI_UINT64_T, place.rank, place.word, win);
        MPI_Win_flush(place.rank, win);
        if (vacant == found) {
            MPI_Put(&value, 1, MPI_UINT64_T, place.rank, place.word + 1, 1, MPI_UINT64_T, win);
            MPI_Win_flush(place.rank, win);
            return true;
        }
    }
    return false;
}

static bool holds(MPI_Win win, uint64_t key)
{
    for (int probe = 0; probe < SLOTS; probe++) {
        place_t place = place_of(key, probe);
        slot_t slot;
        MPI_Get(&slot, 2, MPI_UINT64_T, place.rank, place.word, 2, MPI_UINT64_T, win);
        MPI_Win_flush(place.rank, win);
        if (key == slot.key || 0 == slot.key) {
            return key == slot.key && ~key == slot.value;
        }
    }
    return false;
}

static void insert_own_keys(void *state, long count)
{
    table_t *table = state;
    for (long i = 0; i < count; i++) {
        table->right &= insert(table->window.win, key_of(bench_rank, i));
    }
}

static void find_neighbours_keys(void *state, long count)
{
    table_t *table = state;
    for (long i = 0; i < count; i++) {
        table->right &= holds(table->window.win, key_of((bench_rank + 1) % bench_size, i));
    }
}

void bench_hash_table(void)
{
    if (!bench_chosen("hash_insert") && !bench_chosen("hash_lookup")) {
        return;
    }
    table_t table = {.window = bench_open_window(sizeof(slot_t) * SLOTS), .right = true};
    double insert_seconds = INFINITY, lookup_seconds = INFINITY, spent = 0;
    /* A fill cannot be lengthened to suit the clock: repeat it, and keep the fastest. */
    for (int fill = 0; fill < FEWEST_FILLS || spent < SECONDS; fill++) {
        bench_fill_window(&table.window, 0);
        MPI_Win_lock_all(0, table.window.win);
        double inserting = bench_round(insert_own_keys, &table, KEYS);
        double finding = bench_round(find_neighbours_keys, &table, KEYS);
        MPI_Win_unlock_all(table.window.win);
        MPI_Barrier(MPI_COMM_WORLD);
        insert_seconds = fmin(insert_seconds, inserting);
        lookup_seconds = fmin(lookup_seconds, finding);
        spent += inserting + finding;
    }
    if (bench_chosen("hash_insert")) {
        bench_report("hash_insert", insert_seconds / KEYS, table.right);
    }
    if (bench_chosen("hash_lookup")) {
        bench_report("hash_lookup", lookup_seconds / KEYS, table.right);
    }
    bench_close_window(&table.window);
}
