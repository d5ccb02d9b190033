/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads values as people type them: in any case, and with spaces around words and commas. */
#ifndef OSC_RDMA_COMMON_WORDS_H
#define OSC_RDMA_COMMON_WORDS_H

#include "compat/base.h"

/* Sets bit i for each word of a list that is names[i]. False if a word is none of them. */
bool osc_rdma_read_words(const char *text, const char *const *names, size_t count, unsigned *bits);

/* The next word of a list and its length, moving `*text` past it. NULL at the end. */
const char *osc_rdma_next_word(const char **text, size_t *length);

bool osc_rdma_word_is(const char *word, size_t length, const char *name);

/* These leave `value` alone if they return false. */
bool osc_rdma_read_bool(const char *text, bool *value);
bool osc_rdma_read_size(const char *text, size_t *value);    /* such as 64KB, in powers of 1024 */
bool osc_rdma_read_seconds(const char *text, size_t *value); /* such as 10, 10s or 5m */

#endif
