/* ranks: 2 */
/* An access that is one byte outside the window, or whose address overflows, returns
 * MPI_ERR_RMA_RANGE and writes nothing, not even the part that is inside. */
#include "misuse.h"

enum { BYTES = 64, INTS = BYTES / sizeof(int) };

static void refuse_type(MPI_Win win, access_t access)
{
    MPI_Type_commit(&access.type);
    CHECK_REFUSED(win, access, MPI_ERR_RMA_RANGE);
    MPI_Type_free(&access.type);
}

static void past_the_ends(const window *w, int target)
{
    const MPI_Aint start = w->at[target], end = start + BYTES;
    CHECK_REFUSED(w->win, ints_at(target, end - 3, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(w->win, ints_at(target, end, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(w->win, ints_at(target, start + 1, INTS), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(w->win, ints_at(target, INTPTR_MAX, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(w->win, ints_at(target, INTPTR_MAX - 3, 2), MPI_ERR_RMA_RANGE);
    if (DYNAMIC == w->flavor) {
        CHECK_REFUSED(w->win, ints_at(target, start - 1, 1), MPI_ERR_RMA_RANGE);
        CHECK_REFUSED(w->win, ints_at(target, 0, 1), MPI_ERR_RMA_RANGE);
        CHECK_REFUSED(w->win, ints_at(target, -2, 1), MPI_ERR_RMA_RANGE);
    }
}

static void types_that_reach_outside(const window *w, int target)
{
    const MPI_Aint start = w->at[target], quarter = (MPI_Aint) 1 << 62;
    const MPI_Aint before[] = {0, -1}, between[] = {0, BYTES - 3, 8};
    access_t access = {target, start, .count = 1, .ints = 2};

    MPI_Type_create_hvector(2, 1, BYTES - 3, MPI_INT, &access.type);
    refuse_type(w->win, access);
    MPI_Type_create_hvector(2, 1, -8, MPI_INT, &access.type);
    refuse_type(w->win, (access_t){target, start + 7, 1, access.type, 2});
    MPI_Type_create_hindexed_block(1, 2, &before[1], MPI_INT, &access.type);
    refuse_type(w->win, access);
    MPI_Type_create_hindexed_block(3, 1, between, MPI_INT, &access.type);
    refuse_type(w->win, (access_t){target, start, 1, access.type, 3});

    /* Only a later instance is outside: forwards, backwards, and by wrapping around to the start.
     */
    MPI_Type_create_resized(MPI_INT, 0, BYTES - 3, &access.type);
    refuse_type(w->win, (access_t){target, start, 2, access.type, 2});
    MPI_Type_create_resized(MPI_INT, 0, -4, &access.type);
    refuse_type(w->win, (access_t){target, start + 3, 2, access.type, 2});
    MPI_Type_create_resized(MPI_INT, 0, quarter, &access.type);
    refuse_type(w->win, (access_t){target, start, 5, access.type, 5});
}

static void last_byte_is_inside(const window *w, int target)
{
    char byte = 1;
    CHECK(MPI_Get(&byte, 1, MPI_CHAR, target, w->at[target] + BYTES - 1, 1, MPI_CHAR, w->win),
          MPI_SUCCESS);
    CHECK(MPI_Win_flush(target, w->win), MPI_SUCCESS);
    CHECK(byte, 0);
}

/* The window is the middle of an array. Sizes and units differ by rank, and the target's count. */
static void units_and_neighbours(int rank)
{
    int memory[3][INTS] = {{0}};
    MPI_Win win;
    MPI_Win_create(memory[1], 1 == rank ? BYTES - 1 : 0, 1 == rank ? 8 : 1, MPI_INFO_NULL,
                   MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    CHECK_REFUSED(win, ints_at(0, 0, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(1, BYTES / 8 - 1, 2), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(1, (MPI_Aint) 1 << 61, 1), MPI_ERR_RMA_RANGE); /* 0, once wrapped */
    CHECK_REFUSED(win, ints_at(1, (MPI_Aint) 1 << 32, 1), MPI_ERR_RMA_RANGE); /* 0, as an int */
    CHECK(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK(bytes_other_than(0, memory, sizeof memory), 0);
    MPI_Win_free(&win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_returning_errors(f, BYTES);
        MPI_Win_lock_all(0, w.win);
        for (int target = 0; target < 2; target++) {
            past_the_ends(&w, target);
            types_that_reach_outside(&w, target);
            last_byte_is_inside(&w, target);
            past_the_ends(&w, target);
        }
        CHECK(MPI_Win_unlock_all(w.win), MPI_SUCCESS);
        check_untouched_and_usable(&w, BYTES);
        window_close(&w);
    }
    units_and_neighbours(world_rank());
    MPI_Finalize();
    return 0;
}
