/* ranks: 4 */
/* setups: sim-hosts */
/* mca: btl_sim_profile=efa */
/* mca: btl_sim_odd_peers_only=1 */
/* routes: self=direct mapped=direct unmapped=copy+mailbox remote=*message btl=* */
/* A NIC with no atomics, or one that reaches only some ranks, carries the puts and gets to those
 * that it reaches on other hosts. All else goes by message, and so does a dynamic window. */
#include "nic.h"

enum { RANKS = 4, RANKS_OF_HOST = 2, BYTES = 1 << 16, ADDITIONS = 20 };

/* A counter, and then a block for each origin. */
enum { BLOCKS_AT = sizeof(int64_t), WINDOW_BYTES = BLOCKS_AT + RANKS * BYTES };

static bool nic_serves(const window *w, int target)
{
    const bool reached
        = NULL == getenv("OMPI_MCA_btl_sim_odd_peers_only") || 1 == (w->rank + target) % 2;
    return DYNAMIC != w->flavor && reached && w->rank / RANKS_OF_HOST != target / RANKS_OF_HOST;
}

static void check_reported(const window *w)
{
    char btl[MPI_MAX_INFO_VAL + 1] = "";
    int found;
    MPI_Info info;
    MPI_Win_get_info(w->win, &info);
    MPI_Info_get(info, "osc_rdma_btl", MPI_MAX_INFO_VAL, btl, &found);
    MPI_Info_free(&info);
    CHECK(has_route(w->win, DYNAMIC == w->flavor ? "remote:message" : "remote:rdma+message"), true);
    CHECK(found, DYNAMIC != w->flavor);
    CHECK(0 == strcmp(btl, found ? "sim" : ""), true);
}

static void put_and_get(const window *w, int target)
{
    static char sent[BYTES], fetched[BYTES];
    const sim_probe_t *probe = nic_probe(), before = *probe;
    const MPI_Aint at = w->at[target] + BLOCKS_AT + w->rank * BYTES;
    const int pattern = 1 + w->rank + RANKS * target;
    memset(sent, pattern, BYTES);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Put(sent, BYTES, MPI_CHAR, target, at, BYTES, MPI_CHAR, w->win);
    MPI_Win_flush(target, w->win);
    MPI_Get(fetched, BYTES, MPI_CHAR, target, at, BYTES, MPI_CHAR, w->win);
    MPI_Win_unlock(target, w->win);
    CHECK(bytes_other_than(pattern, fetched, BYTES), 0);
    CHECK(probe->bytes_put - before.bytes_put, nic_serves(w, target) ? BYTES : 0);
    CHECK(probe->bytes_got - before.bytes_got, nic_serves(w, target) ? BYTES : 0);
}

static void add_to_every_counter(const window *w)
{
    const uint64_t operations = sim_probe_operations(nic_probe());
    const int64_t one = 1;
    int64_t old;
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < RANKS * ADDITIONS; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, i % RANKS, w->at[i % RANKS], MPI_SUM, w->win);
        MPI_Win_flush(i % RANKS, w->win);
    }
    MPI_Win_unlock_all(w->win);
    CHECK(sim_probe_operations(nic_probe()), operations);
}

static void check_own_memory(window *w)
{
    local_begin(w);
    CHECK(*(int64_t *) w->base, RANKS * ADDITIONS);
    for (int origin = 0; origin < RANKS; origin++) {
        const char *block = (char *) w->base + BLOCKS_AT + origin * BYTES;
        CHECK(bytes_other_than(1 + origin + RANKS * w->rank, block, BYTES), 0);
    }
    local_end(w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, WINDOW_BYTES, MPI_COMM_WORLD);
        check_reported(&w);
        for (int target = 0; target < RANKS; target++) {
            put_and_get(&w, target);
        }
        add_to_every_counter(&w);
        check_own_memory(&w);
        window_close(&w);
    }
    const sim_probe_t *probe = nic_probe();
    CHECK(probe->atomics + probe->fetching_atomics + probe->compare_swaps, 0);
    MPI_Finalize();
    return 0;
}
