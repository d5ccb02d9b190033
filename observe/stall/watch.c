/* SPDX-License-Identifier: BSD-3-Clause */
/* Times this process's waits, answers other ranks, and asks them when it has waited too long.
 *
 * An empty note is a question, and any other an answer. Low ranks ask first, and whoever is asked
 * leaves the matter to the asker, so that one stall costs one round of notes. */
#include "compat/runtime.h"
#include "compat/world.h"
#include "observe/stall/stall.h"
#include "observe/stall/state.h"
#include "observe/trace/trace.h"

#define MILLISECONDS UINT64_C(1000000)
#define BETWEEN_LOOKS (20 * MILLISECONDS)
#define SHORTEST_WAIT (100 * MILLISECONDS) /* a rank in a shorter one is just busy */
#define OUT_OF_SIGHT (200 * MILLISECONDS)  /* a wait that is not seen for so long has ended */
#define STAGGER (50 * MILLISECONDS)
#define PATIENCE (700 * MILLISECONDS) /* after the last answer */

enum { TURNS_PER_CLOCK = 8 };

/* A round of questions. */
typedef struct {
    osc_rdma_state_t *states; /* NULL if there is none */
    int answers;
    uint64_t last_answer;
} survey_t;

static bool is_watching, is_looking, is_finalizing;
static uint64_t last_look, next_survey;
static uint64_t longest_began, longest_seen; /* of the longest wait among the threads */
static osc_rdma_told_t told;
static survey_t survey;
static osc_rdma_state_t incoming, outgoing;
static ompi_request_t *answer;

static uint64_t stall_nanoseconds(void)
{
    return (uint64_t) osc_rdma_settings.stall_seconds * 1000 * MILLISECONDS;
}

static void describe(osc_rdma_state_t *state, const osc_rdma_wait_t *wait)
{
    memset(state, 0, sizeof *state);
    state->activity = OSC_RDMA_PEEK(&is_finalizing) ? OSC_RDMA_FINALIZING : OSC_RDMA_IN_MPI;
    state->is_asking = NULL != survey.states;
    if (NULL != wait) {
        osc_rdma_state_add_wait(state, wait);
        state->told = told;
    }
    osc_rdma_state_add_locks(state);
}

static void end_survey(void)
{
    free(survey.states);
    survey = (survey_t){0};
}

/* A stall that lasts is looked at again each time its length has doubled. */
static void put_off_survey(const osc_rdma_wait_t *wait, uint64_t now)
{
    next_survey = now + osc_rdma_max(NULL != wait ? now - wait->since : 0, 2 * PATIENCE);
}

static void on_question(int rank, const osc_rdma_wait_t *wait, uint64_t now)
{
    if (rank < osc_rdma_world_rank()) {
        end_survey();
    }
    put_off_survey(wait, now);
    describe(&outgoing, wait);
    answer = osc_rdma_world_send(rank, &outgoing, sizeof outgoing);
}

static void on_answer(int rank, uint64_t now)
{
    if (incoming.is_asking && rank < osc_rdma_world_rank()) {
        end_survey();
    } else if (NULL != survey.states) {
        survey.answers += OSC_RDMA_SILENT == survey.states[rank].activity;
        survey.states[rank] = incoming;
        survey.last_answer = now;
    }
}

static void read_notes(const osc_rdma_wait_t *wait, uint64_t now)
{
    while (NULL == answer || REQUEST_COMPLETE(answer)) {
        size_t bytes = sizeof incoming;
        if (NULL != answer) {
            (void) ompi_request_free(&answer);
            answer = NULL;
        }
        const int rank = osc_rdma_world_receive(&incoming, &bytes);
        if (rank < 0) {
            return;
        }
        0 == bytes ? on_question(rank, wait, now) : on_answer(rank, now);
    }
}

static void begin_survey(const osc_rdma_wait_t *wait)
{
    const int size = ompi_comm_size(MPI_COMM_WORLD);
    survey.states = osc_rdma_essential(calloc((size_t) size, sizeof *survey.states));
    describe(&survey.states[osc_rdma_world_rank()], wait);
    for (int rank = 0; rank < size; rank++) {
        ompi_request_t *question
            = rank != osc_rdma_world_rank() ? osc_rdma_world_send(rank, NULL, 0) : NULL;
        if (NULL != question) {
            (void) ompi_request_free(&question);
        }
    }
    survey.answers = 1;
    survey.last_answer = osc_rdma_nanoseconds();
}

static void abort_if_asked(void)
{
    if (osc_rdma_settings.stall_abort) {
        osc_rdma_trace_flush();
        osc_rdma_world_abort();
    }
}

static void conclude_if_due(uint64_t now)
{
    const int size = ompi_comm_size(MPI_COMM_WORLD);
    if (survey.answers == size || now > survey.last_answer + PATIENCE) {
        if (osc_rdma_tell_roots(survey.states, size, &told)) {
            abort_if_asked();
        }
        end_survey();
    }
}

static bool is_due(const osc_rdma_wait_t *wait, uint64_t now)
{
    const unsigned place = 32 - (unsigned) __builtin_clz((unsigned) osc_rdma_world_rank() + 1);
    return NULL != wait && now >= next_survey
           && now - wait->since >= stall_nanoseconds() + place * STAGGER;
}

static void look(const osc_rdma_wait_t *wait, uint64_t now)
{
    if (!osc_rdma_world_exists()) {
        if (is_due(wait, now) && 0 == told.count) {
            told.count = 1;
            describe(&outgoing, wait);
            osc_rdma_tell_wait(&outgoing);
            abort_if_asked();
        }
        return;
    }
    read_notes(wait, now);
    if (NULL != survey.states) {
        conclude_if_due(now);
    } else if (is_due(wait, now)) {
        put_off_survey(wait, now);
        begin_survey(wait);
    }
}

/* The longest wait speaks for the process, though its loop may hold shorter ones. */
static bool speaks_for_process(const osc_rdma_wait_t *wait, uint64_t now)
{
    const uint64_t began = NULL != wait ? wait->since : 0;
    if (0 != longest_began && began != longest_began && now < longest_seen + OUT_OF_SIGHT
        && (NULL == wait || began > longest_began)) {
        return false;
    }
    if (began != longest_began) {
        told.count = 0;
        end_survey();
    }
    longest_began = began;
    longest_seen = now;
    return true;
}

static int on_progress(void)
{
    static _Thread_local unsigned turns;
    osc_rdma_wait_t *wait = osc_rdma_current_wait;
    if (NULL != wait
        && (wait->steps < OSC_RDMA_STEPS_OF_A_LONG_WAIT || NULL == wait->context->group)) {
        wait = NULL;
    }
    if (NULL == wait && (0 != ++turns % TURNS_PER_CLOCK || osc_rdma_is_progress_thread)) {
        return 0;
    }
    const uint64_t now = osc_rdma_nanoseconds();
    if (NULL != wait) {
        wait->since = 0 != wait->since ? wait->since : now;
        wait = now - wait->since >= SHORTEST_WAIT ? wait : NULL;
    }
    /* Not a thread lock: the PML may turn the progress engine, and wait, while we look. */
    if (now >= OSC_RDMA_PEEK(&last_look) + BETWEEN_LOOKS
        && !__atomic_exchange_n(&is_looking, true, __ATOMIC_ACQUIRE)) {
        if (speaks_for_process(wait, now)) {
            OSC_RDMA_POKE(&last_look, now);
            look(wait, now);
        }
        OSC_RDMA_STORE(&is_looking, false);
    }
    return 0;
}

void osc_rdma_stall_init(void)
{
    is_watching = 0 != osc_rdma_settings.stall_seconds
                  && OPAL_SUCCESS == opal_progress_register(on_progress);
}

/* A rank may be awaited though it has never had a window. */
void osc_rdma_stall_end_of_world(void)
{
    if (is_watching) {
        OSC_RDMA_POKE(&is_finalizing, true);
        osc_rdma_ompi_watch_for_teardown();
    }
}

void osc_rdma_stall_finalize(void)
{
    if (is_watching) {
        (void) opal_progress_unregister(on_progress);
        end_survey();
        answer = NULL;
        is_watching = is_finalizing = false;
    }
}
