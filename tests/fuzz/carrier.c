/* SPDX-License-Identifier: BSD-3-Clause */
/* A carrier that sends nowhere. It reads every message, and lends buffers of exactly the size asked
 * for, so that AddressSanitizer sees any access beyond them. */
#include "tests/fuzz/fuzz.h"

enum { SMALL_MESSAGE = 2048, LARGE_MESSAGE = 16384 };

unsigned refusals_sent;

static unsigned options;
static char *loan;
static osc_rdma_zero_copy_t *unfinished;

static void connect_to(osc_rdma_connection_t *connection, OSC_RDMA_UNUSED ompi_group_t *group)
{
    connection->largest = 0 != (options & SMALL_BUFFERS) ? SMALL_MESSAGE : LARGE_MESSAGE;
    connection->sends_in_place = 0 != (options & IN_PLACE);
}

static void transmit(const osc_rdma_connection_t *connection, const void *header,
                     const void *payload, size_t bytes)
{
    static char wire[LARGE_MESSAGE];
    osc_rdma_fragment_t fragment;
    memcpy(&fragment, header, sizeof fragment);
    if (bytes > connection->largest || bytes != sizeof fragment + fragment.bytes) {
        fail("a message is too long for the carrier, or not as long as it says");
    }
    refusals_sent += fragment.is_refusal;
    memcpy(wire, payload, fragment.bytes);
    __asm__ volatile("" : : "r"(wire) : "memory"); /* or the compiler would drop the copy */
}

static void send_copy(osc_rdma_connection_t *connection, const void *message, size_t bytes)
{
    transmit(connection, message, (const osc_rdma_fragment_t *) message + 1, bytes);
}

static bool borrow(osc_rdma_connection_t *connection, size_t bytes, osc_rdma_send_buffer_t *buffer)
{
    if (bytes > connection->largest || NULL != loan) {
        fail("a buffer is too large for the carrier, or the last was never sent");
    }
    if (0 == (options & NO_BUFFERS)) {
        buffer->message = loan = malloc(bytes);
    }
    return NULL != loan;
}

static void end_loan(void)
{
    free(loan);
    loan = NULL;
}

static void send_borrowed(osc_rdma_connection_t *connection, osc_rdma_send_buffer_t buffer,
                          size_t bytes)
{
    send_copy(connection, buffer.message, bytes);
    end_loan();
}

static bool send_in_place(osc_rdma_zero_copy_t *zero_copy, const void *header, size_t header_bytes,
                          const void *payload, size_t bytes)
{
    if (0 != (options & NO_BUFFERS)) {
        return false;
    }
    transmit(zero_copy->connection, header, payload, header_bytes + bytes);
    zero_copy->count++;
    unfinished = zero_copy;
    return true;
}

static void forget(OSC_RDMA_UNUSED osc_rdma_connection_t *connection)
{
}

static void close_carrier(OSC_RDMA_UNUSED osc_rdma_carrier_t *carrier)
{
}

void carrier_reset(unsigned new_options)
{
    options = new_options;
    refusals_sent = 0;
    unfinished = NULL;
    end_loan();
}

void carrier_catch_up(void)
{
    options &= ~(unsigned) NO_BUFFERS;
    if (NULL != unfinished) {
        unfinished->count = 0;
    }
}

bool osc_rdma_btls_carry_messages(void)
{
    return true;
}

osc_rdma_carrier_t *osc_rdma_btl_carrier(OSC_RDMA_UNUSED ompi_group_t *group,
                                         OSC_RDMA_UNUSED bool on_node,
                                         OSC_RDMA_UNUSED bool off_node,
                                         OSC_RDMA_UNUSED osc_rdma_receiver_t receive)
{
    static osc_rdma_carrier_t carrier = {.connect = connect_to,
                                         .send = send_copy,
                                         .borrow = borrow,
                                         .send_borrowed = send_borrowed,
                                         .send_in_place = send_in_place,
                                         .forget = forget,
                                         .close = close_carrier};
    return &carrier;
}

void osc_rdma_btl_carrier_finalize(void)
{
}

void osc_rdma_pml_carrier_finalize(void)
{
}
