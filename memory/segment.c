/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "common/settings.h"
#include "memory/descriptors.h"
#include "opal/util/sys_limits.h"

size_t osc_rdma_page_bytes(void)
{
    return (size_t) opal_getpagesize();
}

static bool is_in_directory(bool named)
{
    return named || osc_rdma_settings.backing_directory_is_chosen;
}

const char *osc_rdma_segment_home(bool named)
{
    return is_in_directory(named) ? osc_rdma_settings.backing_directory : "the kernel";
}

/* From malloc, or NULL. */
static char *path_of(bool named, const osc_rdma_locator_t *locator)
{
    char *path = NULL;
    const int length
        = named ? asprintf(&path, "%s/osc_rdma.%u.%d.%d", osc_rdma_settings.backing_directory,
                           (unsigned) getuid(), locator->pid, locator->number)
                : asprintf(&path, "/proc/%d/fd/%d", locator->pid, locator->number);
    return length >= 0 ? path : NULL;
}

static int create_named(osc_rdma_segment_t *segment, osc_rdma_locator_t *locator)
{
    for (locator->number = 1;; locator->number++) {
        char *path = path_of(true, locator);
        const int descriptor
            = NULL != path ? open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)
                           : -1;
        if (descriptor >= 0) {
            segment->name = path;
            return descriptor;
        }
        free(path);
        if (EEXIST != errno) {
            return -1;
        }
    }
}

static void drop_name(osc_rdma_segment_t *segment)
{
    if (NULL != segment->name) {
        (void) unlink(segment->name);
        free(segment->name);
        segment->name = NULL;
    }
}

static int create_nameless(osc_rdma_segment_t *segment, osc_rdma_locator_t *locator)
{
    if (!is_in_directory(false)) {
        const int descriptor = memfd_create("osc_rdma", MFD_CLOEXEC);
        if (descriptor >= 0) {
            (void) fchmod(descriptor, S_IRUSR | S_IWUSR);
        }
        return descriptor;
    }
    int descriptor = open(osc_rdma_settings.backing_directory, O_TMPFILE | O_RDWR | O_CLOEXEC,
                          S_IRUSR | S_IWUSR);
    if (descriptor < 0 && (EOPNOTSUPP == errno || EISDIR == errno)) {
        descriptor = create_named(segment, locator);
        drop_name(segment);
    }
    return descriptor;
}

static int keep(osc_rdma_segment_t *segment, bool named, int descriptor)
{
    descriptor = osc_rdma_above_standard_descriptors(descriptor);
    const int error = descriptor < 0 ? errno : 0;
    segment->descriptor = descriptor;
    segment->is_open = descriptor >= 0;
    segment->needs_reserving = is_in_directory(named);
    return error;
}

int osc_rdma_segment_create(osc_rdma_segment_t *segment, bool named, osc_rdma_locator_t *locator)
{
    struct stat file;
    locator->pid = getpid();
    const int error = keep(
        segment, named, named ? create_named(segment, locator) : create_nameless(segment, locator));
    if (0 != error) {
        return error;
    }
    if (0 != fstat(segment->descriptor, &file)) {
        return errno;
    }
    locator->number = named ? locator->number : segment->descriptor;
    locator->device = file.st_dev;
    locator->inode = file.st_ino;
    return 0;
}

int osc_rdma_segment_open(osc_rdma_segment_t *segment, bool named,
                          const osc_rdma_locator_t *locator)
{
    struct stat file;
    char *path = path_of(named, locator);
    int error = ENOENT;
    /* In another PID namespace the path may name some other file, which we must not open. */
    if (NULL == path || 0 != stat(path, &file)) {
        error = errno;
    } else if (file.st_dev == locator->device && file.st_ino == locator->inode) {
        error = keep(segment, named, open(path, O_RDWR | O_CLOEXEC));
    }
    free(path);
    return error;
}

int osc_rdma_segment_check_size(const osc_rdma_segment_t *segment, size_t bytes)
{
    struct sysinfo machine;
    if (0 != sysinfo(&machine)) {
        return errno;
    }
    return segment->needs_reserving
                   || bytes / machine.mem_unit <= machine.totalram + machine.totalswap
               ? 0
               : ENOMEM;
}

int osc_rdma_segment_resize(const osc_rdma_segment_t *segment, size_t bytes)
{
    /* The kernel enforces the limit by a signal. */
    struct rlimit limit;
    if (0 == getrlimit(RLIMIT_FSIZE, &limit) && bytes > limit.rlim_cur) {
        return EFBIG;
    }
    return 0 != ftruncate(segment->descriptor, (off_t) bytes) ? errno : 0;
}

int osc_rdma_segment_reserve(const osc_rdma_segment_t *segment, size_t offset, size_t bytes)
{
    int error = 0;
    if (0 != bytes && segment->needs_reserving) {
        do {
            error = posix_fallocate(segment->descriptor, (off_t) offset, (off_t) bytes);
        } while (EINTR == error);
    }
    return error;
}

/* Sets aside address space that is aligned to more than a page. */
static int place(osc_rdma_segment_t *segment, size_t bytes, size_t alignment)
{
    const size_t slack = alignment - osc_rdma_page_bytes();
    char *space = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (MAP_FAILED == space) {
        return errno;
    }
    const size_t before = OPAL_ALIGN_PAD_AMOUNT(space, alignment);
    if (0 != before) {
        (void) munmap(space, before);
    }
    if (before != slack) {
        (void) munmap(space + before + bytes, slack - before);
    }
    segment->base = space + before;
    segment->bytes = bytes;
    return 0;
}

int osc_rdma_segment_map(osc_rdma_segment_t *segment, osc_rdma_extent_t part, size_t alignment)
{
    const size_t page = osc_rdma_page_bytes();
    const size_t bytes = OPAL_ALIGN(part.size, page, size_t);
    assert(NULL == segment->base && 0 == part.base % page);
    const int error = alignment > page ? place(segment, bytes, alignment) : 0;
    if (0 != error) {
        return error;
    }
    char *base = mmap(segment->base, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | (NULL != segment->base ? MAP_FIXED : 0), segment->descriptor,
                      (off_t) part.base);
    if (MAP_FAILED == base) {
        return errno;
    }
    segment->base = base;
    segment->bytes = bytes;
    return 0;
}

int osc_rdma_segment_make(osc_rdma_segment_t *segment, size_t bytes, osc_rdma_locator_t *locator)
{
    int error = osc_rdma_segment_create(segment, false, locator);
    error = 0 != error ? error : osc_rdma_segment_resize(segment, bytes);
    error = 0 != error ? error : osc_rdma_segment_reserve(segment, 0, bytes);
    error = 0 != error ? error : osc_rdma_segment_map(segment, (osc_rdma_extent_t){0, bytes}, 0);
    if (0 != error) {
        osc_rdma_segment_destroy(segment);
    }
    return error;
}

int osc_rdma_segment_join(osc_rdma_segment_t *segment, const osc_rdma_locator_t *locator,
                          osc_rdma_extent_t part)
{
    int error = osc_rdma_segment_open(segment, false, locator);
    error = 0 != error ? error : osc_rdma_segment_map(segment, part, 0);
    osc_rdma_segment_close(segment);
    return error;
}

void osc_rdma_segment_close(osc_rdma_segment_t *segment)
{
    drop_name(segment);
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
