/* ranks: 2 */
/* setups: node */
/* mca: pml=ob1 */
/* A long put or get on the copy path is offered in part to its target. Every byte arrives, and no
 * other, whether the target takes its part, is asleep, or is refused by the kernel. */
#include "copy_refused.h"
#include "random.h"
#include "tool_variables.h"

enum { ORIGIN, TARGET };
enum { POLLING, ASLEEP, REFUSED, STATES };
enum { BYTES = 5 << 20, MARGIN = 3 };

static void put_and_get(const window *w, random_t *random, int bytes)
{
    static unsigned char sent[BYTES], fetched[BYTES + 2 * MARGIN];
    const MPI_Aint at = w->at[TARGET];
    MPI_Request request;
    random_fill(random, sent, (size_t) bytes);
    memset(fetched, 1, sizeof fetched);
    MPI_Put(sent, bytes, MPI_BYTE, TARGET, at + MARGIN, bytes, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
    MPI_Rget(fetched, bytes + 2 * MARGIN, MPI_BYTE, TARGET, at, bytes + 2 * MARGIN, MPI_BYTE,
             w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(0 == memcmp(fetched + MARGIN, sent, (size_t) bytes), true);
    CHECK(bytes_other_than(0, fetched, MARGIN), 0);
    CHECK(bytes_other_than(0, fetched + MARGIN + bytes, MARGIN), 0);
    CHECK(bytes_other_than(1, fetched + bytes + 2L * MARGIN, (size_t) (BYTES - bytes)), 0);
}

static void on_a_window(int flavor, int state, random_t *random)
{
    window w = window_open(flavor, BYTES + 2 * MARGIN, MPI_COMM_WORLD);
    tools_begin();
    MPI_T_pvar_handle halves
        = handle_of("osc_rdma_split_copy_count", MPI_T_PVAR_CLASS_COUNTER, &w.win);
    if (ORIGIN == w.rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
        for (int bytes = 16381; bytes < BYTES; bytes += bytes / 2 + 1) {
            put_and_get(&w, random, bytes);
        }
        /* The scheduler decides how soon that happens. */
        while (POLLING == state && 0 == value_of(halves)) {
            put_and_get(&w, random, BYTES);
        }
        MPI_Win_unlock(TARGET, w.win);
        CHECK(REFUSED == state ? value_of(halves) : 0, 0);
    } else if (ASLEEP == state) {
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    }
    tools_end();
    window_close(&w);
}

int main(void)
{
    random_t random = random_from(1, 0);
    MPI_Init(NULL, NULL);
    for (int state = 0; state < STATES; state++) {
        /* By now the ranks have found that they can copy, and do not ask again. */
        if (REFUSED == state && TARGET == world_rank()) {
            refuse_cross_process_copy();
        }
        on_a_window(CREATE, state, &random);
        on_a_window(DYNAMIC, state, &random);
    }
    MPI_Finalize();
    return 0;
}
