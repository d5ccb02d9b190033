/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/element.h"

osc_rdma_element_t osc_rdma_elements[OSC_RDMA_ELEMENTS];

ompi_op_t *const osc_rdma_ompi_ops[OSC_RDMA_OPS] = {
    [OSC_RDMA_OP_MAX] = MPI_MAX,       [OSC_RDMA_OP_MIN] = MPI_MIN,
    [OSC_RDMA_OP_SUM] = MPI_SUM,       [OSC_RDMA_OP_PROD] = MPI_PROD,
    [OSC_RDMA_OP_LAND] = MPI_LAND,     [OSC_RDMA_OP_BAND] = MPI_BAND,
    [OSC_RDMA_OP_LOR] = MPI_LOR,       [OSC_RDMA_OP_BOR] = MPI_BOR,
    [OSC_RDMA_OP_LXOR] = MPI_LXOR,     [OSC_RDMA_OP_BXOR] = MPI_BXOR,
    [OSC_RDMA_OP_MAXLOC] = MPI_MAXLOC, [OSC_RDMA_OP_MINLOC] = MPI_MINLOC,
};

static int kernel_of(const ompi_datatype_t *type)
{
    return type->id >= 0 && type->id < OMPI_DATATYPE_MAX_PREDEFINED ? ompi_op_ddt_map[type->id]
                                                                    : -1;
}

static osc_rdma_number_t classify(const ompi_datatype_t *type, int kernel)
{
    if (0 != osc_rdma_ompi_true_sign(type)) {
        return osc_rdma_ompi_true_sign(type) < 0 ? OSC_RDMA_SIGNED : OSC_RDMA_UNSIGNED;
    }
    if (kernel >= OMPI_OP_BASE_TYPE_INT8_T && kernel <= OMPI_OP_BASE_TYPE_UINT64_T) {
        return 0 == (kernel - OMPI_OP_BASE_TYPE_INT8_T) % 2 ? OSC_RDMA_SIGNED : OSC_RDMA_UNSIGNED;
    }
    if (kernel >= OMPI_OP_BASE_TYPE_INTEGER && kernel <= OMPI_OP_BASE_TYPE_INTEGER8) {
        return OSC_RDMA_SIGNED;
    }
    if (kernel >= OMPI_OP_BASE_TYPE_FLOAT && kernel <= OMPI_OP_BASE_TYPE_DOUBLE_PRECISION
        && (sizeof(float) == type->super.size || sizeof(double) == type->super.size)) {
        return OSC_RDMA_FLOAT;
    }
    if (kernel >= OMPI_OP_BASE_TYPE_2REAL && kernel <= OMPI_OP_BASE_TYPE_LONG_DOUBLE_INT) {
        return OSC_RDMA_PAIR;
    }
    return OSC_RDMA_OTHER;
}

/* The kernels of the fixed-width types are the vectorised ones. */
static int best_kernel(osc_rdma_number_t number, size_t size, int kernel)
{
    switch (number) {
    case OSC_RDMA_SIGNED:
        return OMPI_OP_BASE_TYPE_INT8_T + 2 * __builtin_ctzl(size);
    case OSC_RDMA_UNSIGNED:
        return OMPI_OP_BASE_TYPE_UINT8_T + 2 * __builtin_ctzl(size);
    case OSC_RDMA_FLOAT:
        return sizeof(float) == size ? OMPI_OP_BASE_TYPE_FLOAT : OMPI_OP_BASE_TYPE_DOUBLE;
    default:
        return kernel;
    }
}

static bool can_compare(osc_rdma_number_t number, int kernel)
{
    return OSC_RDMA_SIGNED == number || OSC_RDMA_UNSIGNED == number
           || OMPI_OP_BASE_TYPE_INTEGER16 == kernel || OMPI_OP_BASE_TYPE_LOGICAL == kernel
           || OMPI_OP_BASE_TYPE_BOOL == kernel || OMPI_OP_BASE_TYPE_BYTE == kernel;
}

static osc_rdma_element_t describe(ompi_datatype_t *type)
{
    const int kernel = kernel_of(type);
    const osc_rdma_number_t number = classify(type, kernel);
    unsigned operations = 1U << OSC_RDMA_OP_REPLACE | 1U << OSC_RDMA_OP_NO_OP;
    if (can_compare(number, kernel)) {
        operations |= 1U << OSC_RDMA_OP_COMPARE_SWAP;
    }
    for (unsigned op = 0; op < OSC_RDMA_OPS && kernel >= 0; op++) {
        if (NULL != osc_rdma_ompi_ops[op]
            && NULL != osc_rdma_ompi_ops[op]->o_func.intrinsic.fns[kernel]) {
            operations |= 1U << op;
        }
    }
    /* A pair's index is an int, and comes last. */
    const size_t gap = (size_t) type->super.true_ub - type->super.size;
    assert(0 == gap || OSC_RDMA_PAIR == number);
    assert(type->super.ub - type->super.lb <= OSC_RDMA_LARGEST_ELEMENT);
    return (osc_rdma_element_t){.type = type,
                                .head = (uint8_t) (type->super.size - (0 != gap ? sizeof(int) : 0)),
                                .gap = (uint8_t) gap,
                                .size = (uint8_t) type->super.size,
                                .extent = (uint8_t) (type->super.ub - type->super.lb),
                                .alignment = (uint8_t) osc_rdma_max(type->super.align, 1),
                                .number = (uint8_t) number,
                                .kernel = (int8_t) best_kernel(number, type->super.size, kernel),
                                .operations = (uint16_t) operations};
}

void osc_rdma_elements_init(void)
{
    for (int index = 0; index < OSC_RDMA_ELEMENTS; index++) {
        ompi_datatype_t *type = opal_pointer_array_get_item(&ompi_datatype_f_to_c_table, index);
        /* A type from MPI_Type_create_f90_* counts as predefined, but has arguments, and a handle
         * that differs between processes. */
        if (NULL != type && ompi_datatype_is_predefined(type) && NULL == type->args
            && ompi_datatype_is_valid(type) && 0 != type->super.size) {
            osc_rdma_elements[index] = describe(type);
        }
    }
}

const osc_rdma_element_t *osc_rdma_element_search(ompi_datatype_t *type)
{
    const ompi_datatype_t *basic = ompi_datatype_get_single_predefined_type_from_args(type);
    if (NULL == basic) {
        return NULL;
    }
    const osc_rdma_element_t *element = osc_rdma_element_named(basic);
    for (int index = 0; NULL == element && index < OSC_RDMA_ELEMENTS; index++) {
        const ompi_datatype_t *alike = osc_rdma_elements[index].type;
        if (NULL != alike && alike->id == basic->id && alike->super.size == basic->super.size) {
            element = &osc_rdma_elements[index];
        }
    }
    return element;
}
