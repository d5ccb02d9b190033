/* What this process holds: memory, descriptors and mappings. Linux and glibc only. */
#ifndef RESOURCES_H
#define RESOURCES_H

#include "support.h"

enum { MIB = 1 << 20 };

void *find_symbol(const char *name);

/* A size from /proc/self/status, such as "VmRSS:". */
long long status_bytes(const char *field);

/* AddressSanitizer keeps freed memory resident, so under it only the heap can be measured. */
long long heap_bytes(void);

/* The most that has been resident since peak_reset(); under the sanitizer, the heap as it is. */
long long peak_bytes(void);

long long peak_reset(void);

int mapping_count(void);

int entry_count(const char *path);

#endif
