/* A test-only accelerator for Open MPI 5.0 and 6, chosen only by `--mca accelerator sim`.
 *
 * Its memory is mapped twice: without any access at the addresses that programs see, so that a CPU
 * load or store faults, and readable elsewhere for the framework's copies. Every copy is checked
 * against the allocation that it touches and the direction that it claims. */
#include "opal_config.h"

#include "opal/constants.h"
#include "opal/mca/accelerator/accelerator.h"
#include "opal/mca/base/mca_base_var.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

#define EXPORT __attribute__((visibility("default")))

enum { DEVICE_BYTES = 1 << 30, ALIGNMENT = 256, MAX_ALLOCATIONS = 4096 };

typedef struct {
    char *base;
    size_t size;
} allocation_t;

/* Addresses are never reused, so that a released allocation stays an error. */
static struct {
    char *visible, *backing;
    size_t used;
    int count;
    allocation_t allocations[MAX_ALLOCATIONS];
    pthread_mutex_t lock;
} device = {.lock = PTHREAD_MUTEX_INITIALIZER};

EXPORT sim_device_allocate_fn mca_accelerator_sim_allocate;
EXPORT sim_device_backing_fn mca_accelerator_sim_backing;

__attribute__((noreturn)) static void violation(const char *what, const void *address, size_t size)
{
    fprintf(stderr, "test accelerator: %s: %zu bytes at %p\n", what, size, address);
    abort();
}

void *mca_accelerator_sim_backing(const void *address)
{
    const uintptr_t offset = (uintptr_t) address - (uintptr_t) device.visible;
    return NULL != device.visible && offset < DEVICE_BYTES ? device.backing + offset : NULL;
}

void *mca_accelerator_sim_allocate(size_t size)
{
    char *base = NULL;
    pthread_mutex_lock(&device.lock);
    if (NULL != device.visible && device.count < MAX_ALLOCATIONS
        && size <= DEVICE_BYTES - device.used) {
        base = device.visible + device.used;
        device.allocations[device.count++] = (allocation_t){base, size};
        device.used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    pthread_mutex_unlock(&device.lock);
    return base;
}

static allocation_t *allocation_of(const void *address)
{
    allocation_t *found = NULL;
    pthread_mutex_lock(&device.lock);
    for (int i = 0; NULL == found && i < device.count; i++) {
        allocation_t *allocation = &device.allocations[i];
        if ((uintptr_t) address - (uintptr_t) allocation->base < allocation->size) {
            found = allocation;
        }
    }
    pthread_mutex_unlock(&device.lock);
    return found;
}

/* Like a GPU's driver, it knows allocations: an address just outside one is not device memory. */
static int check_addr(const void *address, int *device_id, uint64_t *flags)
{
    const bool on_device
        = NULL != mca_accelerator_sim_backing(address) && NULL != allocation_of(address);
    *device_id = on_device ? 0 : MCA_ACCELERATOR_NO_DEVICE_ID;
    *flags = 0;
    return on_device;
}

/* One end of a copy, as an address that the CPU may use. */
static void *reach(const void *address, size_t size, bool must_be_device, bool must_be_host)
{
    void *backing = mca_accelerator_sim_backing(address);
    if (NULL == backing ? must_be_device : must_be_host) {
        violation("a copy in the wrong direction", address, size);
    }
    if (NULL == backing) {
        return (void *) address;
    }
    const allocation_t *allocation = allocation_of(address);
    if (NULL == allocation
        || size > allocation->size - (size_t) ((const char *) address - allocation->base)) {
        violation("a copy outside its allocation", address, size);
    }
    return backing;
}

static int copy(int to_id, int from_id, void *to, const void *from, size_t size,
                opal_accelerator_transfer_type_t type)
{
    (void) to_id, (void) from_id;
    const bool known = MCA_ACCELERATOR_TRANSFER_UNSPEC != type;
    const bool both = MCA_ACCELERATOR_TRANSFER_DTOD == type;
    const bool to_device = both || MCA_ACCELERATOR_TRANSFER_HTOD == type;
    const bool from_device = both || MCA_ACCELERATOR_TRANSFER_DTOH == type;
    if (size > 0) {
        memmove(reach(to, size, to_device, known && !to_device),
                reach(from, size, from_device, known && !from_device), size);
    }
    return OPAL_SUCCESS;
}

static int copy_async(int to_id, int from_id, void *to, const void *from, size_t size,
                      opal_accelerator_stream_t *stream, opal_accelerator_transfer_type_t type)
{
    (void) stream;
    return copy(to_id, from_id, to, from, size, type);
}

static int create_stream(int device_id, opal_accelerator_stream_t **stream)
{
    (void) device_id;
    *stream = OBJ_NEW(opal_accelerator_stream_t);
    return NULL == *stream ? OPAL_ERR_OUT_OF_RESOURCE : OPAL_SUCCESS;
}

#if OPAL_MAJOR_VERSION >= 6
static bool is_ipc_enabled(void)
{
    return false;
}

static void get_memkind(ompi_memkind_t *kind)
{
    *kind = (ompi_memkind_t){0};
}

static int create_event(int device_id, opal_accelerator_event_t **event,
                        __attribute__((unused)) bool for_other_processes)
#else
static int create_event(int device_id, opal_accelerator_event_t **event)
#endif
{
    (void) device_id;
    *event = OBJ_NEW(opal_accelerator_event_t);
    return NULL == *event ? OPAL_ERR_OUT_OF_RESOURCE : OPAL_SUCCESS;
}

/* Copies finish before they return, so every event has already happened. */
static int record_event(int device_id, opal_accelerator_event_t *event,
                        opal_accelerator_stream_t *stream)
{
    (void) device_id, (void) event, (void) stream;
    return OPAL_SUCCESS;
}

static int query_event(int device_id, opal_accelerator_event_t *event)
{
    (void) device_id, (void) event;
    return OPAL_SUCCESS;
}

static int allocate(int device_id, void **address, size_t size)
{
    (void) device_id;
    *address = mca_accelerator_sim_allocate(size);
    return NULL == *address ? OPAL_ERR_OUT_OF_RESOURCE : OPAL_SUCCESS;
}

static int release(int device_id, void *address)
{
    (void) device_id;
    allocation_t *allocation = allocation_of(address);
    if (NULL == allocation || allocation->base != address) {
        violation("releasing what was not allocated", address, 0);
    }
    allocation->size = 0;
    return OPAL_SUCCESS;
}

static int get_address_range(int device_id, const void *address, void **base, size_t *size)
{
    (void) device_id;
    const allocation_t *allocation = allocation_of(address);
    if (NULL == allocation) {
        return OPAL_ERR_BAD_PARAM;
    }
    *base = allocation->base;
    *size = allocation->size;
    return OPAL_SUCCESS;
}

static int get_buffer_id(int device_id, const void *address, opal_accelerator_buffer_id_t *id)
{
    (void) device_id;
    const allocation_t *allocation = allocation_of(address);
    *id = NULL == allocation ? 0
                             : (opal_accelerator_buffer_id_t) (allocation - device.allocations) + 1;
    return NULL == allocation ? OPAL_ERR_BAD_PARAM : OPAL_SUCCESS;
}

static int host_register(int device_id, void *address, size_t size)
{
    (void) device_id, (void) address, (void) size;
    return OPAL_SUCCESS;
}

static int host_unregister(int device_id, void *address)
{
    (void) device_id, (void) address;
    return OPAL_SUCCESS;
}

static int get_device(int *device_id)
{
    *device_id = 0;
    return OPAL_SUCCESS;
}

static int get_device_pci_attr(int device_id, opal_accelerator_pci_attr_t *attributes)
{
    (void) device_id, (void) attributes;
    return OPAL_ERR_NOT_IMPLEMENTED;
}

static int device_can_access_peer(int *access, int first_id, int second_id)
{
    *access = first_id == second_id;
    return OPAL_SUCCESS;
}

static opal_accelerator_base_module_t module = {
    .check_addr = check_addr,
    .create_stream = create_stream,
    .create_event = create_event,
    .record_event = record_event,
    .query_event = query_event,
    .mem_copy_async = copy_async,
    .mem_copy = copy,
    .mem_move = copy,
    .mem_alloc = allocate,
    .mem_release = release,
    .get_address_range = get_address_range,
    .host_register = host_register,
    .host_unregister = host_unregister,
    .get_device = get_device,
    .get_device_pci_attr = get_device_pci_attr,
    .device_can_access_peer = device_can_access_peer,
    .get_buffer_id = get_buffer_id,
#if OPAL_MAJOR_VERSION >= 6
    .is_ipc_enabled = is_ipc_enabled,
    .get_memkind = get_memkind,
#endif
};

/* The framework prefers any component that starts to its null one, so this one waits to be named.
 */
static bool was_asked_for(void)
{
    const char **selection = NULL;
    const int index = mca_base_var_find("opal", "accelerator", NULL, NULL);
    return index >= 0
           && OPAL_SUCCESS == mca_base_var_get_value(index, (void *) &selection, NULL, NULL)
           && NULL != selection && NULL != *selection && 0 == strcmp(*selection, "sim");
}

static opal_accelerator_base_module_t *init(void)
{
    if (!was_asked_for()) {
        return NULL;
    }
    const int fd = memfd_create("accelerator_sim", MFD_CLOEXEC);
    if (fd < 0 || 0 != ftruncate(fd, DEVICE_BYTES)) {
        violation("cannot create the device's memory", NULL, DEVICE_BYTES);
    }
    device.visible = mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_SHARED, fd, 0);
    device.backing = mmap(NULL, DEVICE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (MAP_FAILED == device.visible || MAP_FAILED == device.backing) {
        violation("cannot map the device's memory", NULL, DEVICE_BYTES);
    }
    return &module;
}

static void finalize(opal_accelerator_base_module_t *selected)
{
    (void) selected;
    munmap(device.visible, DEVICE_BYTES);
    munmap(device.backing, DEVICE_BYTES);
    device.visible = device.backing = NULL;
}

EXPORT opal_accelerator_base_component_t mca_accelerator_sim_component = {
    .base_version = {OPAL_ACCELERATOR_BASE_VERSION_1_0_0, .mca_component_name = "sim",
                     MCA_BASE_MAKE_VERSION(component, OPAL_MAJOR_VERSION, OPAL_MINOR_VERSION,
                                           OPAL_RELEASE_VERSION)},
    .accelerator_init = init,
    .accelerator_finalize = finalize,
};
