/* Stands in front of Open MPI's header in a build for ThreadSanitizer. A reference count changes by
 * relaxed atomics. This shows the sanitizer that each release happens before the last one. */
#ifndef TSAN_OPAL_OBJECT_H
#define TSAN_OPAL_OBJECT_H

#include_next "opal/class/opal_object.h"

static inline int tsan_obj_update(opal_object_t *object, int change)
{
    const int references
        = __atomic_add_fetch(&object->obj_reference_count, change, __ATOMIC_RELEASE);
    if (0 == references) {
        (void) __atomic_load_n(&object->obj_reference_count, __ATOMIC_ACQUIRE);
    }
    return references;
}

#define opal_obj_update tsan_obj_update

#endif
