/* SPDX-License-Identifier: BSD-3-Clause */
/* The records of complete calls, packed into letters for their targets. A letter leaves at once if
 * its target is not being flooded, and otherwise with the next tick or receipt. */
#include "compat/runtime.h"
#include "observe/check/mail.h"

#define SHORTEST_GAP OSC_RDMA_MILLISECONDS

enum { MOST_UNANSWERED = 4, MOST_SPANS = 4096, FIRST_ROOM = 512 };

/* Then come its site's text, unless the letter has it already, and the ends of its spans. */
typedef struct {
    osc_rdma_facts_t facts;
    uint64_t site;
    uint32_t text_bytes, count;
} entry_t;

typedef struct {
    uint64_t low, high;
} ends_t;

typedef struct {
    opal_list_item_t item;
    uint64_t serial;
    size_t bytes, room;
    char *data;
} letter_t;

_Static_assert(sizeof(entry_t) + sizeof(osc_rdma_site_text_t) + MOST_SPANS * sizeof(ends_t)
                   <= OSC_RDMA_LONGEST_LETTER,
               "an entry fits");

/* It may overdraw the budget, which then keeps new calls out. */
static letter_t *letter_with_room(osc_rdma_checker_t *checker, osc_rdma_target_t *target,
                                  size_t bytes)
{
    static uint64_t serial;
    letter_t *letter = (letter_t *) opal_list_get_last(&target->letters);
    if (opal_list_is_empty(&target->letters)) {
        opal_list_append(&checker->with_letters, &target->mail_item);
    }
    if (opal_list_is_empty(&target->letters) || letter->bytes + bytes > OSC_RDMA_LONGEST_LETTER) {
        letter = osc_rdma_essential(calloc(1, sizeof *letter));
        OBJ_CONSTRUCT(&letter->item, opal_list_item_t);
        letter->serial = ++serial;
        opal_list_append(&target->letters, &letter->item);
    }
    if (letter->bytes + bytes > letter->room) {
        const size_t room
            = osc_rdma_min(2 * (letter->bytes + bytes) + FIRST_ROOM, OSC_RDMA_LONGEST_LETTER);
        letter->data = osc_rdma_essential(realloc(letter->data, room));
        osc_rdma_origin_budget.used += room - letter->room;
        letter->room = room;
    }
    return letter;
}

static void append(letter_t *letter, const void *data, size_t bytes)
{
    memcpy(letter->data + letter->bytes, data, bytes);
    letter->bytes += bytes;
}

static void letter_free(letter_t *letter)
{
    osc_rdma_budget_free(&osc_rdma_origin_budget, letter->data, letter->room);
    free(letter);
}

static void mail_to(osc_rdma_checker_t *checker, osc_rdma_target_t *target)
{
    while (!opal_list_is_empty(&target->letters) && target->unanswered < MOST_UNANSWERED) {
        letter_t *letter = (letter_t *) opal_list_remove_first(&target->letters);
        if (opal_list_is_empty(&target->letters)) {
            opal_list_remove_item(&checker->with_letters, &target->mail_item);
        }
        target->unanswered++;
        target->last_mailed = osc_rdma_nanoseconds();
        osc_rdma_mail_send(checker, target->peer->rank,
                           (osc_rdma_mail_t){OSC_RDMA_MAIL_LOG, target->has_missed_a_write,
                                             .data = letter->data, .bytes = letter->bytes});
        letter_free(letter);
    }
}

/* Digests are of whole records, so a part has none. */
static void add_part(osc_rdma_checker_t *checker, osc_rdma_target_t *target,
                     const osc_rdma_record_t *record, size_t first)
{
    osc_rdma_site_t *site = record->site;
    entry_t entry
        = {.site = site->id, .count = (uint32_t) osc_rdma_min(record->count - first, MOST_SPANS)};
    letter_t *letter = letter_with_room(
        checker, target, sizeof entry + site->text_bytes + entry.count * sizeof(ends_t));
    memcpy(&entry.facts, &record->facts, sizeof entry.facts);
    if (entry.count != record->count) {
        entry.facts.has_before = entry.facts.has_after = false;
    }
    entry.text_bytes = letter->serial != site->last_letter ? (uint32_t) site->text_bytes : 0;
    site->last_letter = letter->serial;
    append(letter, &entry, sizeof entry);
    append(letter, &site->text, entry.text_bytes);
    for (const osc_rdma_span_t *span = record->spans + first;
         span < record->spans + first + entry.count; span++) {
        append(letter, &(ends_t){span->low, span->high}, sizeof(ends_t));
    }
}

void osc_rdma_log_add(osc_rdma_checker_t *checker, osc_rdma_target_t *target,
                      const osc_rdma_record_t *record)
{
    for (size_t first = 0; first < record->count; first += MOST_SPANS) {
        add_part(checker, target, record, first);
    }
    if (opal_list_get_size(&target->letters) > 1
        || (osc_rdma_record_is_passive(record)
            && osc_rdma_nanoseconds() > target->last_mailed + SHORTEST_GAP)) {
        mail_to(checker, target);
    }
}

void osc_rdma_log_miss_write(osc_rdma_checker_t *checker, osc_rdma_target_t *target)
{
    if (!target->has_missed_a_write) {
        target->has_missed_a_write = true;
        (void) letter_with_room(checker, target, 0);
    }
}

void osc_rdma_log_mail(osc_rdma_checker_t *checker)
{
    opal_list_item_t *item;
    opal_list_item_t *next;
    OPAL_LIST_FOREACH_SAFE (item, next, &checker->with_letters, opal_list_item_t) {
        mail_to(checker, OSC_RDMA_CONTAINER(item, osc_rdma_target_t, mail_item));
    }
}

void osc_rdma_log_on_receipt(osc_rdma_checker_t *checker, int rank)
{
    osc_rdma_target_t *target = checker->targets[rank];
    target->unanswered--;
    if (opal_list_get_size(&target->letters) > 1) {
        mail_to(checker, target);
    }
}

void osc_rdma_log_drop(osc_rdma_target_t *target)
{
    for (opal_list_item_t *item; NULL != (item = opal_list_remove_first(&target->letters));) {
        letter_free((letter_t *) item);
    }
}

static void read_record(osc_rdma_checker_t *checker, const entry_t *entry, const char *data)
{
    osc_rdma_site_t *site
        = osc_rdma_site_from(entry->site, 0 != entry->text_bytes ? data : NULL, entry->text_bytes);
    if (!osc_rdma_budget_has(&osc_rdma_target_budget, osc_rdma_record_bytes(entry->count))) {
        osc_rdma_checkers_make_room();
    }
    osc_rdma_record_t *record = osc_rdma_record_new(&osc_rdma_target_budget, entry->count);
    if (NULL == record) {
        checker->has_missed_a_write = true;
        osc_rdma_budget_complain();
        return;
    }
    record->site = site;
    record->facts = entry->facts;
    for (size_t i = 0; i < entry->count; i++) {
        ends_t ends;
        memcpy(&ends, data + entry->text_bytes + i * sizeof ends, sizeof ends);
        record->spans[i].low = ends.low;
        record->spans[i].high = ends.high;
    }
    osc_rdma_history_add(checker, record);
}

void osc_rdma_log_read(osc_rdma_checker_t *checker, const char *data, size_t bytes)
{
    for (const char *end = data + bytes; data < end;) {
        entry_t entry;
        memcpy(&entry, data, sizeof entry);
        read_record(checker, &entry, data + sizeof entry);
        data += sizeof entry + entry.text_bytes + entry.count * sizeof(ends_t);
    }
}
