/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads values as people type them: in any case, and with spaces around words and commas. */
#ifndef OSC_RDMA_WORDS_H
#define OSC_RDMA_WORDS_H

#include "compat/host.h"

/* Sets bit i for each word of a list that is names[i]. False if a word is none of them. */
bool osc_rdma_read_words(const char *text, const char *const *names, size_t count, unsigned *bits);

/* These leave `value` alone if they return false. */
bool osc_rdma_read_bool(const char *text, bool *value);
bool osc_rdma_read_size(const char *text, size_t *value);

#endif
