/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/sys_limits.h"
#include "path/settings.h"

size_t osc_rdma_page_bytes(void)
{
    return (size_t) opal_getpagesize();
}

static void write_name(char *path, const osc_rdma_locator_t *locator)
{
    (void) snprintf(path, PATH_MAX, "%s/osc_rdma.%u.%d.%d", osc_rdma_settings.backing_directory,
                    (unsigned) getuid(), locator->pid, locator->number);
}

static int create_named(char *path, osc_rdma_locator_t *locator)
{
    int descriptor;
    locator->number = 0;
    do {
        locator->number++;
        write_name(path, locator);
        descriptor = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    } while (descriptor < 0 && EEXIST == errno);
    return descriptor;
}

static int create_nameless(char *path, osc_rdma_locator_t *locator)
{
    int descriptor = open(osc_rdma_settings.backing_directory, O_TMPFILE | O_RDWR | O_CLOEXEC,
                          S_IRUSR | S_IWUSR);
    if (descriptor < 0 && (EOPNOTSUPP == errno || EISDIR == errno)) {
        descriptor = create_named(path, locator);
        if (descriptor >= 0) {
            (void) unlink(path);
        }
    }
    locator->number = descriptor;
    return descriptor;
}

int osc_rdma_segment_create(osc_rdma_segment_t *segment, bool named, osc_rdma_locator_t *locator)
{
    char path[PATH_MAX];
    struct stat file;
    locator->pid = getpid();
    segment->descriptor = named ? create_named(path, locator) : create_nameless(path, locator);
    if (segment->descriptor < 0) {
        return errno;
    }
    segment->is_open = true;
    if (named && NULL == (segment->name = strdup(path))) {
        (void) unlink(path);
        return ENOMEM;
    }
    if (0 != fstat(segment->descriptor, &file)) {
        return errno;
    }
    locator->device = file.st_dev;
    locator->inode = file.st_ino;
    return 0;
}

int osc_rdma_segment_open(osc_rdma_segment_t *segment, bool named,
                          const osc_rdma_locator_t *locator)
{
    char path[PATH_MAX];
    struct stat file;
    if (named) {
        write_name(path, locator);
    } else {
        (void) snprintf(path, sizeof path, "/proc/%d/fd/%d", locator->pid, locator->number);
    }
    /* In another PID namespace the path may name some other file, which we must not open. */
    if (0 != stat(path, &file)) {
        return errno;
    }
    if (file.st_dev != locator->device || file.st_ino != locator->inode) {
        return ENOENT;
    }
    segment->descriptor = open(path, O_RDWR | O_CLOEXEC);
    segment->is_open = segment->descriptor >= 0;
    return segment->is_open ? 0 : errno;
}

int osc_rdma_segment_map(osc_rdma_segment_t *segment, size_t bytes, size_t alignment)
{
    const size_t page = osc_rdma_page_bytes();
    const size_t slack = alignment > page ? alignment - page : 0;
    char *wanted = NULL;
    bytes = osc_rdma_round_up(bytes, page);
    if (0 != slack) {
        char *space = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (MAP_FAILED == space) {
            return errno;
        }
        wanted = (char *) osc_rdma_round_up((uintptr_t) space, alignment);
        const size_t before = (size_t) (wanted - space);
        if (0 != before) {
            (void) munmap(space, before);
        }
        if (before != slack) {
            (void) munmap(wanted + bytes, slack - before);
        }
        segment->base = wanted;
        segment->bytes = bytes;
    }
    char *base = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | (0 != slack ? MAP_FIXED : 0), segment->descriptor, 0);
    if (MAP_FAILED == base) {
        return errno;
    }
    segment->base = base;
    segment->bytes = bytes;
    return 0;
}

int osc_rdma_segment_reserve(const osc_rdma_segment_t *segment, size_t offset, size_t bytes)
{
    int error = 0;
    if (0 != bytes) {
        do {
            error = posix_fallocate(segment->descriptor, (off_t) offset, (off_t) bytes);
        } while (EINTR == error);
    }
    return error;
}

void osc_rdma_segment_close(osc_rdma_segment_t *segment)
{
    if (NULL != segment->name) {
        (void) unlink(segment->name);
        free(segment->name);
        segment->name = NULL;
    }
    if (segment->is_open) {
        (void) close(segment->descriptor);
        segment->is_open = false;
    }
}

void osc_rdma_segment_destroy(osc_rdma_segment_t *segment)
{
    osc_rdma_segment_close(segment);
    if (NULL != segment->base) {
        (void) munmap(segment->base, segment->bytes);
        segment->base = NULL;
    }
}
