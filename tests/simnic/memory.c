/* Registration, and access to registered memory with no help from its owner.
 *
 * Each process keeps its registrations in a memfd, which others map through /proc. That works
 * across pretend hosts and leaves no file. The origin checks an access against the table and makes
 * it by process_vm_readv and process_vm_writev, all under the table's lock. So the NIC's atomics
 * are atomic with each other, and not with the CPU's. */
#include "sim.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../accelerator/device.h"

enum { SLOTS = 1 << 20, NO_SLOT = SLOTS };

typedef struct {
    uint64_t key; /* 0 while free */
    uint64_t base, size;
    uint64_t backing; /* where the bytes at `base` really are; differs for device memory */
    uint32_t access, next_free;
} registration_t;

struct sim_table {
    bool locked;
    registration_t slots[SLOTS];
};

static struct {
    sim_table_t *table;
    int fd;
    uint32_t pid, slots_used, first_free;
    uint64_t last_key;
    sim_endpoint_t *endpoints;
    sim_device_backing_fn *device_backing;
} own;

static const char *const kind_names[]
    = {"put", "get", "atomic", "fetching atomic", "compare-and-swap"};

/* Held for a system call or two, which is less than sleeping on a mutex would cost. */
static void lock(sim_table_t *table)
{
    while (__atomic_exchange_n(&table->locked, true, __ATOMIC_ACQUIRE)) {
        sched_yield();
    }
}

static void unlock(sim_table_t *table)
{
    __atomic_store_n(&table->locked, false, __ATOMIC_RELEASE);
}

static sim_table_t *map_table(int fd)
{
    void *table = mmap(NULL, sizeof(sim_table_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (MAP_FAILED == table) {
        sim_violation("cannot map a registration table: %s", strerror(errno));
    }
    return table;
}

void sim_memory_open(void)
{
    own.fd = memfd_create("btl_sim", MFD_CLOEXEC);
    if (own.fd < 0 || 0 != ftruncate(own.fd, sizeof(sim_table_t))) {
        sim_violation("cannot create the registration table: %s", strerror(errno));
    }
    own.table = map_table(own.fd);
    own.pid = (uint32_t) getpid();
    own.first_free = NO_SLOT;
    own.device_backing = (sim_device_backing_fn *) dlsym(RTLD_DEFAULT, SIM_DEVICE_BACKING_SYMBOL);

    /* Under Yama, sibling ranks need this to copy. Without Yama it fails, harmlessly. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
}

void sim_memory_adopt(sim_endpoint_t *endpoint)
{
    lock(own.table);
    endpoint->next = own.endpoints;
    own.endpoints = endpoint;
    unlock(own.table);
}

void sim_memory_close(void)
{
    for (uint32_t i = 0; i < own.slots_used; i++) {
        const registration_t *slot = &own.table->slots[i];
        if (0 != slot->key) {
            sim_violation("%" PRIu64 " handles leaked, one of them for %" PRIu64
                          " bytes at %#" PRIx64,
                          mca_btl_sim_probe.live_handles, slot->size, slot->base);
        }
    }
    while (NULL != own.endpoints) {
        sim_endpoint_t *endpoint = own.endpoints;
        own.endpoints = endpoint->next;
        if (NULL != endpoint->table) {
            munmap(endpoint->table, sizeof(sim_table_t));
        }
        free(endpoint);
    }
    munmap(own.table, sizeof(sim_table_t));
    close(own.fd);
    memset(&own, 0, sizeof own);
}

/* The rest of a handle depends on its key, so that one shipped in part is caught. */
static unsigned char filler(uint64_t key, int position)
{
    return (unsigned char) (1 + (key + (uint64_t) position) % 255);
}

sim_handle_t sim_handle_read(const mca_btl_base_registration_handle_t *handle)
{
    sim_handle_t head = {0};
    if (NULL == handle) {
        return head;
    }
    memcpy(&head, handle, sizeof head);
    bool whole = 0 != head.key && head.slot < SLOTS;
    for (int i = sizeof head; whole && i < sim_config.traits.handle_size; i++) {
        whole = ((const unsigned char *) handle)[i] == filler(head.key, i);
    }
    if (!whole) {
        sim_violation("the handle at %p is corrupt, cut short or freed", (const void *) handle);
    }
    return head;
}

static bool failure_is_due(void)
{
    sim_probe_t *probe = &mca_btl_sim_probe;
    if (0 == probe->fail_count) {
        return false;
    }
    if (probe->fail_after > 0) {
        probe->fail_after--;
        return false;
    }
    probe->fail_count--;
    return true;
}

static uint32_t take_slot(void)
{
    uint32_t slot = own.first_free;
    if (NO_SLOT == slot) {
        return own.slots_used < SLOTS ? own.slots_used++ : NO_SLOT;
    }
    own.first_free = own.table->slots[slot].next_free;
    return slot;
}

static void *backing_of(void *base)
{
    void *backing = NULL == own.device_backing ? NULL : own.device_backing(base);
    if (NULL != backing && !sim_config.accelerator) {
        sim_violation("device memory at %p registered without MCA_BTL_FLAGS_ACCELERATOR_RDMA",
                      base);
    }
    return NULL == backing ? base : backing;
}

mca_btl_base_registration_handle_t *sim_register(mca_btl_base_module_t *btl,
                                                 sim_endpoint_t *endpoint, void *base, size_t size,
                                                 uint32_t access)
{
    (void) btl, (void) endpoint;
    registration_t entry = {.base = (uintptr_t) base,
                            .size = size,
                            .backing = (uintptr_t) backing_of(base),
                            .access = access};
    sim_handle_t head = {.rank = OPAL_PROC_MY_NAME.vpid, .pid = own.pid, .table_fd = own.fd};
    unsigned char *handle = malloc((size_t) sim_config.traits.handle_size);

    lock(own.table);
    head.slot = NULL == handle || 0 == size || failure_is_due() ? NO_SLOT : take_slot();
    if (NO_SLOT != head.slot) {
        head.key = entry.key = ++own.last_key;
        own.table->slots[head.slot] = entry;
    }
    unlock(own.table);

    if (NO_SLOT == head.slot) {
        SIM_COUNT(failed_registrations, 1);
        free(handle);
        return NULL;
    }
    SIM_COUNT(registrations, 1);
    SIM_COUNT(live_handles, 1);
    memcpy(handle, &head, sizeof head);
    for (int i = sizeof head; i < sim_config.traits.handle_size; i++) {
        handle[i] = filler(head.key, i);
    }
    return (mca_btl_base_registration_handle_t *) handle;
}

int sim_deregister(mca_btl_base_module_t *btl, mca_btl_base_registration_handle_t *handle)
{
    (void) btl;
    const sim_handle_t head = sim_handle_read(handle);
    lock(own.table);
    registration_t *slot = &own.table->slots[head.slot];
    if (head.pid != own.pid || slot->key != head.key) {
        sim_violation("deregistering a handle that is NULL, stale or another process's");
    }
    *slot = (registration_t){.next_free = own.first_free};
    own.first_free = head.slot;
    unlock(own.table);

    SIM_COUNT(live_handles, -1);
    explicit_bzero(handle, (size_t) sim_config.traits.handle_size);
    free(handle);
    return OPAL_SUCCESS;
}

/* Checks one side of an operation to the byte, and returns where its bytes really are. */
static char *resolve(const sim_operation_t *operation, const sim_table_t *table, bool remote,
                     uint32_t access)
{
    const sim_handle_t *handle = remote ? &operation->remote_handle : &operation->local_handle;
    const uint64_t address = remote ? operation->remote : (uintptr_t) operation->local;
    const registration_t *slot = &table->slots[handle->slot];
    const char *fault = NULL;
    if (slot->key != handle->key) {
        fault = "has been deregistered";
    } else if (address < slot->base || operation->size > slot->size
               || address - slot->base > slot->size - operation->size) {
        fault = "does not cover it";
    } else if ((slot->access & access) != access) {
        fault = "does not allow it";
    }
    if (NULL != fault) {
        sim_violation("%s of %zu bytes to rank %u, %s address %#" PRIx64 ": the handle %s (%" PRIu64
                      " bytes at %#" PRIx64 ", access %#x)",
                      kind_names[operation->kind], operation->size,
                      (unsigned) operation->endpoint->name.vpid, remote ? "remote" : "local",
                      address, fault, slot->size, slot->base, slot->access);
    }
    return (char *) (uintptr_t) (slot->backing + (address - slot->base));
}

char *sim_local_memory(const sim_operation_t *operation)
{
    if (0 == operation->local_handle.key) {
        return operation->local;
    }
    if (operation->local_handle.pid != own.pid) {
        sim_violation("%s with another process's handle as its local one",
                      kind_names[operation->kind]);
    }
    return resolve(operation, own.table, false,
                   SIM_PUT == operation->kind ? 0 : MCA_BTL_REG_FLAG_LOCAL_WRITE);
}

static sim_table_t *table_of(const sim_operation_t *operation)
{
    sim_endpoint_t *endpoint = operation->endpoint;
    const sim_handle_t *handle = &operation->remote_handle;
    if (0 == handle->key || handle->rank != endpoint->name.vpid) {
        sim_violation("%s to rank %u without a remote handle of that rank",
                      kind_names[operation->kind], (unsigned) endpoint->name.vpid);
    }
    if (NULL == endpoint->table) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%u/fd/%u", handle->pid, handle->table_fd);
        int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0) {
            sim_violation("cannot open %s: %s", path, strerror(errno));
        }
        endpoint->table = map_table(fd);
        close(fd);
    }
    return endpoint->table;
}

/* Returns the checked remote address, with the target's table locked until remote_end(). */
static char *remote_begin(const sim_operation_t *operation)
{
    sim_table_t *table = table_of(operation);
    uint32_t access = MCA_BTL_REG_FLAG_REMOTE_ATOMIC;
    if (SIM_PUT == operation->kind) {
        access = MCA_BTL_REG_FLAG_REMOTE_WRITE;
    } else if (SIM_GET == operation->kind) {
        access = MCA_BTL_REG_FLAG_REMOTE_READ;
    }
    lock(table);
    return resolve(operation, table, true, access);
}

static void remote_end(const sim_operation_t *operation)
{
    unlock(operation->endpoint->table);
}

static void copy(const sim_operation_t *operation, bool write, struct iovec local, char *address)
{
    const pid_t pid = (pid_t) operation->remote_handle.pid;
    while (local.iov_len > 0) {
        const struct iovec remote = {address, local.iov_len};
        ssize_t done = write ? process_vm_writev(pid, &local, 1, &remote, 1, 0)
                             : process_vm_readv(pid, &local, 1, &remote, 1, 0);
        if (done <= 0) {
            sim_violation("%s between %p and rank %u's %p: %s", kind_names[operation->kind],
                          local.iov_base, (unsigned) operation->endpoint->name.vpid,
                          (void *) address, strerror(errno));
        }
        local = (struct iovec){(char *) local.iov_base + done, local.iov_len - (size_t) done};
        address += done;
    }
}

void sim_remote_check(const sim_operation_t *operation)
{
    remote_begin(operation);
    remote_end(operation);
}

void sim_remote_transfer(const sim_operation_t *operation, char *local, size_t offset, size_t size)
{
    char *remote = remote_begin(operation);
    copy(operation, SIM_PUT == operation->kind, (struct iovec){local + offset, size},
         remote + offset);
    remote_end(operation);
}

uint64_t sim_remote_atomic(const sim_operation_t *operation)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } word = {.wide = 0};
    const bool narrow = sizeof word.narrow == operation->size;
    const struct iovec local = {&word, operation->size};

    char *remote = remote_begin(operation);
    copy(operation, false, local, remote);
    const uint64_t old = narrow ? word.narrow : word.wide;
    const uint64_t result = sim_atomic_result(operation, old);
    if (narrow) {
        word.narrow = (uint32_t) result;
    } else {
        word.wide = result;
    }
    /* A hostile NIC writes back even an unchanged word, undoing a CPU store in between. */
    if (result != old || sim_config.traits.hostile) {
        copy(operation, true, local, remote);
    }
    remote_end(operation);
    return old;
}
