/* What this process holds: memory, descriptors and mappings. Linux and glibc only. */
#ifndef RESOURCES_H
#define RESOURCES_H

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>

#include "support.h"

enum { MIB = 1 << 20 };

static inline void *find_symbol(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY), *symbol = dlsym(program, name);
    dlclose(program);
    return symbol;
}

static inline FILE *open_or_abort(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (NULL == file) {
        perror(path);
        abort();
    }
    return file;
}

/* A size from /proc/self/status, such as "VmRSS:". */
static inline long long status_bytes(const char *field)
{
    FILE *file = open_or_abort("/proc/self/status", "r");
    long long bytes = -1;
    for (char line[256]; NULL != fgets(line, sizeof line, file);) {
        if (0 == strncmp(line, field, strlen(field))) {
            bytes = 1024 * strtoll(line + strlen(field), NULL, 10);
        }
    }
    fclose(file);
    CHECK(bytes >= 0, true);
    return bytes;
}

/* AddressSanitizer keeps freed memory resident, so under it only the heap can be measured. */
static inline long long heap_bytes(void)
{
    size_t (*sanitized)(void)
        = (size_t(*)(void)) find_symbol("__sanitizer_get_current_allocated_bytes");
    const struct mallinfo2 heap = mallinfo2();
    return (long long) (NULL != sanitized ? sanitized() : heap.uordblks + heap.hblkhd);
}

/* The most that has been resident since peak_reset(); under the sanitizer, the heap as it is. */
static inline long long peak_bytes(void)
{
    return NULL != find_symbol("__asan_init") ? heap_bytes() : status_bytes("VmHWM:");
}

static inline long long peak_reset(void)
{
    FILE *file = open_or_abort("/proc/self/clear_refs", "w");
    fputs("5", file);
    fclose(file);
    return peak_bytes();
}

static inline int mapping_count(void)
{
    FILE *file = open_or_abort("/proc/self/maps", "r");
    int lines = 0;
    for (int c; EOF != (c = getc(file));) {
        lines += '\n' == c;
    }
    fclose(file);
    return lines;
}

static inline int entry_count(const char *path)
{
    DIR *directory = opendir(path);
    int entries = 0;
    if (NULL == directory) {
        perror(path);
        abort();
    }
    for (const struct dirent *entry; NULL != (entry = readdir(directory));) {
        entries += 0 != strcmp(entry->d_name, ".") && 0 != strcmp(entry->d_name, "..");
    }
    closedir(directory);
    return entries;
}

/* Collective. Runs `work` at a tenth of the size and at the whole. Time that grew with the square
 * would be a hundredfold, so the bound leaves room for caches and for a busy machine. */
static inline void check_linear(void (*work)(int size), int size, long long bytes_per_unit)
{
    double times[2];
    const long long before = peak_reset();
    for (int i = 0; i < 2; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = seconds();
        work(0 == i ? size / 10 : size);
        MPI_Barrier(MPI_COMM_WORLD);
        times[i] = seconds() - start;
    }
    const long long growth = peak_bytes() - before;
    printf("rank %d: %d in %.3f s, %d in %.3f s, %lld KiB\n", world_rank(), size / 10, times[0],
           size, times[1], growth / 1024);
    CHECK_AT_MOST(times[1], 40 * times[0] + 3);
    CHECK_AT_MOST(growth, 16LL * MIB + bytes_per_unit * size);
}

#endif
