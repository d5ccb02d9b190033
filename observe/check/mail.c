/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/mail.h"

#include "compat/runtime.h"
#include "observe/check/finding.h"
#include "opal/class/opal_lifo.h"

#define CLOCK_LIFETIME (100 * OSC_RDMA_MILLISECONDS)

typedef struct {
    uint64_t window; /* its id at the receiver */
    int32_t sender;
    uint32_t kind;
    uint64_t value, answer;
} envelope_t;

typedef struct {
    opal_list_item_t item;
    size_t bytes;
    envelope_t envelope;
    char data[];
} arrival_t;

static opal_lifo_t arrivals;

/* It counts the messages in transit, which may outlive their window. */
static osc_rdma_connection_t connection;

/* This thread may hold the lock, and be inside a send. */
static void on_arrival(const char *data, size_t bytes)
{
    assert(bytes >= sizeof(envelope_t));
    arrival_t *arrival = osc_rdma_essential(malloc(offsetof(arrival_t, envelope) + bytes));
    OBJ_CONSTRUCT(&arrival->item, opal_list_item_t);
    arrival->bytes = bytes - sizeof(envelope_t);
    memcpy((char *) arrival + offsetof(arrival_t, envelope), data, bytes);
    opal_lifo_push(&arrivals, &arrival->item);
}

void osc_rdma_mail_init(void)
{
    OBJ_CONSTRUCT(&arrivals, opal_lifo_t);
}

void osc_rdma_mail_finalize(void)
{
    while (osc_rdma_mail_has_come()) {
        free(opal_lifo_pop(&arrivals));
    }
    OBJ_DESTRUCT(&arrivals);
}

osc_rdma_carrier_t *osc_rdma_mail_open(ompi_communicator_t *comm)
{
    return osc_rdma_pml_carrier(comm, on_arrival);
}

static bool is_answer(unsigned kind)
{
    return 1 == kind % 2;
}

void osc_rdma_mail_send(osc_rdma_checker_t *checker, int rank, osc_rdma_mail_t mail)
{
    const osc_rdma_context_t *context = &checker->window->context;
    const envelope_t envelope = {osc_rdma_peer_info(context, rank)->id, context->rank, mail.kind,
                                 mail.value, mail.answer};
    osc_rdma_send_buffer_t buffer;
    assert(osc_rdma_holds(&osc_rdma_check_lock) && mail.bytes <= OSC_RDMA_LONGEST_LETTER);
    checker->unanswered += !is_answer(mail.kind);
    connection.carrier = checker->carrier;
    connection.rank = rank;
    (void) checker->carrier->borrow(&connection, sizeof envelope + mail.bytes, &buffer);
    memcpy(buffer.message, &envelope, sizeof envelope);
    if (0 != mail.bytes) {
        memcpy(buffer.message + sizeof envelope, mail.data, mail.bytes);
    }
    checker->carrier->send_borrowed(&connection, buffer, sizeof envelope + mail.bytes);
}

/* Returns the answer. */
static uint64_t act_on(osc_rdma_checker_t *checker, const arrival_t *arrival)
{
    const envelope_t *envelope = &arrival->envelope;
    switch (envelope->kind) {
    case OSC_RDMA_MAIL_LOG:
        checker->has_missed_a_write |= 0 != envelope->value;
        osc_rdma_log_read(checker, arrival->data, arrival->bytes);
        return 0;
    case OSC_RDMA_MAIL_RECEIPT:
        osc_rdma_log_on_receipt(checker, envelope->sender);
        return 0;
    case OSC_RDMA_MAIL_CLAIM:
        return osc_rdma_finding_grant(envelope->value);
    case OSC_RDMA_MAIL_VERDICT:
        osc_rdma_finding_on_verdict(envelope->value, 0 != envelope->answer);
        return 0;
    case OSC_RDMA_MAIL_WHAT_TIME:
        return osc_rdma_nanoseconds();
    default:
        osc_rdma_clock_refine(&checker->clock, envelope->value, envelope->answer);
        checker->is_asking_the_time = false;
        return 0;
    }
}

bool osc_rdma_mail_has_come(void)
{
    return !opal_lifo_is_empty(&arrivals);
}

void osc_rdma_mail_read(void)
{
    for (arrival_t *arrival; NULL != (arrival = (arrival_t *) opal_lifo_pop(&arrivals));
         free(arrival)) {
        const envelope_t *envelope = &arrival->envelope;
        const osc_rdma_context_t *context = osc_rdma_context_find(envelope->window);
        osc_rdma_checker_t *checker
            = NULL != context ? osc_rdma_window_with(context)->observers.checker : NULL;
        if (NULL == checker) {
            continue; /* only at teardown */
        }
        const uint64_t answer = act_on(checker, arrival);
        if (is_answer(envelope->kind)) {
            checker->unanswered--;
        } else {
            osc_rdma_mail_send(
                checker, envelope->sender,
                (osc_rdma_mail_t){envelope->kind + 1, envelope->value, .answer = answer});
        }
    }
}

void osc_rdma_mail_settle(osc_rdma_checker_t *checker)
{
    osc_rdma_wait_t wait
        = osc_rdma_wait(&checker->window->context, "the race checkers of other ranks", -1);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    for (osc_rdma_log_mail(checker); 0 != (wait.outstanding = (size_t) checker->unanswered);
         osc_rdma_log_mail(checker)) {
        osc_rdma_wait_unlocked(&wait, &osc_rdma_check_lock);
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
}

void osc_rdma_mail_ask_the_time(osc_rdma_checker_t *checker, uint64_t now)
{
    if (0 != checker->clock.measured && now > checker->clock.measured + CLOCK_LIFETIME
        && !checker->is_asking_the_time) {
        checker->is_asking_the_time = true;
        osc_rdma_mail_send(checker, 0, (osc_rdma_mail_t){OSC_RDMA_MAIL_WHAT_TIME, .value = now});
    }
}
