/* ranks: 2 */
/* setups: sim-ugni */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* btl/ugni claims the bitwise ops and the 32-bit size, yet answers OPAL_ERR_NOT_SUPPORTED to the
 * two together. Every update still counts, and the NIC is not asked again for each. */
#include "nic.h"

enum { TARGET = 0, BITS_OF_RANK = 16, OPS = 3, FORMS = 2 /* fetching, and not */ };

/* Both ranks at once: each applies `op` to its own bits, one at a time. */
static void check_bitwise(MPI_Op op, uint32_t before, uint32_t after)
{
    window w = window_open(CREATE, sizeof(uint32_t), MPI_COMM_WORLD);
    local_begin(&w);
    *(uint32_t *) w.base = before;
    local_end(&w);

    MPI_Win_lock_all(0, w.win);
    for (int i = 0; i < BITS_OF_RANK; i++) {
        const uint32_t bit = UINT32_C(1) << (w.rank * BITS_OF_RANK + i);
        const uint32_t operand = MPI_BAND == op ? ~bit : bit;
        uint32_t old = before;
        if (0 == i % FORMS) {
            MPI_Fetch_and_op(&operand, &old, MPI_UINT32_T, TARGET, 0, op, w.win);
        } else {
            MPI_Accumulate(&operand, 1, MPI_UINT32_T, TARGET, 0, 1, MPI_UINT32_T, op, w.win);
        }
        MPI_Win_flush(TARGET, w.win);
        CHECK(old & bit, before & bit);
    }
    MPI_Win_unlock_all(w.win);

    local_begin(&w);
    CHECK(*(uint32_t *) w.base, TARGET == w.rank ? after : before);
    local_end(&w);
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_bitwise(MPI_BAND, UINT32_MAX, 0);
    check_bitwise(MPI_BOR, 0, UINT32_MAX);
    check_bitwise(MPI_BXOR, 0x0ff0a5a5, 0xf00f5a5a);
    CHECK(nic_probe()->unsupported > 0, true);
    CHECK_AT_MOST(nic_probe()->unsupported, OPS * FORMS);
    MPI_Finalize();
    return 0;
}
