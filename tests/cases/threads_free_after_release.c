/* ranks: 2 */
/* A thread may free a datatype or a group that a window holds, while another thread's call makes
 * the window let go of it. Nothing but the object's reference count orders the two. */
#include "check.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { COUNT = 8 };

static window w;
static MPI_Group first_group, second_group;
/* It is relaxed, so it gives ThreadSanitizer no order. */
static atomic_int released;

static void *flush(void *unused)
{
    MPI_Win_flush_all(w.win);
    atomic_store_explicit(&released, 1, memory_order_relaxed);
    return unused;
}

static void empty_epoch(MPI_Group group)
{
    MPI_Win_post(group, 0, w.win);
    MPI_Win_start(group, 0, w.win);
    MPI_Win_complete(w.win);
    MPI_Win_wait(w.win);
}

static void *use_second_group(void *unused)
{
    empty_epoch(second_group);
    atomic_store_explicit(&released, 1, memory_order_relaxed);
    return unused;
}

static pthread_t release_in_thread(void *(*release)(void *) )
{
    pthread_t thread;
    atomic_store(&released, 0);
    CHECK(pthread_create(&thread, NULL, release, NULL), 0);
    while (!atomic_load_explicit(&released, memory_order_relaxed))
        sched_yield();
    return thread;
}

static void free_result_type(int peer)
{
    int got[COUNT][2] = {{0}};
    MPI_Datatype every_other;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Win_lock_all(0, w.win);
    MPI_Get(got, 1, every_other, peer, w.at[peer], COUNT, MPI_INT, w.win);
    const pthread_t thread = release_in_thread(flush);
    MPI_Type_free(&every_other);
    pthread_join(thread, NULL);
    MPI_Win_unlock_all(w.win);
    for (int i = 0; i < COUNT; i++) {
        CHECK(got[i][0], peer * COUNT + i + 1);
        CHECK(got[i][1], 0);
    }
}

static void free_group(int peer)
{
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &first_group);
    MPI_Group_incl(world, 1, &peer, &second_group);
    empty_epoch(first_group);
    const pthread_t thread = release_in_thread(use_second_group);
    MPI_Group_free(&first_group);
    pthread_join(thread, NULL);
    MPI_Group_free(&second_group);
    MPI_Group_free(&world);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    FOR_EACH_FLAVOR (f) {
        w = window_open(f, COUNT * sizeof(int), MPI_COMM_WORLD);
        local_begin(&w);
        for (int i = 0; i < COUNT; i++)
            ((int *) w.base)[i] = w.rank * COUNT + i + 1;
        local_end(&w);
        free_result_type(1 - w.rank);
        MPI_Barrier(MPI_COMM_WORLD);
        free_group(1 - w.rank);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
