/* Counts keys in a hash table that is spread over all ranks, using only one-sided calls.
 *
 *   mpicc hash_table.c -o hash_table && with-osc-rdma mpirun -n 2 ./hash_table
 *
 * Every rank draws keys at random, claims each one's slot with compare-and-swap and adds to its
 * count. Then every count is looked up, and checked against a tally made without the table. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { KEYS = 2000, INSERTS = 10000, EMPTY = 0, TEXT = 256 };

/* A slot is two words of the window. */
enum { KEY, COUNT, SLOT_WORDS };

typedef struct {
    MPI_Win win;
    int ranks;
    int slots; /* on each rank */
} table_t;

typedef struct {
    int rank;
    MPI_Aint word;
} place_t;

static uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9;
    return value ^ (value >> 32);
}

/* Collective. The table has room for twice the keys, so a search always ends. */
static table_t table_open(int ranks)
{
    table_t table = {.ranks = ranks, .slots = 2 * KEYS / ranks + 1};
    MPI_Aint bytes = (MPI_Aint) sizeof(int64_t) * SLOT_WORDS * table.slots;
    int64_t *mine;
    MPI_Win_allocate(bytes, sizeof *mine, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &table.win);
    MPI_Win_lock_all(0, table.win);
    memset(mine, 0, bytes);
    MPI_Win_sync(table.win);
    MPI_Barrier(MPI_COMM_WORLD);
    return table;
}

static void table_close(table_t *table)
{
    MPI_Win_unlock_all(table->win);
    MPI_Win_free(&table->win);
}

static place_t probe(const table_t *table, int64_t key, int attempt)
{
    int slot = (int) ((mix(key) + attempt) % ((uint64_t) table->slots * table->ranks));
    return (place_t){slot / table->slots, (MPI_Aint) SLOT_WORDS * (slot % table->slots)};
}

static void table_add(const table_t *table, int64_t key)
{
    static const int64_t empty = EMPTY, one = 1;
    for (int attempt = 0;; attempt++) {
        place_t at = probe(table, key, attempt);
        int64_t owner;
        MPI_Compare_and_swap(&key, &empty, &owner, MPI_INT64_T, at.rank, at.word + KEY, table->win);
        MPI_Win_flush(at.rank, table->win);
        if (EMPTY == owner || key == owner) {
            MPI_Accumulate(&one, 1, MPI_INT64_T, at.rank, at.word + COUNT, 1, MPI_INT64_T, MPI_SUM,
                           table->win);
            return;
        }
    }
}

static int64_t table_count(const table_t *table, int64_t key)
{
    for (int attempt = 0;; attempt++) {
        place_t at = probe(table, key, attempt);
        int64_t slot[SLOT_WORDS];
        MPI_Get(slot, SLOT_WORDS, MPI_INT64_T, at.rank, at.word, SLOT_WORDS, MPI_INT64_T,
                table->win);
        MPI_Win_flush(at.rank, table->win);
        if (EMPTY == slot[KEY] || key == slot[KEY]) {
            return slot[COUNT];
        }
    }
}

static int64_t key_of_insert(int insert)
{
    return 1 + (int64_t) (mix(insert) % KEYS);
}

/* Returns how many of this rank's share of the keys have the wrong count. */
static int count_wrong(const table_t *table, int rank)
{
    static int64_t tally[KEYS + 1];
    for (int insert = 0; insert < INSERTS; insert++) {
        tally[key_of_insert(insert)]++;
    }
    int wrong = 0;
    for (int key = 1 + rank; key <= KEYS; key += table->ranks) {
        wrong += table_count(table, key) != tally[key];
    }
    return wrong;
}

/* Only osc-rdma has this control variable. */
static void print_build(void)
{
    int provided, index, length;
    MPI_T_cvar_handle handle;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    if (MPI_SUCCESS == MPI_T_cvar_get_index("osc_rdma_build", &index)
        && MPI_SUCCESS == MPI_T_cvar_handle_alloc(index, NULL, &handle, &length)) {
        char build[length + 1];
        MPI_T_cvar_read(handle, build);
        printf("osc_rdma_build: %s\n", build);
        MPI_T_cvar_handle_free(&handle);
    } else {
        printf("osc-rdma is not loaded\n");
    }
    MPI_T_finalize();
}

static void print_routes(MPI_Win win)
{
    char routes[TEXT + 1];
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
#if MPI_VERSION >= 4
    MPI_Info_get_string(info, "osc_rdma_routes", &(int){sizeof routes}, routes, &found);
#else
    MPI_Info_get(info, "osc_rdma_routes", TEXT, routes, &found);
#endif
    printf("osc_rdma_routes: %s\n", found ? routes : "none; another component serves the window");
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    table_t table = table_open(ranks);

    double start = MPI_Wtime();
    for (int insert = rank; insert < INSERTS; insert += ranks) {
        table_add(&table, key_of_insert(insert));
    }
    MPI_Win_flush_all(table.win);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    int wrong = count_wrong(&table, rank);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (0 == rank) {
        printf("hash table: %d inserts on %d ranks in %.1f ms\n", INSERTS, ranks, 1e3 * seconds);
        printf("hash table: %s, %d of %d counts are right\n", wrong ? "WRONG" : "ok", KEYS - wrong,
               KEYS);
        print_build();
        print_routes(table.win);
    }
    table_close(&table);
    MPI_Finalize();
    return 0 != wrong;
}
