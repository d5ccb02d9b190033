/* ranks: 2 */
/* Put and get move records of mixed fields without touching the fields left out,
 * and a type that is only read from may name the same element more than once. */
#include "check.h"
#include <stddef.h>

enum { N = 50 };
typedef struct {
    char tag;
    double weight;
    int skipped;
    short count;
} record;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype fields, one, repeated;
    const MPI_Aint where[]
        = {offsetof(record, tag), offsetof(record, weight), offsetof(record, count)};
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, where,
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(record), &one);
    MPI_Type_create_hvector(N, 1, 0, one, &repeated);
    MPI_Type_commit(&one);
    MPI_Type_commit(&repeated);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, N * sizeof(record), MPI_COMM_WORLD);
        record source = {'x', 2.5, 99, 7}, back[N] = {{0, 0, 0, 0}}, *mine = w.base;
        MPI_Aint last = w.at[peer] + (N - 1) * (MPI_Aint) sizeof(record);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
        MPI_Put(&source, 1, repeated, peer, w.at[peer], N, one, w.win);
        MPI_Win_flush(peer, w.win);
        MPI_Get(back, N, one, peer, last, 1, repeated, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < 2 * N; i++) {
            const record *r = i < N ? &mine[i] : &back[i - N];
            CHECK(r->tag, 'x');
            CHECK(r->weight, 2.5);
            CHECK(r->skipped, 0);
            CHECK(r->count, 7);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&fields);
    MPI_Type_free(&one);
    MPI_Type_free(&repeated);
    MPI_Finalize();
    return 0;
}
