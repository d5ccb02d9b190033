/* ranks: 2 */
/* Overlapping attaches, unknown detaches, and accesses to memory that is not, or is no longer,
 * attached return their error class and change nothing. */
#include "misuse.h"

/* Two regions with a hole of one byte between them. */
enum {
    FIRST = 64,
    FIRST_BYTES = 64,
    SECOND = FIRST + FIRST_BYTES + 1,
    SECOND_BYTES = 63,
    BYTES = 256
};

static _Alignas(64) char memory[BYTES];

static void bad_attaches(MPI_Win win)
{
    const int overlaps[][2] = {{FIRST, FIRST_BYTES}, {FIRST - 8, 9}, {FIRST + FIRST_BYTES - 1, 2},
                               {FIRST + 8, 8},       {0, BYTES},     {SECOND - 1, 2}};
    for (size_t i = 0; i < sizeof overlaps / sizeof overlaps[0]; i++) {
        CHECK_CLASS(MPI_Win_attach(win, memory + overlaps[i][0], overlaps[i][1]),
                    MPI_ERR_RMA_ATTACH);
    }
    CHECK_CLASS(MPI_Win_detach(win, memory), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Win_detach(win, memory + FIRST + 1), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Win_detach(win, memory + FIRST + FIRST_BYTES), MPI_ERR_RMA_RANGE);
}

static void check_readable(MPI_Win win, int target, MPI_Aint at)
{
    int value = 1;
    CHECK(MPI_Get(&value, 1, MPI_INT, target, at, 1, MPI_INT, win), MPI_SUCCESS);
    CHECK(MPI_Win_flush(target, win), MPI_SUCCESS);
    CHECK(value, 0);
}

static void outside_regions(MPI_Win win, int target, MPI_Aint base)
{
    MPI_Datatype over_the_hole = committed_vector(2, 2, 3, MPI_INT);
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    CHECK_REFUSED(win, ints_at(target, base + FIRST - 1, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(target, base + SECOND - 4, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(target, base + SECOND - 9, 4), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ((access_t){target, base + SECOND - 17, 1, over_the_hole, 4}),
                  MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(target, base + SECOND + SECOND_BYTES - 3, 1), MPI_ERR_RMA_RANGE);
    check_readable(win, target, base + FIRST);
    check_readable(win, target, base + SECOND);
    CHECK(MPI_Win_unlock(target, win), MPI_SUCCESS);
    MPI_Type_free(&over_the_hole);
}

/* A target that is reached by messages may say so only at the call that completes the access. */
static void after_detach(MPI_Win win, int target, MPI_Aint base, int way)
{
    static const int value = 5;
    int result = 7, status;
    const bool may_be_late = has_route(win, "message") || has_route(win, "mailbox");
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    if (0 == way) {
        status = MPI_Put(&value, 1, MPI_INT, target, base + FIRST, 1, MPI_INT, win);
    } else if (1 == way) {
        status = MPI_Get(&result, 1, MPI_INT, target, base + FIRST, 1, MPI_INT, win);
    } else {
        status = MPI_Fetch_and_op(&value, &result, MPI_INT, target, base + FIRST, MPI_SUM, win);
    }
    const int completion = 0 == way ? MPI_Win_unlock(target, win) : MPI_Win_flush(target, win);
    if (MPI_SUCCESS == status && may_be_late) {
        CHECK_CLASS(completion, MPI_ERR_RMA_RANGE);
    } else {
        CHECK_CLASS(status, MPI_ERR_RMA_RANGE);
        CHECK(completion, MPI_SUCCESS);
    }
    if (0 == way) {
        CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win), MPI_SUCCESS);
    }
    check_readable(win, target, base + SECOND);
    CHECK(MPI_Win_unlock(target, win), MPI_SUCCESS);
    CHECK(result, 7);
}

int main(void)
{
    MPI_Win win;
    MPI_Aint mine, bases[2];
    MPI_Init(NULL, NULL);
    const int peer = 1 - world_rank();
    MPI_Get_address(memory, &mine);
    MPI_Allgather(&mine, 1, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);

    MPI_Win_lock_all(0, win);
    CHECK_REFUSED(win, ints_at(peer, bases[peer] + FIRST, 1), MPI_ERR_RMA_RANGE);
    CHECK(MPI_Win_unlock_all(win), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);

    CHECK(MPI_Win_attach(win, memory + SECOND, SECOND_BYTES), MPI_SUCCESS);
    for (int way = 0; way < 3; way++) {
        CHECK(MPI_Win_attach(win, memory + FIRST, FIRST_BYTES), MPI_SUCCESS);
        bad_attaches(win);
        MPI_Barrier(MPI_COMM_WORLD);
        outside_regions(win, peer, bases[peer]);
        outside_regions(win, 1 - peer, mine);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(MPI_Win_detach(win, memory + FIRST), MPI_SUCCESS);
        CHECK_CLASS(MPI_Win_detach(win, memory + FIRST), MPI_ERR_RMA_RANGE);
        MPI_Barrier(MPI_COMM_WORLD);
        after_detach(win, peer, bases[peer], way);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(bytes_other_than(0, memory, BYTES), 0);
    }
    CHECK(MPI_Win_detach(win, memory + SECOND), MPI_SUCCESS);
    CHECK(MPI_Win_free(&win), MPI_SUCCESS);
    MPI_Finalize();
    return 0;
}
