/* ranks: 2 */
/* setups: node copy */
/* A neighbour inside MPI takes batches from its mailbox, also after so long a pause that it has
 * stopped polling their slot. One that is outside has them carried out for it. */
#include <unistd.h>

#include "tool_variables.h"

enum { ORIGIN, TARGET };

static void add_one(const window *w, long *added)
{
    const long one = 1;
    long former;
    MPI_Fetch_and_op(&one, &former, MPI_LONG, TARGET, 0, MPI_SUM, w->win);
    MPI_Win_flush(TARGET, w->win);
    CHECK(former, (*added)++);
}

static void as_origin(window *w)
{
    MPI_T_pvar_handle claims
        = handle_of("osc_rdma_mailbox_claim_count", MPI_T_PVAR_CLASS_COUNTER, &w->win);
    MPI_T_pvar_handle takebacks
        = handle_of("osc_rdma_mailbox_takeback_count", MPI_T_PVAR_CLASS_COUNTER, &w->win);
    const bool has_mailbox = has_route(w->win, "mailbox");
    const long leave = 1;
    long added = 0;

    /* The target is outside MPI until it sees the put. */
    await_rank(TARGET);
    while (value_of(takebacks) < 100) {
        add_one(w, &added);
    }
    MPI_Put(&leave, 1, MPI_LONG, TARGET, sizeof(long), 1, MPI_LONG, w->win);
    MPI_Win_flush(TARGET, w->win);

    /* The scheduler decides how soon a claim comes. */
    for (int pause = 0; pause < 3; pause++) {
        const unsigned long before = value_of(claims);
        do {
            add_one(w, &added);
        } while (has_mailbox && value_of(claims) == before);
        usleep(100000);
    }
    CHECK(0 != value_of(claims), has_mailbox);
    CHECK(value_of(claims) + value_of(takebacks), added + 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    tools_begin();
    window w = window_open(CREATE, 2 * sizeof(long), MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w.win);
    if (ORIGIN == w.rank) {
        as_origin(&w);
    } else {
        signal_rank(ORIGIN);
        while (0 == ((volatile long *) w.base)[1]) {
            usleep(1000);
        }
    }
    MPI_Win_unlock_all(w.win);
    tools_end();
    window_close(&w);
    MPI_Finalize();
    return 0;
}
