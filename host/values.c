/* SPDX-License-Identifier: BSD-3-Clause */
#include "host/values.h"

#include <stdio.h>

bool osc_rdma_host_info_get(opal_info_t *info, const char *key, char *value, size_t capacity)
{
    int found = 0;
    if (NULL == info) {
        return false;
    }
#if OMPI_MAJOR_VERSION >= 5
    opal_cstring_t *string = NULL;
    opal_info_get(info, key, &string, &found);
    if (found) {
        (void) snprintf(value, capacity, "%s", string->string);
        OBJ_RELEASE(string);
    }
#else
    opal_info_get(info, key, (int) capacity - 1, value, &found);
#endif
    return found;
}

void osc_rdma_host_info_publish(opal_infosubscriber_t *object, const char *key, const char *value,
                                opal_key_interest_callback_t *on_set)
{
#if OMPI_MAJOR_VERSION < 5
    /* It reports the value that it finds here, and takes no subscriber for a long key. */
    if (NULL == object->s_info) {
        object->s_info = OBJ_NEW(opal_info_t);
    }
    (void) opal_info_set(object->s_info, key, value);
    if (strlen(key) + strlen(OPAL_INFO_SAVE_PREFIX) > OPAL_MAX_INFO_KEY) {
        return;
    }
#endif
    (void) opal_infosubscribe_subscribe(object, (osc_rdma_info_string_t) key,
                                        (osc_rdma_info_string_t) value, on_set);
}

osc_rdma_info_string_t osc_rdma_host_info_answer(OSC_RDMA_UNUSED opal_infosubscriber_t *object,
                                                 OSC_RDMA_UNUSED const char *key, const char *value)
{
#if OMPI_MAJOR_VERSION < 5
    /* It would go on reporting the first value ever given, which it keeps under this key. */
    char first[OPAL_MAX_INFO_KEY + 1];
    (void) snprintf(first, sizeof first, "%s%s", OPAL_INFO_SAVE_PREFIX, key);
    (void) opal_info_set(object->s_info, first, value);
#endif
    return (osc_rdma_info_string_t) value;
}

#if OMPI_MAJOR_VERSION < 5
static bool (*our_bool_reader)(const char *text, bool *value);
static mca_base_var_enum_vfs_fn_t host_bool_reader;

static int read_bool(mca_base_var_enum_t *self, const char *text, int *value)
{
    bool flag = false;
    if (!our_bool_reader(text, &flag)) {
        return host_bool_reader(self, text, value);
    }
    *value = flag;
    return OPAL_SUCCESS;
}
#endif

void osc_rdma_host_read_bools_with(OSC_RDMA_UNUSED bool (*read)(const char *text, bool *value))
{
#if OMPI_MAJOR_VERSION < 5
    if (NULL != read) {
        host_bool_reader = mca_base_var_enum_bool.value_from_string;
    }
    our_bool_reader = read;
    mca_base_var_enum_bool.value_from_string = NULL != read ? read_bool : host_bool_reader;
#endif
}
