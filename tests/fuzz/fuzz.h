/* SPDX-License-Identifier: BSD-3-Clause */
/* The fuzzer of the message decoder. tests/scripts/fuzz_decoder builds and runs it.
 *
 * An input is a prefix_t and then records; or, with AS_FRAGMENTS, any number of fragments,
 * each after a word that holds its length. */
#ifndef OSC_RDMA_TESTS_FUZZ_FUZZ_H
#define OSC_RDMA_TESTS_FUZZ_FUZZ_H

#include "path/message/link.h"

#include <setjmp.h>

enum {
    DYNAMIC = 1 << 0,
    LOCK_FREE = 1 << 1,
    AS_FRAGMENTS = 1 << 2,
    CONTENDED = 1 << 3,     /* a third rank has the accumulate lock at first */
    SMALL_BUFFERS = 1 << 4, /* in the BTL */
    BTL_EXHAUSTED = 1 << 5, /* at first */
    ALL_OPTIONS = (1 << 6) - 1,
};

typedef struct {
    uint8_t options;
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

/* window.c. Any byte that the window does not expose is poisoned. */
osc_rdma_domain_t *window_open(unsigned options);
void window_close(void);

/* host.c: what the sources under test need from the rest of the component, and a BTL. */
extern jmp_buf on_abort;
extern void (*receive_fragment)(const char *data, size_t bytes);
extern mca_btl_base_module_t mock_btl;
extern bool btl_is_exhausted;
void host_start(void);
void btl_reclaim(void);
__attribute__((noreturn)) void fail(const char *why);

/* decoder.c. Whether all of the input was accepted and carried out. */
bool run_input(const char *input, size_t bytes);

/* seeds.c */
void write_seeds(const char *directory);

#endif
