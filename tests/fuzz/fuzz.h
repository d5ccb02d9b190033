/* SPDX-License-Identifier: BSD-3-Clause */
/* The fuzzer of the message decoder. tests/scripts/fuzz_decoder builds and runs it.
 *
 * An input is a prefix_t and then records; or, with AS_FRAGMENTS, any number of fragments,
 * each after a word that holds its length. */
#ifndef OSC_RDMA_TESTS_FUZZ_FUZZ_H
#define OSC_RDMA_TESTS_FUZZ_FUZZ_H

#include "transport/message/channel.h"

#include <setjmp.h>

enum {
    DYNAMIC = 1 << 0,
    LOCK_FREE = 1 << 1,
    AS_FRAGMENTS = 1 << 2,
    CONTENDED = 1 << 3,     /* a third rank has the accumulate lock at first */
    ON_DEVICE = 1 << 4,     /* so records go in rounds, through a copier */
    SMALL_BUFFERS = 1 << 5, /* in the carrier */
    NO_BUFFERS = 1 << 6,    /* to lend, at first */
    IN_PLACE = 1 << 7,      /* it sends from the window, and at first does not finish */
    COPIER_FAILS = 1 << 8,  /* once */
    CARRIER_OPTIONS = SMALL_BUFFERS | NO_BUFFERS | IN_PLACE,
    HARMLESS_OPTIONS = COPIER_FAILS - 1,
};

typedef struct {
    uint16_t options;
    uint16_t reply_room; /* for bare records */
    uint32_t padding;
} prefix_t;

enum {
    SENDER = 0,
    RECEIVER = 1,
    THIRD_RANK = 2,

    /* Inside both kinds of window. In the dynamic one, two regions meet at SEAM, and a third
     * starts at ISLAND. */
    FIRST = 64,
    SEAM = 203,
    ISLAND = 512,
    LAST = 20003,

    AWAITED_BYTES = 24, /* of the get to which the receiver awaits a reply */
};

/* window.c. Returns the receiver's channel to the sender. Any byte that the window does not expose
 * is poisoned. */
osc_rdma_channel_t *window_open(unsigned options);
void window_close(void);
uint64_t window_id(void);

/* host.c: what the sources under test need from the rest of the component. */
extern jmp_buf on_abort;
extern bool copier_fails;
void host_start(void);
__attribute__((noreturn)) void fail(const char *why);

/* carrier.c. The last ends the delays that the options ask for. */
extern unsigned refusals_sent;
void carrier_reset(unsigned options);
void carrier_catch_up(void);

/* decoder.c. Whether all of the input was accepted and carried out. */
bool run_input(const char *input, size_t bytes);

/* seeds.c */
void write_seeds(const char *directory);

#endif
