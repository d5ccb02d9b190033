/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef OSC_RDMA_COMMON_MIX_H
#define OSC_RDMA_COMMON_MIX_H

#include "compat/base.h"

/* A hash of one word: the last step of SplitMix64. No two words have the same. */
OSC_RDMA_INLINE uint64_t osc_rdma_mix(uint64_t word)
{
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

#endif
