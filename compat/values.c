/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/values.h"

#include <stdio.h>

#include "opal/mca/base/mca_base_var.h"
#include "opal/util/argv.h"
#include "opal/util/keyval_parse.h"
#include "opal/util/opal_environ.h"

bool osc_rdma_ompi_info_get(opal_info_t *info, const char *key, char *value, size_t capacity)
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

void osc_rdma_ompi_info_publish(opal_infosubscriber_t *object, const char *key, const char *value,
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

/* The parser hands its callback nothing else. */
static osc_rdma_setting_fn_t visitor;

static void visit_line(const char *name, const char *value)
{
    visitor(name, NULL != value ? value : "");
}

/* Of the files that this parameter lists, the first counts most. */
static void visit_files(const char *parameter)
{
    char *const *list = NULL;
    const int index = mca_base_var_find("opal", "mca", "base", parameter);
    if (index < 0 || OPAL_SUCCESS != mca_base_var_get_value(index, &list, NULL, NULL)
        || NULL == list || NULL == *list) {
        return;
    }
    char **files = opal_argv_split(*list, ',');
    for (int i = opal_argv_count(files) - 1; i >= 0; i--) {
        (void) opal_util_keyval_parse(files[i], visit_line);
    }
    opal_argv_free(files);
}

void osc_rdma_ompi_visit_settings(osc_rdma_setting_fn_t visit)
{
    static const char prefix[] = OSC_RDMA_SETTING_PREFIX;
    visitor = visit;
    visit_files("param_files");
    visit_files("envar_file_prefix"); /* those of mpirun --tune */
    for (char **entry = environ; NULL != *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (0 == strncmp(*entry, prefix, sizeof prefix - 1) && NULL != equals) {
            char name[128];
            const char *start = *entry + sizeof prefix - 1;
            (void) snprintf(name, sizeof name, "%.*s", (int) (equals - start), start);
            visit(name, equals + 1);
        }
    }
}

const char *osc_rdma_ompi_single_copy_setting(void)
{
    return OMPI_MAJOR_VERSION >= 5 ? "smsc" : "btl_vader_single_copy_mechanism";
}
