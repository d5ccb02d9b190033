/* SPDX-License-Identifier: BSD-3-Clause */
#include "common/words.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

static const char spaces[] = " \t\r\n";
static const char separators[] = ",; \t\r\n";

typedef struct {
    const char *spellings;
    size_t worth;
} unit_t;

const char *osc_rdma_next_word(const char **text, size_t *length)
{
    const char *word = *text + strspn(*text, separators);
    *length = strcspn(word, separators);
    *text = word + *length;
    return 0 != *length ? word : NULL;
}

bool osc_rdma_word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && 0 == strncasecmp(word, name, length);
}

bool osc_rdma_read_words(const char *text, const char *const *names, size_t count, unsigned *bits)
{
    bool all_known = true;
    size_t length;
    *bits = 0;
    for (const char *word; NULL != (word = osc_rdma_next_word(&text, &length));) {
        size_t i = 0;
        while (i < count && !osc_rdma_word_is(word, length, names[i])) {
            i++;
        }
        if (i < count) {
            *bits |= 1U << i;
        } else {
            all_known = false;
        }
    }
    return all_known;
}

/* 1 if there is no unit, and 0 if it is none of these. */
static size_t worth_of(const char *text, const unit_t *units, size_t count)
{
    size_t length;
    size_t other;
    text += strspn(text, spaces);
    length = strcspn(text, spaces);
    if ('\0' != text[length + strspn(text + length, spaces)]) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        const char *list = units[i].spellings;
        for (const char *word; NULL != (word = osc_rdma_next_word(&list, &other));) {
            if (other == length && 0 == strncasecmp(word, text, length)) {
                return units[i].worth;
            }
        }
    }
    return 0 == length;
}

static bool read_quantity(const char *text, const unit_t *units, size_t count, size_t *value)
{
    char *end = NULL;
    size_t product;
    text += strspn(text, spaces);
    text += '+' == *text;
    errno = 0;
    const unsigned long long number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    const size_t worth = worth_of(end, units, count);
    if (!isdigit((unsigned char) *text) || 0 != errno || 0 == worth
        || __builtin_mul_overflow(number, worth, &product)) {
        return false;
    }
    *value = product;
    return true;
}

bool osc_rdma_read_size(const char *text, size_t *value)
{
    static const unit_t units[] = {
        {"b byte bytes", 1}, {"k kb kib", 1 << 10}, {"m mb mib", 1 << 20}, {"g gb gib", 1 << 30}};
    return read_quantity(text, units, OSC_RDMA_LENGTH(units), value);
}

bool osc_rdma_read_seconds(const char *text, size_t *value)
{
    static const unit_t units[] = {{"s sec secs second seconds", 1},
                                   {"m min mins minute minutes", 60},
                                   {"h hr hour hours", 3600}};
    return read_quantity(text, units, OSC_RDMA_LENGTH(units), value);
}

bool osc_rdma_read_bool(const char *text, bool *value)
{
    /* Each false is followed by its true. */
    static const char *const names[]
        = {"false", "true", "no", "yes", "off", "on", "f", "t", "n", "y", "disabled", "enabled"};
    const unsigned trues = 0xaaa;
    unsigned bits = 0;
    size_t number = 0;
    if (read_quantity(text, NULL, 0, &number)) {
        *value = 0 != number;
    } else if (osc_rdma_read_words(text, names, OSC_RDMA_LENGTH(names), &bits)
               && 1 == __builtin_popcount(bits)) {
        *value = 0 != (bits & trues);
    } else {
        return false;
    }
    return true;
}
