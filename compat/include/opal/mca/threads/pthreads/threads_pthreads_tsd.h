/* Stands in for a header that opal/mca/threads/tsd.h includes and 5.0 does not install. It has
 * only what the installed headers use. */
#ifndef OSC_RDMA_COMPAT_TSD_H
#define OSC_RDMA_COMPAT_TSD_H

#include "opal/constants.h"

#include <pthread.h>

typedef pthread_key_t opal_tsd_key_t;

static inline int opal_tsd_get(opal_tsd_key_t key, void **value)
{
    *value = pthread_getspecific(key);
    return OPAL_SUCCESS;
}

#endif
