/* Stands in front of Open MPI's header in a build for ThreadSanitizer. A free list orders its items
 * by fences and in uninstrumented code, and the sanitizer sees neither. A mutex shows it the order.
 */
#ifndef TSAN_OPAL_FREE_LIST_H
#define TSAN_OPAL_FREE_LIST_H

#include_next "opal/class/opal_free_list.h"

#include <pthread.h>

/* Recursive, since an item's constructor may use another list. */
__attribute__((weak)) pthread_mutex_t tsan_free_lists = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static inline opal_free_list_item_t *tsan_free_list_get(opal_free_list_t *list)
{
    pthread_mutex_lock(&tsan_free_lists);
    opal_free_list_item_t *item = opal_free_list_get(list);
    pthread_mutex_unlock(&tsan_free_lists);
    return item;
}

static inline void tsan_free_list_return(opal_free_list_t *list, opal_free_list_item_t *item)
{
    pthread_mutex_lock(&tsan_free_lists);
    opal_free_list_return(list, item);
    pthread_mutex_unlock(&tsan_free_lists);
}

#define opal_free_list_get tsan_free_list_get
#define opal_free_list_return tsan_free_list_return

#endif
