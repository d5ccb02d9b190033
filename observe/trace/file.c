/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/thread_lock.h"
#include "compat/runtime.h"
#include "compat/world.h"
#include "opal/util/os_dirpath.h"

enum { BUFFER = 64 << 10, LONGEST_EVENT = 1024 };

static const char head[] = "{\"traceEvents\":[";
static const char tail[] = "\n]}\n";
static const char tail_when_full[] = "\n],\"truncated\":true}\n";

static osc_rdma_thread_lock_t lock;
static int descriptor = -1;
static char *path, *buffer;
static size_t buffered, written; /* neither counts the tail */
static size_t limit;
static bool has_events;

static void complain(const char *about)
{
    osc_rdma_help("cannot-write", "osc_rdma_trace", about, opal_process_info.nodename,
                  strerror(errno));
}

static void stop(void)
{
    (void) close(descriptor);
    OSC_RDMA_POKE(&descriptor, -1);
}

static bool write_at(const char *text, size_t bytes, size_t offset)
{
    for (ssize_t done = 0; 0 != bytes;
         text += done, bytes -= (size_t) done, offset += (size_t) done) {
        if ((done = pwrite(descriptor, text, bytes, (off_t) offset)) <= 0) {
            return false;
        }
    }
    return true;
}

/* The next write goes over the tail. One that fails puts it back. */
static void write_out(const char *ending)
{
    memcpy(buffer + buffered, ending, strlen(ending) + 1);
    if (write_at(buffer, buffered + strlen(ending), written)) {
        written += buffered;
        buffered = 0;
        return;
    }
    complain(path);
    if (0 != written && write_at(tail, strlen(tail), written)) {
        (void) !ftruncate(descriptor, (off_t) (written + strlen(tail)));
    }
    stop();
}

/* The kernel would end the process at `ulimit -f`. */
static size_t size_limit(void)
{
    struct rlimit allowed = {RLIM_INFINITY, RLIM_INFINITY};
    (void) getrlimit(RLIMIT_FSIZE, &allowed);
    return osc_rdma_min(osc_rdma_settings.trace_size, allowed.rlim_cur);
}

bool osc_rdma_trace_file_open(void)
{
    const char *directory = osc_rdma_settings.trace;
    if (NULL != path) { /* a later session goes on where the last one ended */
        descriptor = 0 != limit ? open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
        return descriptor >= 0;
    }
    (void) osc_rdma_essential(asprintf(&path, "%s/osc-rdma%s.rank%d.json", directory,
                                       osc_rdma_world_file_suffix(), osc_rdma_world_rank())
                                      < 0
                                  ? NULL
                                  : path);
    /* Open MPI's function would change the mode of a directory that exists. */
    if (0 != mkdir(directory, ACCESSPERMS) && ENOENT == errno) {
        (void) opal_os_dirpath_create(directory, S_IRWXU);
    }
    descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
        if (0 == opal_process_info.my_local_rank) {
            complain(path);
        }
        return false;
    }
    limit = size_limit();
    buffer = osc_rdma_essential(malloc(BUFFER + LONGEST_EVENT + sizeof tail_when_full));
    buffered = (size_t) sprintf(buffer, "%s", head);
    return true;
}

bool osc_rdma_trace_file_is_open(void)
{
    return OSC_RDMA_PEEK(&descriptor) >= 0;
}

static void end_full_file(void)
{
    osc_rdma_help("trace-full", path, limit);
    write_out(tail_when_full);
    limit = 0;
    if (descriptor >= 0) {
        stop();
    }
}

void osc_rdma_trace_file_add(const char *members, ...)
{
    osc_rdma_thread_lock(&lock);
    if (descriptor >= 0) {
        char *event = buffer + buffered;
        va_list arguments;
        va_start(arguments, members);
        int length
            = sprintf(event, "%s\n{\"pid\":%d,", has_events ? "," : "", osc_rdma_world_rank());
        length += vsnprintf(event + length, (size_t) (LONGEST_EVENT - length), members, arguments);
        va_end(arguments);
        assert(length < LONGEST_EVENT);
        event[length++] = '}';
        if (written + buffered + (size_t) length + strlen(tail_when_full) > limit) {
            end_full_file();
        } else {
            has_events = true;
            buffered += (size_t) length;
        }
    }
    if (descriptor >= 0 && buffered >= BUFFER) {
        write_out(tail);
    }
    osc_rdma_thread_unlock(&lock);
}

void osc_rdma_trace_file_flush(void)
{
    osc_rdma_thread_lock(&lock);
    if (descriptor >= 0 && 0 != buffered) {
        write_out(tail);
    }
    osc_rdma_thread_unlock(&lock);
}

void osc_rdma_trace_file_close(void)
{
    osc_rdma_trace_file_flush();
    if (descriptor >= 0) {
        stop();
    }
}

/* The length of the UTF-8 character of several bytes that starts here, or 0: see RFC 3629. */
static size_t character_length(const unsigned char *text)
{
    const size_t length = text[0] < 0xc2 || text[0] > 0xf4 ? 0
                          : text[0] < 0xe0                 ? 2
                          : text[0] < 0xf0                 ? 3
                                                           : 4;
    const unsigned least = 0xe0 == text[0] ? 0xa0 : 0xf0 == text[0] ? 0x90 : 0x80;
    const unsigned most = 0xed == text[0] ? 0x9f : 0xf4 == text[0] ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++) {
        if (text[i] < (1 == i ? least : 0x80) || text[i] > (1 == i ? most : 0xbf)) {
            return 0;
        }
    }
    return length;
}

/* A byte that is no UTF-8 is taken for Latin-1. */
void osc_rdma_json_escape(osc_rdma_json_t *json, const char *name)
{
    const unsigned char *from = (const unsigned char *) name;
    char *to = json->text;
    while ('\0' != *from && to + sizeof "\\u0000" <= json->text + sizeof json->text) {
        const bool is_plain = *from >= ' ' && *from < 0x7f && '"' != *from && '\\' != *from;
        const size_t length = is_plain ? 1 : character_length(from);
        if (0 == length) {
            to += sprintf(to, "\\u%04x", *from++);
        } else {
            to = mempcpy(to, from, length);
            from += length;
        }
    }
    *to = '\0';
}
