/* Preloaded in a build for ThreadSanitizer, which sees libmpi free an object but not the reference
 * count that allowed it. One more reference moves the last release here, where the sanitizer sees
 * it through opal/class/opal_object.h. The component retains no other kind of handle. */
#include "ompi_config.h"

#include "ompi/datatype/ompi_datatype.h"
#include "ompi/group/group.h"

int MPI_Type_free(MPI_Datatype *type)
{
    ompi_datatype_t *held = *type;
    OBJ_RETAIN(held);
    const int status = PMPI_Type_free(type);
    OBJ_RELEASE(held);
    return status;
}

int MPI_Group_free(MPI_Group *group)
{
    ompi_group_t *held = *group;
    OBJ_RETAIN(held);
    const int status = PMPI_Group_free(group);
    OBJ_RELEASE(held);
    return status;
}
