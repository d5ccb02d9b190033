/* SPDX-License-Identifier: BSD-3-Clause */
#include "osc_rdma_words.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

static const char spaces[] = " \t\r\n";
static const char separators[] = ", \t\r\n";

bool osc_rdma_read_words(const char *text, const char *const *names, size_t count, unsigned *bits)
{
    bool all_known = true;
    *bits = 0;
    for (text += strspn(text, separators); '\0' != *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        size_t i = 0;
        while (i < count
               && !(strlen(names[i]) == length && 0 == strncasecmp(text, names[i], length))) {
            i++;
        }
        if (i < count) {
            *bits |= 1U << i;
        } else {
            all_known = false;
        }
        text += length;
    }
    return all_known;
}

bool osc_rdma_read_size(const char *text, size_t *value)
{
    char *end = NULL;
    text += strspn(text, spaces);
    errno = 0;
    const unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char) *text) || 0 != errno || '\0' != end[strspn(end, spaces)]) {
        return false;
    }
    *value = number;
    return true;
}

bool osc_rdma_read_bool(const char *text, bool *value)
{
    /* Each false is followed by its true. */
    static const char *const names[] = {"false", "true", "no", "yes", "off", "on"};
    const unsigned trues = 0x2a;
    unsigned bits = 0;
    size_t number = 0;
    if (osc_rdma_read_size(text, &number)) {
        *value = 0 != number;
    } else if (osc_rdma_read_words(text, names, sizeof names / sizeof names[0], &bits)
               && 1 == __builtin_popcount(bits)) {
        *value = 0 != (bits & trues);
    } else {
        return false;
    }
    return true;
}
