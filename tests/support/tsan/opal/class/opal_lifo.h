/* Stands in front of Open MPI's header in a build for ThreadSanitizer. A lifo orders its items by
 * fences, and reads its head by plain loads. A mutex shows the sanitizer the order. */
#ifndef TSAN_OPAL_LIFO_H
#define TSAN_OPAL_LIFO_H

#include_next "opal/class/opal_lifo.h"

#include <pthread.h>

__attribute__((weak)) pthread_mutex_t tsan_lifos = PTHREAD_MUTEX_INITIALIZER;

static inline opal_list_item_t *tsan_lifo_push(opal_lifo_t *lifo, opal_list_item_t *item)
{
    pthread_mutex_lock(&tsan_lifos);
    opal_list_item_t *former = opal_lifo_push(lifo, item);
    pthread_mutex_unlock(&tsan_lifos);
    return former;
}

/* Every turn of progress asks, so a mutex here would order all threads and hide their races. */
__attribute__((no_sanitize_thread, noinline, unused)) static bool
tsan_lifo_is_empty(opal_lifo_t *lifo)
{
    return (opal_list_item_t *) lifo->opal_lifo_head.data.item == &lifo->opal_lifo_ghost;
}

static inline opal_list_item_t *tsan_lifo_pop(opal_lifo_t *lifo)
{
    if (tsan_lifo_is_empty(lifo)) {
        return NULL;
    }
    pthread_mutex_lock(&tsan_lifos);
    opal_list_item_t *item = opal_lifo_pop(lifo);
    pthread_mutex_unlock(&tsan_lifos);
    return item;
}

#define opal_lifo_push tsan_lifo_push
#define opal_lifo_pop tsan_lifo_pop
#define opal_lifo_is_empty tsan_lifo_is_empty

#endif
