/* The model-based test's rounds, and its settings. */
#include "model.h"

#include "model/epoch.h"
#include "model/plan.h"
#include "model/race.h"
#include "model/runs.h"
#include "model/window.h"

enum { MAX_PHASES = 8 };

/* A struct of unlike types with gaps, which only put and get can carry. */
static element_t record_make(void)
{
    element_t record = {.name = "records",
                        .extent = 24,
                        .parts = {{UNSIGNED, 1, 0}, {UNSIGNED, 8, 8}, {UNSIGNED, 2, 18}}};
    const int lengths[] = {1, 1, 1};
    const MPI_Aint offsets[] = {0, 8, 18};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_DOUBLE, MPI_INT16_T};
    MPI_Datatype fields;
    MPI_Type_create_struct(3, lengths, offsets, types, &fields);
    MPI_Type_create_resized(fields, 0, record.extent, &record.type);
    MPI_Type_commit(&record.type);
    MPI_Type_free(&fields);
    return record;
}

/* Returns the number of this rank's actions. */
static long run_round(model_t *model)
{
    long actions = 0;
    model->random = random_from(model->seed, (uint64_t) model->round);
    model->ticket_balance = 0;
    window_make(model);
    const int phases = 1 + random_below(&model->random, model->only_runs ? 2 : MAX_PHASES);
    for (model->phase = 0; model->phase < phases && !model->has_race; model->phase++) {
        if (FLAVOR_DYNAMIC == model->flavor && 0 != model->phase && one_in(&model->random, 2)) {
            window_reattach(model);
        }
        if (model->only_runs || one_in(&model->random, 24)) {
            plan_runs(model);
        } else {
            plan_phase(model);
        }
        race_plan(model);
        actions += model->action_count;
        run_phase(model);
    }
    window_free(model);
    return actions;
}

/* Collective. The seed also chooses the first flavor. */
static int next_racy_round(const model_t *model, int rounds)
{
    bool has_race = model->has_race;
    MPI_Allreduce(MPI_IN_PLACE, &has_race, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
    return has_race ? -1 : rounds + (int) (model->seed % FLAVOR_COUNT);
}

static int run_rounds(int threads, bool only_runs)
{
    static model_t model;
    const int level = threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    const double seconds = strtod(environment("MODEL_SECONDS", "1.5"), NULL);
    const int only_round = (int) strtol(environment("MODEL_ROUND", "-1"), NULL, 10);
    int provided, rank, size, rounds = 0;
    long actions = 0;

    MPI_Init_thread(NULL, NULL, level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    model.threads = threads;
    model.only_runs = only_runs;
    model.seed = strtoull(environment("MODEL_SEED", "1"), NULL, 10);
    MPI_Bcast(&model.seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (provided < level || size > MAX_MODEL_RANKS) {
        fail(&model, "needs thread level %d and at most %d ranks", level, MAX_MODEL_RANKS);
    }
    if (0 == rank) { /* now, since a hang or a crash would not say it */
        printf("model: MODEL_SEED=%" PRIu64 ", %d ranks, %d threads\n", model.seed, size, threads);
        fflush(stdout);
    }
    model.record = record_make();
    race_init(&model);

    const double end = MPI_Wtime() + seconds;
    for (;; rounds++) {
        const bool more = rounds < (only_round < 0 ? FLAVOR_COUNT : 1) || MPI_Wtime() < end;
        model.round = !more ? -1 : only_round < 0 ? rounds : only_round;
        model.round = model.wants_race ? next_racy_round(&model, rounds) : model.round;
        MPI_Bcast(&model.round, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (model.round < 0) {
            break;
        }
        actions += run_round(&model);
    }
    if (0 == rank) {
        printf("model: ok, %d windows, %ld operations from rank 0\n", rounds, actions);
    }
    MPI_Type_free(&model.record.type);
    MPI_Finalize();
    return 0;
}

int model_main(int threads)
{
    return run_rounds(threads, false);
}

int model_runs_main(int threads)
{
    return run_rounds(threads, true);
}
