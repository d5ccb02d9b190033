/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/values.h"

#include <stdio.h>

#include "opal/mca/base/mca_base_var.h"
#include "opal/mca/base/mca_base_vari.h"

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

void osc_rdma_host_read_bools_with(bool (*read)(const char *text, bool *value))
{
    if (NULL != read) {
        host_bool_reader = mca_base_var_enum_bool.value_from_string;
    }
    our_bool_reader = read;
    mca_base_var_enum_bool.value_from_string = NULL != read ? read_bool : host_bool_reader;
}

const char *osc_rdma_host_misread(const char *name, int index)
{
    char variable_name[128];
    (void) snprintf(variable_name, sizeof variable_name, "OMPI_MCA_osc_rdma_%s", name);
    const char *text = getenv(variable_name);
    const mca_base_var_t *variable = NULL;
    if (index < 0 || OPAL_SUCCESS != mca_base_var_get(index, &variable)) {
        return NULL != text ? text : "(in a parameter file)";
    }
    if (NULL == text && NULL != variable->mbv_file_value) {
        text = ((const mca_base_var_file_value_t *) variable->mbv_file_value)->mbvfv_value;
    }
    if (NULL == text || NULL != variable->mbv_enumerator
        || MCA_BASE_VAR_TYPE_STRING == variable->mbv_type) {
        return NULL;
    }
    char *end = NULL;
    (void) strtoull(text, &end, 0);
    return end == text || '\0' != end[strspn(end, "kKmMgG ")] ? text : NULL;
}
