/* The MPI job of "with-osc-rdma --check". It tries each kind of call, epoch and window between
 * neighbouring ranks, and prints lines of "self-test WORD: TEXT" for tools/check to read:
 *
 *   build, osc, priority    rank 0's values of osc_rdma_build, osc and osc_rdma_priority
 *   unloaded                a host on which Open MPI has not loaded osc-rdma
 *   routes                  of a flavor of window, at the first rank
 *   result                  passed, wrong, unloaded, refused or bypassed */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI 4 deprecates MPI_Info_get, and Open MPI 4.1 lacks its successor. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { ALLOCATE, CREATE, DYNAMIC, FLAVORS };
enum { WORDS = 1 << 14, ROUNDS = 8, TEXT = 2048 };

/* A window holds an array, and then two counters. */
enum { ATOMIC = WORDS, LOCKED, WINDOW_WORDS };

typedef struct {
    MPI_Win win;
    int64_t *mine;
    MPI_Aint next_base, first_base; /* where the memory of the next rank and of rank 0 begins */
} window_t;

static int rank, ranks, next, previous;

static void report(const char *word, const char *text)
{
    printf("self-test %s: %s\n", word, text);
    fflush(stdout);
}

/* Collective. Unless all is well on every rank, ends the job with that result. */
static void require(int is_well, const char *otherwise)
{
    MPI_Allreduce(MPI_IN_PLACE, &is_well, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (!is_well) {
        if (0 == rank) {
            report("result", otherwise);
        }
        MPI_Finalize();
        exit(EXIT_SUCCESS);
    }
}

static bool read_setting(const char *name, void *value)
{
    int index;
    int count;
    MPI_T_cvar_handle handle;
    if (MPI_SUCCESS != MPI_T_cvar_get_index(name, &index)
        || MPI_SUCCESS != MPI_T_cvar_handle_alloc(index, NULL, &handle, &count)) {
        return false;
    }
    const bool was_read = count <= TEXT && MPI_SUCCESS == MPI_T_cvar_read(handle, value);
    MPI_T_cvar_handle_free(&handle);
    return was_read;
}

static bool report_settings(void)
{
    char text[TEXT + 1] = "";
    unsigned priority;
    int ignored;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &ignored);
    if (0 == rank && read_setting("osc", text)) {
        report("osc", text);
    }
    if (0 == rank && read_setting("osc_rdma_priority", &priority)) {
        snprintf(text, sizeof text, "%u", priority);
        report("priority", text);
    }
    const bool is_loaded = read_setting("osc_rdma_build", text);
    if (!is_loaded) {
        MPI_Get_processor_name(text, &ignored);
        report("unloaded", text);
    } else if (0 == rank) {
        report("build", text);
    }
    MPI_T_finalize();
    return is_loaded;
}

static window_t open_window(int flavor)
{
    static int64_t memory[WINDOW_WORDS];
    window_t w = {.mine = memory};
    MPI_Aint base = 0;
    const int status
        = ALLOCATE == flavor
              ? MPI_Win_allocate(sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.mine, &w.win)
          : CREATE == flavor
              ? MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.win)
              : MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w.win);
    require(MPI_SUCCESS == status, "refused");
    if (DYNAMIC == flavor) {
        MPI_Win_attach(w.win, memory, sizeof memory);
        MPI_Get_address(memory, &base);
    }
    w.mine[ATOMIC] = w.mine[LOCKED] = 0;
    MPI_Sendrecv(&base, 1, MPI_AINT, previous, 0, &w.next_base, 1, MPI_AINT, next, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    w.first_base = base;
    MPI_Bcast(&w.first_base, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    return w;
}

static bool report_routes(int flavor, MPI_Win win)
{
    static const char *const names[FLAVORS] = {"allocate", "create", "dynamic"};
    char routes[MPI_MAX_INFO_VAL + 1];
    char text[TEXT];
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, "osc_rdma_routes", MPI_MAX_INFO_VAL, routes, &found);
    MPI_Info_free(&info);
    if (found && 0 == rank) {
        snprintf(text, sizeof text, "%s %s", names[flavor], routes);
        report("routes", text);
    }
    return found;
}

static bool is_series(const int64_t *words, int64_t first, int64_t factor)
{
    bool is_right = true;
    for (int i = 0; i < WORDS; i++) {
        is_right &= words[i] == factor * (first + i);
    }
    return is_right;
}

static MPI_Group group_of(int member)
{
    MPI_Group world;
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static bool moves_arrays(const window_t *w)
{
    static int64_t words[WORDS];
    for (int i = 0; i < WORDS; i++) {
        words[i] = rank + i;
    }
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(words, WORDS, MPI_INT64_T, next, w->next_base, WORDS, MPI_INT64_T, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    const bool was_put = is_series(w->mine, previous, 1);

    MPI_Group origin = group_of(previous);
    MPI_Group target = group_of(next);
    MPI_Win_post(origin, 0, w->win);
    MPI_Win_start(target, 0, w->win);
    MPI_Accumulate(words, WORDS, MPI_INT64_T, next, w->next_base, WORDS, MPI_INT64_T, MPI_SUM,
                   w->win);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, w->win);
    MPI_Get(words, WORDS, MPI_INT64_T, next, w->next_base, WORDS, MPI_INT64_T, w->win);
    MPI_Win_unlock(next, w->win);
    return was_put && is_series(words, rank, 2);
}

/* Every rank adds to both of rank 0's counters: by an atomic, and by a get and a put under a lock.
 */
static bool counts(const window_t *w)
{
    const MPI_Aint atomic = w->first_base + ATOMIC * (MPI_Aint) sizeof(int64_t);
    const MPI_Aint locked = w->first_base + LOCKED * (MPI_Aint) sizeof(int64_t);
    const int64_t one = 1;
    const int64_t total = (int64_t) ranks * ROUNDS;
    int64_t seen[2];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        MPI_Fetch_and_op(&one, seen, MPI_INT64_T, 0, atomic, MPI_SUM, w->win);
        MPI_Win_unlock(0, w->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        MPI_Get(seen, 1, MPI_INT64_T, 0, locked, 1, MPI_INT64_T, w->win);
        MPI_Win_flush(0, w->win);
        seen[0]++;
        MPI_Put(seen, 1, MPI_INT64_T, 0, locked, 1, MPI_INT64_T, w->win);
        MPI_Win_unlock(0, w->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w->win);
    MPI_Compare_and_swap(&total, &total, &seen[0], MPI_INT64_T, 0, atomic, w->win);
    MPI_Get(&seen[1], 1, MPI_INT64_T, 0, locked, 1, MPI_INT64_T, w->win);
    MPI_Win_unlock_all(w->win);
    return total == seen[0] && total == seen[1];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(report_settings(), "unloaded");
    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        window_t w = open_window(flavor);
        require(report_routes(flavor, w.win), "bypassed");
        require(moves_arrays(&w), "wrong");
        require(counts(&w), "wrong");
        MPI_Win_free(&w.win);
    }
    if (0 == rank) {
        report("result", "passed");
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
