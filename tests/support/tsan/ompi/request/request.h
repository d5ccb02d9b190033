/* Stands in front of Open MPI's header in a build for ThreadSanitizer, which cannot see MPI_Wait.
 * What precedes a request's completion happens before whatever finds it complete. */
#ifndef TSAN_OMPI_REQUEST_H
#define TSAN_OMPI_REQUEST_H

#include_next "ompi/request/request.h"

#include <sanitizer/tsan_interface.h>

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The accesses inside are Open MPI's own, to the request and to a waiter's stack. */
static inline int tsan_request_complete(ompi_request_t *request, bool with_signal)
{
    __tsan_release(request);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    const int status = ompi_request_complete(request, with_signal);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    return status;
}

static inline bool tsan_request_is_complete(ompi_request_t *request)
{
    const bool complete = REQUEST_COMPLETE(request);
    if (complete) {
        __tsan_acquire(request);
    }
    return complete;
}

#define ompi_request_complete tsan_request_complete
#undef REQUEST_COMPLETE
#define REQUEST_COMPLETE tsan_request_is_complete

#endif
