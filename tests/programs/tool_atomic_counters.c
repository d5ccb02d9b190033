/* ranks: 2 */
/* setups: node sim-ofi */
/* mca: osc_rdma_acc_single_intrinsic=1 osc_rdma_acc_use_amo=1 */
/* mca: osc_rdma_acc_single_intrinsic=1 osc_rdma_acc_use_amo=0 */
/* The MPI_T variables tell native atomics from compare-and-swap loops. osc_rdma_acc_use_amo=0 turns
 * a NIC's into loops, as the NIC's own counters confirm, and leaves the processor's alone. */
#include "../simnic/probe.h"
#include "resources.h"
#include "tool_variables.h"

enum { TARGET = 1, SUMS = 7, PRODUCTS = 3 };

static void update(const window *w, MPI_Op op, int times)
{
    const int64_t two = 2;
    for (int64_t old; times-- > 0;) {
        MPI_Fetch_and_op(&two, &old, MPI_INT64_T, TARGET, 0, op, w->win);
        MPI_Win_flush(TARGET, w->win);
    }
}

static void check_counts(window *w)
{
    const sim_probe_t *nic = has_route(w->win, "rdma") ? find_symbol(SIM_PROBE_SYMBOL) : NULL;
    const bool sums_loop = NULL != nic && mca_is("osc_rdma_acc_use_amo", "0");
    const int counter = MPI_T_PVAR_CLASS_COUNTER;
    MPI_T_pvar_handle native = handle_of("osc_rdma_native_atomic_count", counter, &w->win);
    MPI_T_pvar_handle looped = handle_of("osc_rdma_looped_atomic_count", counter, &w->win);

    acquire(MPI_LOCK_SHARED, TARGET, w->win);
    const sim_probe_t before = NULL != nic ? *nic : (sim_probe_t){0};
    update(w, MPI_SUM, SUMS);
    CHECK(value_of(native), sums_loop ? 0 : SUMS);
    CHECK(value_of(looped), sums_loop ? SUMS : 0);
    if (NULL != nic) {
        CHECK(nic->fetching_atomics - before.fetching_atomics, sums_loop ? 0 : SUMS);
        CHECK(nic->compare_swaps - before.compare_swaps >= SUMS, sums_loop);
    }
    update(w, MPI_PROD, PRODUCTS);
    CHECK(value_of(native), sums_loop ? 0 : SUMS);
    CHECK(value_of(looped), PRODUCTS + (sums_loop ? SUMS : 0));
    MPI_Win_unlock(TARGET, w->win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = window_open(ALLOCATE, sizeof(int64_t), MPI_COMM_WORLD);
    if (TARGET != w.rank) {
        tools_begin();
        check_counts(&w);
        tools_end();
    }
    local_begin(&w);
    CHECK(*(int64_t *) w.base, TARGET == w.rank ? 2 * SUMS << PRODUCTS : 0);
    local_end(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
