#include "resources.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>

void *find_symbol(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY), *symbol = dlsym(program, name);
    dlclose(program);
    return symbol;
}

static FILE *open_or_abort(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (NULL == file) {
        perror(path);
        abort();
    }
    return file;
}

long long status_bytes(const char *field)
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

long long heap_bytes(void)
{
    size_t (*sanitized)(void)
        = (size_t(*)(void)) find_symbol("__sanitizer_get_current_allocated_bytes");
    const struct mallinfo2 heap = mallinfo2();
    return (long long) (NULL != sanitized ? sanitized() : heap.uordblks + heap.hblkhd);
}

long long peak_bytes(void)
{
    return NULL != find_symbol("__asan_init") ? heap_bytes() : status_bytes("VmHWM:");
}

long long peak_reset(void)
{
    FILE *file = open_or_abort("/proc/self/clear_refs", "w");
    fputs("5", file);
    fclose(file);
    return peak_bytes();
}

int mapping_count(void)
{
    FILE *file = open_or_abort("/proc/self/maps", "r");
    int lines = 0;
    for (int c; EOF != (c = getc(file));) {
        lines += '\n' == c;
    }
    fclose(file);
    return lines;
}

int entry_count(const char *path)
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
