/* ranks: 4 */
/* A shared window's parts are contiguous by default, and each on a page of its own under
 * alloc_shared_noncontig. Either way loads, stores and one-sided calls reach the same bytes. */
#include <unistd.h>

#include "support.h"

static MPI_Aint size_of(int rank)
{
    return 2 == rank ? 0 : 5000 * rank + 24;
}

static char *query(MPI_Win win, int rank)
{
    MPI_Aint size;
    int unit;
    char *base;
    MPI_Win_shared_query(win, rank, &size, &unit, &base);
    CHECK(size, size_of(rank));
    CHECK(unit, rank + 1);
    return base;
}

static void check_layout(MPI_Win win, int size, bool apart)
{
    const uintptr_t page = (uintptr_t) sysconf(_SC_PAGESIZE);
    const char *end = query(win, 0);
    for (int rank = 0; rank < size; rank++) {
        const char *base = query(win, rank);
        if (size_of(rank) > 0) {
            CHECK(apart ? 0 == (uintptr_t) base % page : base == end, true);
            end = base + size_of(rank);
        }
    }
}

static void check_access(MPI_Win win, MPI_Comm comm, int rank, int size)
{
    const int next = (rank + 1) % size;
    MPI_Win_lock_all(0, win);
    if (size_of(next) > 0) {
        memset(query(win, next), 'a' + next, (size_t) size_of(next));
    }
    MPI_Win_sync(win);
    MPI_Barrier(comm);
    MPI_Win_sync(win);
    for (int other = 0; other < size; other++) {
        CHECK(bytes_other_than('a' + other, query(win, other), (size_t) size_of(other)), 0);
    }
    MPI_Barrier(comm);
    if (size_of(next) > 0) {
        const signed char one = 1;
        signed char old;
        MPI_Fetch_and_op(&one, &old, MPI_SIGNED_CHAR, next, 2, MPI_SUM, win);
        MPI_Win_flush(next, win);
        MPI_Win_sync(win);
        CHECK(old, 'a' + next);
        CHECK(query(win, next)[2 * (ptrdiff_t) (next + 1)], 'a' + next + 1);
    }
    MPI_Win_unlock_all(win);
}

int main(void)
{
    MPI_Comm node;
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    for (int apart = 0; apart < 2; apart++) {
        MPI_Info info;
        MPI_Win win;
        char *base;
        MPI_Info_create(&info);
        MPI_Info_set(info, "alloc_shared_noncontig", apart ? "true" : "false");
        MPI_Win_allocate_shared(size_of(rank), rank + 1, info, node, &base, &win);
        MPI_Info_free(&info);
        CHECK(0 == size_of(rank) || base == query(win, rank), true);
        check_layout(win, size, apart);
        check_access(win, node, rank, size);
        MPI_Win_free(&win);
    }
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
