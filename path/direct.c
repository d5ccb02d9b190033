/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that is mapped in this process. */
#include "path/memory.h"

static int direct_write(OSC_RDMA_UNUSED osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    osc_rdma_copy(move->remote, move->local, move->bytes);
    return OMPI_SUCCESS;
}

static int direct_read(OSC_RDMA_UNUSED osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    osc_rdma_copy(move->local, move->remote, move->bytes);
    return OMPI_SUCCESS;
}

static bool direct_has_size(OSC_RDMA_UNUSED const osc_rdma_peer_t *peer, size_t size)
{
    return 4 == size || 8 == size;
}

static bool direct_is_native(OSC_RDMA_UNUSED const osc_rdma_peer_t *peer,
                             osc_rdma_reduction_t reduction)
{
    const uint8_t number = reduction.element->number;
    return OSC_RDMA_OP_COMPARE_SWAP == reduction.op || OSC_RDMA_OP_REPLACE == reduction.op
           || OSC_RDMA_OP_NO_OP == reduction.op
           || (OSC_RDMA_OP_SUM == reduction.op
               && (OSC_RDMA_SIGNED == number || OSC_RDMA_UNSIGNED == number));
}

#define APPLY_AS(type, atomic)                                                           \
    do {                                                                                 \
        typedef type word_t;                                                             \
        word_t *word = (word_t *) (atomic)->address;                                     \
        word_t operands[2] = {0, 0};                                                     \
        word_t *old = &operands[1];                                                      \
        if (OSC_RDMA_OP_NO_OP == (atomic)->op) {                                         \
            *old = __atomic_load_n(word, __ATOMIC_SEQ_CST);                              \
        } else if (OSC_RDMA_OP_COMPARE_SWAP == (atomic)->op) {                           \
            memcpy(operands, (atomic)->operand, sizeof operands);                        \
            __atomic_compare_exchange_n(word, old, operands[0], false, __ATOMIC_SEQ_CST, \
                                        __ATOMIC_SEQ_CST);                               \
        } else {                                                                         \
            memcpy(operands, (atomic)->operand, sizeof(word_t));                         \
            *old = OSC_RDMA_OP_SUM == (atomic)->op                                       \
                       ? __atomic_fetch_add(word, operands[0], __ATOMIC_SEQ_CST)         \
                       : __atomic_exchange_n(word, operands[0], __ATOMIC_SEQ_CST);       \
        }                                                                                \
        if (NULL != (atomic)->result) {                                                  \
            memcpy((atomic)->result, old, sizeof(word_t));                               \
        }                                                                                \
    } while (0)

static int direct_atomic(OSC_RDMA_UNUSED osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic)
{
    if (8 == atomic->size) {
        APPLY_AS(uint64_t, atomic);
    } else {
        APPLY_AS(uint32_t, atomic);
    }
    return OMPI_SUCCESS;
}

const osc_rdma_memory_t osc_rdma_direct_memory = {
    .write = direct_write,
    .read = direct_read,
    .has_size = direct_has_size,
    .is_native = direct_is_native,
    .atomic = direct_atomic,
};
