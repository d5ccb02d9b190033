/* SPDX-License-Identifier: BSD-3-Clause */
/* AddressSanitizer and Valgrind's memcheck, under which a program may run. */
#ifndef OSC_RDMA_COMPAT_MEMORY_CHECKER_H
#define OSC_RDMA_COMPAT_MEMORY_CHECKER_H

#include "compat/base.h"

/* Null unless the program runs under AddressSanitizer. */
void __asan_poison_memory_region(const volatile void *address, size_t bytes)
    __attribute__((weak, visibility("default")));
void __asan_unpoison_memory_region(const volatile void *address, size_t bytes)
    __attribute__((weak, visibility("default")));

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_NOACCESS(address, bytes) 0
#define VALGRIND_MAKE_MEM_DEFINED(address, bytes) 0
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, bytes) ((void) (address), (bytes))
#endif

/* Tells memcheck of bytes that another process or a NIC writes. */
#define OSC_RDMA_WRITTEN_ELSEWHERE(address, bytes) \
    ((void) VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, bytes))

OSC_RDMA_INLINE bool osc_rdma_memory_is_checked(void)
{
    return NULL != __asan_poison_memory_region || RUNNING_ON_VALGRIND;
}

#endif
