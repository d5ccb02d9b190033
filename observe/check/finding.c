/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/finding.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "compat/runtime.h"
#include "compat/world.h"
#include "observe/check/digest.h"
#include "observe/check/mail.h"
#include "observe/trace/trace.h"
#include "observe/windows.h"
#include "opal/class/opal_hash_table.h"

#define PATIENCE (1000 * OSC_RDMA_MILLISECONDS)

enum { MOST_FINDINGS = 1000 };

typedef struct {
    opal_list_item_t item;
    uint64_t key, due;
    char *text;
} claim_t;

static opal_hash_table_t made, granted; /* sets of keys */
static opal_list_t claims;
static bool has_claims;

void osc_rdma_findings_init(void)
{
    OBJ_CONSTRUCT(&made, opal_hash_table_t);
    OBJ_CONSTRUCT(&granted, opal_hash_table_t);
    OBJ_CONSTRUCT(&claims, opal_list_t);
    (void) opal_hash_table_init(&made, 16);
    (void) opal_hash_table_init(&granted, 16);
}

void osc_rdma_findings_finalize(void)
{
    osc_rdma_findings_print_overdue(UINT64_MAX);
    OBJ_DESTRUCT(&claims);
    OBJ_DESTRUCT(&granted);
    OBJ_DESTRUCT(&made);
}

static bool is_new(opal_hash_table_t *set, uint64_t key)
{
    void *value;
    return opal_hash_table_get_size(set) < MOST_FINDINGS
           && OPAL_SUCCESS != opal_hash_table_get_value_uint64(set, key, &value)
           && OPAL_SUCCESS == opal_hash_table_set_value_uint64(set, key, set);
}

bool osc_rdma_finding_grant(uint64_t key)
{
    return is_new(&granted, key);
}

static void print(const char *text)
{
    (void) fputs(text, stderr);
    if (OSC_RDMA_CHECK_ABORTS == osc_rdma_settings.check) {
        osc_rdma_trace_flush();
        osc_rdma_world_abort();
    }
}

static void end_claim(claim_t *claim, bool prints)
{
    if (prints) {
        print(claim->text);
    }
    opal_list_remove_item(&claims, &claim->item);
    OSC_RDMA_STORE(&has_claims, !opal_list_is_empty(&claims));
    free(claim->text);
    free(claim);
}

void osc_rdma_finding_on_verdict(uint64_t key, bool is_granted)
{
    claim_t *claim;
    OPAL_LIST_FOREACH (claim, &claims, claim_t) {
        if (key == claim->key) {
            end_claim(claim, is_granted);
            return;
        }
    }
}

void osc_rdma_findings_print_overdue(uint64_t now)
{
    claim_t *claim;
    claim_t *next;
    OPAL_LIST_FOREACH_SAFE (claim, next, &claims, claim_t) {
        if (claim->due <= now) {
            end_claim(claim, true);
        }
    }
}

void osc_rdma_findings_settle(void)
{
    while (OSC_RDMA_LOAD(&has_claims)) {
        opal_progress();
    }
}

static void submit(osc_rdma_checker_t *checker, uint64_t key, char *text)
{
    if (0 == checker->window->context.rank || NULL == checker->carrier) {
        if (osc_rdma_finding_grant(key)) {
            print(text);
        }
        free(text);
        return;
    }
    claim_t *claim = osc_rdma_essential(malloc(sizeof *claim));
    *claim = (claim_t){.key = key, .due = osc_rdma_nanoseconds() + PATIENCE, .text = text};
    OBJ_CONSTRUCT(&claim->item, opal_list_item_t);
    opal_list_append(&claims, &claim->item);
    OSC_RDMA_STORE(&has_claims, true);
    osc_rdma_mail_send(checker, 0, (osc_rdma_mail_t){OSC_RDMA_MAIL_CLAIM, .value = key});
}

/* Two sites make one finding, in either order. One site makes one of each kind. */
static uint64_t key_of(const osc_rdma_finding_t *finding)
{
    const osc_rdma_site_t *second = finding->parties[1].site;
    return osc_rdma_mix(finding->parties[0].site->id)
           + osc_rdma_mix(NULL != second
                              ? second->id
                              : osc_rdma_digest_of(finding->missing, strlen(finding->missing)));
}

void osc_rdma_find(osc_rdma_checker_t *checker, osc_rdma_finding_t finding, const char *format, ...)
{
    const uint64_t key = key_of(&finding);
    const int parties = NULL != finding.parties[1].site ? 2 : 1;
    char *text = NULL;
    size_t length = 0;
    va_list arguments;
    if (!is_new(&made, key)) {
        return;
    }
    FILE *out = osc_rdma_essential(open_memstream(&text, &length));
    (void) fprintf(out, "osc-rdma: race: in window \"%s\", ",
                   osc_rdma_window_name(checker->window).text);
    for (int i = 0; i < parties; i++) {
        (void) fprintf(out, "%s%s on rank %d ", 0 != i ? "and " : "",
                       finding.parties[i].site->text.call, finding.parties[i].rank);
    }
    va_start(arguments, format);
    (void) vfprintf(out, format, arguments);
    va_end(arguments);
    for (int i = 0; i < parties; i++) {
        const osc_rdma_site_text_t *site = &finding.parties[i].site->text;
        (void) fprintf(out, "\n  %s on rank %d: %s", site->call, finding.parties[i].rank,
                       site->callers);
    }
    (void) fprintf(out, "\n  missing: %s\n", finding.missing);
    submit(checker, key, osc_rdma_essential(0 == fclose(out) ? text : NULL));
}

osc_rdma_place_text_t osc_rdma_place_text(const osc_rdma_checker_t *checker, int rank, uint64_t low,
                                          uint64_t high)
{
    osc_rdma_place_text_t place;
    (void) snprintf(place.text, sizeof place.text,
                    checker->window->context.dynamic
                        ? "bytes %#" PRIx64 " to %#" PRIx64 " of rank %d"
                        : "bytes %" PRIu64 " to %" PRIu64 " of rank %d",
                    low, high - 1, rank);
    return place;
}
