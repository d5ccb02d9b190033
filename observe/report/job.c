/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_report_file: each rank sums its windows by name, and one rank writes all the sums. */
#include "compat/collectives.h"
#include "compat/runtime.h"
#include "compat/world.h"
#include "observe/observe.h"
#include "observe/process.h"
#include "observe/report/report.h"
#include "observe/report/table.h"
#include "observe/windows.h"

#include <errno.h>
#include <inttypes.h>

/* Of windows that were freed, and as many of those that were not. */
enum { MOST_NAMES = 32, WORDS = sizeof(osc_rdma_totals_t) / sizeof(int64_t) };

/* The windows of one name, or with an empty name all the others. */
typedef struct {
    osc_rdma_name_t name;
    bool never_freed;
    int64_t windows; /* each is counted by its rank 0 */
    osc_rdma_totals_t totals;
    osc_rdma_routes_t routes;
    osc_rdma_remarks_t remarks;
    osc_rdma_counters_t most, most_on; /* the largest share of each sum, and its rank */
} section_t;

typedef struct {
    size_t count;
    section_t sections[2 * (MOST_NAMES + 1)];
} report_t;

static osc_rdma_thread_lock_t lock;
static report_t *own;
static bool is_written;

static bool is_wanted(void)
{
    return osc_rdma_is_set(osc_rdma_settings.report_file) && !is_written;
}

static report_t *report_new(void)
{
    return osc_rdma_essential(calloc(1, sizeof(report_t)));
}

static section_t *find(report_t *report, const char *name, bool never_freed, size_t *names)
{
    for (section_t *section = report->sections; section < report->sections + report->count;
         section++) {
        if (never_freed == section->never_freed && 0 == strcmp(name, section->name.text)) {
            return section;
        }
        *names += never_freed == section->never_freed && '\0' != section->name.text[0];
    }
    return NULL;
}

static section_t *section_for(report_t *report, osc_rdma_name_t name, bool never_freed)
{
    size_t names = 0;
    section_t *section = find(report, name.text, never_freed, &names);
    if (NULL == section && names >= MOST_NAMES) {
        name.text[0] = '\0';
        section = find(report, name.text, never_freed, &names);
    }
    if (NULL == section) {
        section = &report->sections[report->count++];
        section->name = name;
        section->never_freed = never_freed;
    }
    return section;
}

static void add_section(section_t *sum, const section_t *part)
{
    sum->windows += part->windows;
    for (size_t i = 0; i < WORDS; i++) {
        ((int64_t *) &sum->totals)[i] += ((const int64_t *) &part->totals)[i];
    }
    for (size_t distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        if ('\0' == sum->routes.lines[distance][0]) {
            memcpy(sum->routes.lines[distance], part->routes.lines[distance],
                   sizeof sum->routes.lines[0]);
        }
    }
    if ('\0' == sum->remarks.text[0]) {
        sum->remarks = part->remarks;
    }
}

void osc_rdma_report_add(osc_rdma_window_t *window, bool never_freed)
{
    static const char default_name[] = "rdma window ";
    static section_t part;
    if (!is_wanted() || window->observers.in_job_report) {
        return;
    }
    window->observers.in_job_report = true;
    osc_rdma_thread_lock(&lock);
    part.name = osc_rdma_window_name(window);
    if (!never_freed && 0 == strncmp(part.name.text, default_name, strlen(default_name))) {
        part.name.text[0] = '\0';
    }
    part.windows = 0 == window->context.rank;
    part.totals = osc_rdma_totals_of(window);
    osc_rdma_routes_of(window, &part.routes);
    osc_rdma_remarks_of(window, &part.remarks);
    own = NULL != own ? own : report_new();
    add_section(section_for(own, part.name, never_freed), &part);
    osc_rdma_thread_unlock(&lock);
}

static void note_largest(section_t *sum, const osc_rdma_counters_t *share, int rank)
{
    for (size_t i = 0; i < sizeof *share / sizeof(int64_t); i++) {
        if (((const int64_t *) share)[i] > ((int64_t *) &sum->most)[i]) {
            ((int64_t *) &sum->most)[i] = ((const int64_t *) share)[i];
            ((int64_t *) &sum->most_on)[i] = rank;
        }
    }
}

/* `all` is the sum of the sections. */
static void merge(report_t *job, section_t *all, const report_t *part, int rank)
{
    section_t *whole_rank = osc_rdma_essential(calloc(1, sizeof *whole_rank));
    for (const section_t *section = part->sections; section < part->sections + part->count;
         section++) {
        section_t *sum = section_for(job, section->name, section->never_freed);
        add_section(sum, section);
        note_largest(sum, &section->totals.calls, rank);
        add_section(whole_rank, section);
    }
    add_section(all, whole_rank);
    note_largest(all, &whole_rank->totals.calls, rank);
    free(whole_rank);
}

static void print_sums(FILE *out, const section_t *section)
{
    static const char *const timers[OSC_RDMA_TIMERS]
        = {"locks", "flushes, unlocks", "fences, PSCW"};
    const osc_rdma_counters_t *calls = &section->totals.calls;
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        if (0 != calls->operations[kind]) {
            (void) fprintf(out,
                           "  %-17s %" PRId64 " calls, %" PRId64 " bytes; most on rank %" PRId64
                           ": %" PRId64 " calls\n",
                           osc_rdma_kind_names[kind], calls->operations[kind], calls->bytes[kind],
                           section->most_on.operations[kind], section->most.operations[kind]);
        }
    }
    osc_rdma_print_atomics(out, &section->totals);
    for (unsigned timer = 0; timer < OSC_RDMA_TIMERS; timer++) {
        if (0 != calls->nanoseconds[timer]) {
            (void) fprintf(out, "  %-17s %.6f s; slowest rank %" PRId64 ": %.6f s\n", timers[timer],
                           osc_rdma_seconds_in(calls, timer), section->most_on.nanoseconds[timer],
                           osc_rdma_seconds_in(&section->most, timer));
        }
    }
}

static const char *plural(int64_t count)
{
    return 1 == count ? "" : "s";
}

static void print_report(FILE *out, const report_t *job, const section_t *all, int ranks)
{
    (void) fprintf(out,
                   "osc/rdma report for the job: %" PRId64 " window%s, summed over %d rank%s\n",
                   all->windows, plural(all->windows), ranks, plural(ranks));
    print_sums(out, all);
    for (const section_t *section = job->sections; section < job->sections + job->count;
         section++) {
        if ('\0' != section->name.text[0]) {
            (void) fprintf(out, "\n\"%s\"", section->name.text);
        } else {
            (void) fputs("\nunnamed and others", out);
        }
        (void) fprintf(out, ": %" PRId64 " window%s%s\n", section->windows,
                       plural(section->windows), section->never_freed ? ", never freed" : "");
        osc_rdma_print_routes(out, &section->routes, &section->remarks);
        print_sums(out, section);
        osc_rdma_print_hints(out, &section->totals);
    }
}

/* A report that cannot be written goes to standard error, so that the run is not lost. */
static void write_report(const report_t *job, const section_t *all, int ranks)
{
    char *path = NULL;
    (void) osc_rdma_essential(
        asprintf(&path, "%s%s", osc_rdma_settings.report_file, osc_rdma_world_file_suffix()) < 0
            ? NULL
            : path);
    FILE *out = fopen(path, "we");
    if (NULL != out) {
        print_report(out, job, all, ranks);
    }
    if (NULL == out || 0 != (ferror(out) | fclose(out))) {
        osc_rdma_help("cannot-write", "osc_rdma_report_file", path, opal_process_info.nodename,
                      strerror(errno));
        print_report(stderr, job, all, ranks);
    }
    free(path);
}

static size_t bytes_of(const report_t *report)
{
    return offsetof(report_t, sections) + report->count * sizeof(section_t);
}

static void collect_and_write(int world_size)
{
    report_t *job = report_new();
    section_t *all = osc_rdma_essential(calloc(1, sizeof *all));
    int ranks = 1;
    merge(job, all, own, osc_rdma_world_rank());
    for (int rank = osc_rdma_world_rank() + 1; rank < world_size; rank++) {
        if (osc_rdma_process_of(rank).reports) {
            osc_rdma_receive_from(rank, own, sizeof *own, MPI_COMM_WORLD);
            merge(job, all, own, rank);
            ranks++;
        }
    }
    write_report(job, all, ranks);
    free(all);
    free(job);
}

static void add_open_window(osc_rdma_window_t *window, OSC_RDMA_UNUSED void *nothing)
{
    osc_rdma_report_add(window, true);
}

/* The first rank that has the setting writes. Without a world, it has only its own counts. */
void osc_rdma_report_job(void)
{
    if (!is_wanted() || (NULL == own && !osc_rdma_world_exists())) {
        return;
    }
    osc_rdma_windows_visit(add_open_window, NULL);
    own = NULL != own ? own : report_new();
    int writer = 0;
    while (writer < osc_rdma_world_rank() && !osc_rdma_process_of(writer).reports) {
        writer++;
    }
    if (writer == osc_rdma_world_rank()) {
        collect_and_write(osc_rdma_world_exists() ? ompi_comm_size(MPI_COMM_WORLD) : 0);
    } else if (osc_rdma_world_exists()) {
        osc_rdma_send_to(writer, own, bytes_of(own), MPI_COMM_WORLD);
    }
    is_written = true;
    free(own);
    own = NULL;
}
