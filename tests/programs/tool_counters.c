/* ranks: 2 */
/* setups: node tcp sim-ofi */
/* The MPI_T performance variables count one window's calls. */
#include "tool_variables.h"

enum { BURST = 2000 };

static void check_counters(window *w, window *idle)
{
    const int counter = MPI_T_PVAR_CLASS_COUNTER, peer = 1 - w->rank, data[2] = {1, 2};
    int old[BURST];
    MPI_T_pvar_handle puts = handle_of("osc_rdma_put_count", counter, &w->win);
    MPI_T_pvar_handle idle_puts = handle_of("osc_rdma_put_count", counter, &idle->win);
    MPI_T_pvar_handle bytes = handle_of("osc_rdma_put_bytes", MPI_T_PVAR_CLASS_AGGREGATE, &w->win);
    MPI_T_pvar_handle fetches = handle_of("osc_rdma_fetch_and_op_count", counter, &w->win);
    MPI_T_pvar_handle locked = handle_of("osc_rdma_locked_atomic_count", counter, &w->win);
    MPI_T_pvar_handle put_retries = handle_of("osc_rdma_put_retry_count", counter, &w->win);
    MPI_T_pvar_handle get_retries = handle_of("osc_rdma_get_retry_count", counter, &w->win);
    MPI_T_pvar_handle waited
        = handle_of("osc_rdma_flush_nanoseconds", MPI_T_PVAR_CLASS_TIMER, &w->win);

    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win);
    /* Backwards and one by one, so that a NIC merges neither and has enough to refuse. */
    for (int i = BURST - 1; i >= 0; i--) {
        MPI_Put(data, 2, MPI_INT, peer, (MPI_Aint) sizeof data * i, 2, MPI_INT, w->win);
    }
    MPI_Win_flush(peer, w->win);
    for (int i = 0; i < BURST; i++) {
        MPI_Get(&old[i], 1, MPI_INT, peer, 0, 1, MPI_INT, w->win);
        MPI_Win_flush(peer, w->win);
    }
    /* On a NIC a lone atomic takes the lock until the window's mode is known; this waits for it. */
    MPI_Get_accumulate(NULL, 0, MPI_INT, old, 2, MPI_INT, peer, 0, 2, MPI_INT, MPI_NO_OP, w->win);
    MPI_Win_flush(peer, w->win);
    MPI_Fetch_and_op(data, old, MPI_INT, peer, 0, MPI_SUM, w->win);
    MPI_Win_unlock(peer, w->win);

    CHECK(value_of(puts), BURST);
    CHECK(value_of(idle_puts), 0);
    CHECK(value_of(bytes), BURST * sizeof data);
    CHECK(value_of(fetches), 1);
    CHECK(value_of(locked), has_route(w->win, "node:rdma") ? 0 : 2);
    CHECK(value_of(waited) > 0, true);
    CHECK(value_of(put_retries) > 0, has_route(w->win, "node:rdma"));
    CHECK(value_of(get_retries) > 0, has_route(w->win, "node:rdma"));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    tools_begin();
    window w = window_open(ALLOCATE, sizeof(int[BURST][2]), MPI_COMM_WORLD);
    window idle = window_open(CREATE, 8, MPI_COMM_WORLD);
    check_counters(&w, &idle);
    tools_end();
    window_close(&idle);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
