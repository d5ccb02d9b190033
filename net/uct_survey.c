/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/uct_survey.h"

#ifdef OSC_RDMA_HAVE_UCX

#include <stdio.h>
#include <uct/api/uct.h>

static bool does_rdma(uct_md_h domain, uct_worker_h worker, const uct_tl_resource_desc_t *resource)
{
    const uint64_t needed
        = UCT_IFACE_FLAG_PUT_ZCOPY | UCT_IFACE_FLAG_GET_ZCOPY | UCT_IFACE_FLAG_ATOMIC_DEVICE;
    const uct_iface_params_t parameters
        = {.field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE,
           .open_mode = UCT_IFACE_OPEN_MODE_DEVICE,
           .mode.device = {resource->tl_name, resource->dev_name}};
    uct_iface_config_t *config = NULL;
    uct_iface_h iface = NULL;
    uct_iface_attr_t attributes;
    bool does = false;
    if (UCS_OK != uct_md_iface_config_read(domain, resource->tl_name, NULL, NULL, &config)) {
        return false;
    }
    if (UCS_OK == uct_iface_open(domain, worker, &parameters, config, &iface)) {
        does = UCS_OK == uct_iface_query(iface, &attributes)
               && needed == (attributes.cap.flags & needed);
        uct_iface_close(iface);
    }
    uct_config_release(config);
    return does;
}

/* Only a NIC needs local memory registered, which spares us opening every other transport. */
static void survey_domain(uct_md_h domain, uct_worker_h worker, osc_rdma_uct_nics_t *nics)
{
    uct_md_attr_t attributes;
    uct_tl_resource_desc_t *resources = NULL;
    unsigned count = 0;
    if (UCS_OK != uct_md_query(domain, &attributes)
        || 0 == (attributes.cap.flags & UCT_MD_FLAG_NEED_MEMH)
        || UCS_OK != uct_md_query_tl_resources(domain, &resources, &count)) {
        return;
    }
    for (unsigned i = 0; i < count && nics->count < OSC_RDMA_LENGTH(nics->names); i++) {
        if (UCT_DEVICE_TYPE_NET == resources[i].dev_type
            && does_rdma(domain, worker, &resources[i])) {
            (void) snprintf(nics->names[nics->count++], sizeof nics->names[0], "%s/%s",
                            resources[i].tl_name, resources[i].dev_name);
        }
    }
    uct_release_tl_resource_list(resources);
}

static void survey_component(uct_component_h component, uct_worker_h worker,
                             osc_rdma_uct_nics_t *nics)
{
    uct_component_attr_t attributes = {.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT};
    uct_md_config_t *config = NULL;
    if (UCS_OK != uct_component_query(component, &attributes) || 0 == attributes.md_resource_count
        || UCS_OK != uct_md_config_read(component, NULL, NULL, &config)) {
        return;
    }
    attributes.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
    attributes.md_resources
        = calloc(attributes.md_resource_count + 1, sizeof(uct_md_resource_desc_t));
    if (NULL != attributes.md_resources && UCS_OK == uct_component_query(component, &attributes)) {
        for (unsigned i = 0; i < attributes.md_resource_count; i++) {
            uct_md_h domain = NULL;
            if (UCS_OK
                == uct_md_open(component, attributes.md_resources[i].md_name, config, &domain)) {
                survey_domain(domain, worker, nics);
                uct_md_close(domain);
            }
        }
    }
    free(attributes.md_resources);
    uct_config_release(config);
}

osc_rdma_uct_nics_t osc_rdma_uct_survey(void)
{
    osc_rdma_uct_nics_t nics = {0};
    ucs_async_context_t *async = NULL;
    uct_worker_h worker = NULL;
    uct_component_h *components = NULL;
    unsigned count = 0;
    if (UCS_OK != ucs_async_context_create(UCS_ASYNC_MODE_THREAD_SPINLOCK, &async)) {
        return nics;
    }
    if (UCS_OK == uct_worker_create(async, UCS_THREAD_MODE_SINGLE, &worker)) {
        if (UCS_OK == uct_query_components(&components, &count)) {
            for (unsigned i = 0; i < count; i++) {
                survey_component(components[i], worker, &nics);
            }
            uct_release_component_list(components);
        }
        uct_worker_destroy(worker);
    }
    ucs_async_context_destroy(async);
    return nics;
}

#endif
