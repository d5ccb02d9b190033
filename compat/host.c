/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/host.h"

#include <stdio.h>

#include "compat/runtime.h"
#include "ompi/mca/bml/base/base.h"
#include "ompi/request/request.h"
#include "ompi/runtime/mpiruntime.h"
#include "ompi/runtime/params.h"
#include "ompi/win/win.h"
#include "opal/class/opal_bitmap.h"
#include "opal/class/opal_free_list.h"
#include "opal/class/opal_hash_table.h"
#include "opal/datatype/opal_convertor.h"
#include "opal/mca/base/mca_base_pvar.h"
#include "opal/mca/btl/base/base.h"
#include "opal/mca/mpool/base/base.h"
#include "opal/runtime/opal_params.h"

enum { TEXT = 160 };

/* Each test writes the difference that it has found, and returns whether it found one. */
#define FOUND(difference, ...) (snprintf((difference), TEXT, __VA_ARGS__) > 0)

static bool release_differs(char *difference)
{
    return 0 != strcmp(ompi_version_string, OMPI_IDENT_STRING)
           && FOUND(difference, "this Open MPI is \"%s\", not \"%s\"", ompi_version_string,
                    OMPI_IDENT_STRING);
}

/* Choices that matter to us even where they change the size of no class. */
static bool feature_differs(char *difference)
{
    const struct {
        const char *name;
        bool theirs, ours;
    } features[] = {{"CUDA", opal_built_with_cuda_support, OPAL_CUDA_SUPPORT},
                    {"sparse groups", ompi_have_sparse_group_storage, OMPI_GROUP_SPARSE}};
    for (size_t i = 0; i < OSC_RDMA_LENGTH(features); i++) {
        if (features[i].theirs != features[i].ours) {
            return FOUND(difference, "this Open MPI was built %s %s, unlike that one",
                         features[i].theirs ? "with" : "without", features[i].name);
        }
    }
    return false;
}

#define CLASS(type)                   \
    {                                 \
        OBJ_CLASS(type), sizeof(type) \
    }

static bool class_differs(char *difference)
{
    static const struct {
        const opal_class_t *theirs;
        size_t size;
    } classes[]
        = { CLASS(opal_object_t),
            CLASS(opal_list_item_t),
            CLASS(opal_list_t),
            CLASS(opal_mutex_t),
            CLASS(opal_bitmap_t),
            CLASS(opal_pointer_array_t),
            CLASS(opal_hash_table_t),
            CLASS(opal_lifo_t),
            CLASS(opal_free_list_item_t),
            CLASS(opal_free_list_t),
            CLASS(opal_info_t),
            CLASS(opal_infosubscriber_t),
            CLASS(opal_proc_t),
            CLASS(opal_datatype_t),
            CLASS(opal_convertor_t),
#if OMPI_MAJOR_VERSION >= 5
            CLASS(opal_cstring_t),
#else
            CLASS(opal_value_t),
#endif
            CLASS(mca_base_component_list_item_t),
            CLASS(mca_base_var_enum_t),
            CLASS(mca_base_pvar_t),
            CLASS(mca_btl_base_descriptor_t),
            CLASS(mca_btl_base_selected_module_t),
            CLASS(mca_bml_base_endpoint_t),
            CLASS(ompi_group_t),
            CLASS(ompi_communicator_t),
            CLASS(ompi_datatype_t),
            CLASS(ompi_op_t),
            CLASS(ompi_request_t),
            CLASS(ompi_win_t),
          };
    for (size_t i = 0; i < OSC_RDMA_LENGTH(classes); i++) {
        const opal_class_t *theirs = classes[i].theirs;
        if (theirs->cls_sizeof != classes[i].size) {
            return FOUND(difference, "%s has %zu bytes here, not %zu", theirs->cls_name,
                         theirs->cls_sizeof, classes[i].size);
        }
    }
    return false;
}

/* A process ends in one endpoint for each kind of network that was built. We read only the BML's.
 */
static bool process_differs(char *difference)
{
    const size_t least
        = sizeof(ompi_proc_t)
          - (OMPI_PROC_ENDPOINT_TAG_MAX - 1 - OMPI_PROC_ENDPOINT_TAG_BML) * sizeof(void *);
    return ompi_proc_t_class.cls_sizeof < least
           && FOUND(difference, "ompi_proc_t has %zu bytes here, not %zu or more",
                    ompi_proc_t_class.cls_sizeof, least);
}

static bool datatype_differs(char *difference)
{
    const ompi_datatype_t *type = MPI_INT64_T;
    return (sizeof(int64_t) != type->super.size || sizeof(int64_t) != type->super.true_ub
            || !ompi_datatype_is_predefined(type) || 0 != strcmp(type->name, "MPI_INT64_T"))
           && FOUND(difference, "the fields of MPI_INT64_T lie elsewhere");
}

/* Where btl/self keeps one of its parameters, or 0 if it has not registered one of that name. */
static uintptr_t place_of_btl_parameter(const char *name)
{
    const void *storage = NULL;
    const int index = mca_base_var_find("opal", "btl", "self", name);
    return index >= 0 && OPAL_SUCCESS == mca_base_var_get_value(index, &storage, NULL, NULL)
               ? (uintptr_t) storage
               : 0;
}

/* A BTL module has no class. But parameters are bound to its fields, and one of those lies between
 * the optional fields and btl_flush. */
static bool btl_differs(char *difference)
{
    const uintptr_t first = place_of_btl_parameter("max_send_size");
    const uintptr_t last = place_of_btl_parameter(
        OMPI_MAJOR_VERSION >= 5 ? "accelerator_max_send_size" : "cuda_max_send_size");
    const size_t ours = offsetof(mca_btl_base_module_t, btl_flush);
    const size_t theirs
        = offsetof(mca_btl_base_module_t, btl_max_send_size) + (last - first) + sizeof(size_t);
    return 0 != first && 0 != last && theirs != ours
           && FOUND(difference, "a BTL has btl_flush at byte %zu here, not %zu", theirs, ours);
}

bool osc_rdma_host_matches(void)
{
    char difference[TEXT];
    if (!(release_differs(difference) || class_differs(difference) || feature_differs(difference)
          || process_differs(difference) || datatype_differs(difference)
          || btl_differs(difference))) {
        return true;
    }
    /* Once for each node. Open MPI's own record of our rank is one of the structs in doubt. */
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (NULL == rank || 0 == strcmp(rank, "0")) {
        osc_rdma_help("wrong-host", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION,
                      difference);
    }
    return false;
}
