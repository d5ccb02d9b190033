/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/windows.h"

static opal_list_t windows;
static osc_rdma_thread_lock_t lock;

void osc_rdma_windows_init(void)
{
    OBJ_CONSTRUCT(&windows, opal_list_t);
}

void osc_rdma_windows_add(osc_rdma_window_t *window)
{
    OBJ_CONSTRUCT(&window->observers.item, opal_list_item_t);
    osc_rdma_thread_lock(&lock);
    opal_list_append(&windows, &window->observers.item);
    osc_rdma_thread_unlock(&lock);
}

void osc_rdma_windows_remove(osc_rdma_window_t *window)
{
    osc_rdma_thread_lock(&lock);
    opal_list_remove_item(&windows, &window->observers.item);
    osc_rdma_thread_unlock(&lock);
}

void osc_rdma_windows_visit(void (*visit)(osc_rdma_window_t *window, void *data), void *data)
{
    opal_list_item_t *item;
    osc_rdma_thread_lock(&lock);
    OPAL_LIST_FOREACH (item, &windows, opal_list_item_t) {
        visit(OSC_RDMA_CONTAINER(item, osc_rdma_window_t, observers.item), data);
    }
    osc_rdma_thread_unlock(&lock);
}

osc_rdma_name_t osc_rdma_window_name(const osc_rdma_window_t *window)
{
    osc_rdma_name_t name = {{0}};
    const char *given = window->win->w_name;
    for (size_t i = 0; i + 1 < sizeof name.text && '\0' != given[i]; i++) {
        name.text[i] = (unsigned char) given[i] < ' ' || '\x7f' == given[i] ? '?' : given[i];
    }
    return name;
}
