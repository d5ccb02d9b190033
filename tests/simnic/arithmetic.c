/* What each network atomic computes. A 32-bit value lies in the low half of its 64-bit word. */
#include "sim.h"

#include <string.h>

static double as_real(uint64_t bits, size_t size)
{
    const uint32_t low = (uint32_t) bits;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return sizeof narrow == size ? narrow : wide;
}

static uint64_t as_bits(double wide, size_t size)
{
    const float narrow = (float) wide;
    uint32_t low;
    uint64_t bits;
    memcpy(&low, &narrow, sizeof low);
    memcpy(&bits, &wide, sizeof bits);
    return sizeof narrow == size ? low : bits;
}

/* Integers compare as signed: the BTL interface has no way to say otherwise. */
static bool is_less(const sim_operation_t *operation, uint64_t a, uint64_t b)
{
    if (operation->is_float) {
        return as_real(a, operation->size) < as_real(b, operation->size);
    }
    return sizeof(int32_t) == operation->size ? (int32_t) a < (int32_t) b
                                              : (int64_t) a < (int64_t) b;
}

uint64_t sim_atomic_result(const sim_operation_t *operation, uint64_t old)
{
    const size_t size = operation->size;
    const uint64_t mask = sizeof(uint32_t) == size ? UINT32_MAX : UINT64_MAX;
    const uint64_t operand = operation->operand & mask;
    if (SIM_COMPARE_SWAP == operation->kind) {
        return old == (operation->compare & mask) ? operand : old;
    }
    const bool bitwise = sim_config.traits.ugni_commands; /* it has no logical commands */
    switch (operation->op) {
    case MCA_BTL_ATOMIC_ADD:
        return operation->is_float ? as_bits(as_real(old, size) + as_real(operand, size), size)
                                   : (old + operand) & mask;
    case MCA_BTL_ATOMIC_AND:
        return old & operand;
    case MCA_BTL_ATOMIC_OR:
        return old | operand;
    case MCA_BTL_ATOMIC_XOR:
        return old ^ operand;
    case MCA_BTL_ATOMIC_LAND:
        return bitwise ? old & operand : old && operand;
    case MCA_BTL_ATOMIC_LOR:
        return bitwise ? old | operand : old || operand;
    case MCA_BTL_ATOMIC_LXOR:
        return bitwise ? old ^ operand : !old != !operand;
    case MCA_BTL_ATOMIC_SWAP:
        return operand;
    case MCA_BTL_ATOMIC_MIN:
        return is_less(operation, operand, old) ? operand : old;
    case MCA_BTL_ATOMIC_MAX:
        return is_less(operation, old, operand) ? operand : old;
    default:
        sim_violation("unknown atomic operation %#x", (unsigned) operation->op);
    }
}
