/* ranks: 2 */
/* hosts: 6.0+ */
/* setups: node copy message tcp sim-full sim-minimal */
/* limit: 300 */
/* alone */
/* One MPI_Put_c, one MPI_Accumulate_c and one MPI_Get_c of more than 2^31 elements each reach every
 * element, and no other. It needs a little over 4 GiB of memory. */
#include "support.h"

#if MPI_VERSION >= 4

enum { PERIOD = 251 * 4096, GUARD = 0xee };

static const MPI_Count count = ((MPI_Count) 1 << 31) + 4099;

/* A period that is no power of two shows a count or an offset that has wrapped. */
static const uint8_t *pattern_times(int factor)
{
    static uint8_t pattern[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        pattern[i] = (uint8_t) (factor * (i % 251 + 1));
    }
    return pattern;
}

static size_t period_at(MPI_Count at)
{
    return (size_t) (count - at < PERIOD ? count - at : PERIOD);
}

static void check_data(const uint8_t *data, int factor)
{
    const uint8_t *pattern = pattern_times(factor);
    for (MPI_Count at = 0; at < count; at += PERIOD) {
        CHECK(memcmp(data + at, pattern, period_at(at)), 0);
    }
    CHECK(data[count], GUARD);
}

int main(void)
{
    MPI_Win win;
    MPI_Init(NULL, NULL);
    const bool is_origin = 0 == world_rank();
    const uint8_t *pattern = pattern_times(1);
    uint8_t *data = zeroed((size_t) count + 1);
    for (MPI_Count at = 0; is_origin && at < count; at += PERIOD) {
        memcpy(data + at, pattern, period_at(at));
    }
    data[count] = GUARD;
    MPI_Win_create(data, is_origin ? 0 : count + 1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    MPI_Win_fence(0, win);
    if (is_origin) {
        MPI_Put_c(data, count, MPI_UINT8_T, 1, 0, count, MPI_UINT8_T, win);
    }
    MPI_Win_fence(0, win);
    check_data(data, 1);

    MPI_Win_fence(0, win);
    if (is_origin) {
        MPI_Accumulate_c(data, count, MPI_UINT8_T, 1, 0, count, MPI_UINT8_T, MPI_SUM, win);
    }
    MPI_Win_fence(0, win);
    check_data(data, is_origin ? 1 : 2);

    /* Unlike types take the slow path. */
    MPI_Datatype whole;
    MPI_Type_contiguous_c(count, MPI_UINT8_T, &whole);
    MPI_Type_commit(&whole);
    MPI_Win_fence(0, win);
    if (is_origin) {
        MPI_Get_c(data, 1, whole, 1, 0, count, MPI_UINT8_T, win);
    }
    MPI_Win_fence(0, win);
    check_data(data, 2);

    MPI_Type_free(&whole);
    MPI_Win_free(&win);
    free(data);
    MPI_Finalize();
    return 0;
}

#endif
