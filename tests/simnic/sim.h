/* The simulated NIC: a test-only BTL that is as unkind as btl.h allows. See README.md. */
#ifndef SIM_H
#define SIM_H

#include "opal_config.h"

#include "opal/mca/btl/btl.h"
#include "opal/util/proc.h"

#include "probe.h"

#define SIM_EXPORT __attribute__((visibility("default")))

/* What a profile consists of. Each trait is also an MCA parameter; profiles.c describes them. */
typedef struct {
    int hostile;
    int atomic_flags, nonfetching_atomics, double_add, ugni_commands;
    int put_limit, get_limit, put_alignment, get_alignment;
    int put_threshold, get_threshold, handle_size;
    int remote_completion, flush, early_endpoint_flush;
    int queue_depth, busy_puts;
    int odd_peers_only;
} sim_traits_t;

typedef struct {
    char *profile;
    const char *profile_name; /* outlives the parameter, which is freed before finalize */
    unsigned long long seed;
    int latency_us;
    bool strict, accelerator;
    int fail_registration, fail_rank;
    sim_traits_t traits;
} sim_config_t;

/* A process's registrations, mapped by everyone who accesses its memory. */
typedef struct sim_table sim_table_t;

struct mca_btl_base_endpoint_t {
    opal_process_name_t name;
    sim_table_t *table; /* mapped at the first access */
    struct mca_btl_base_endpoint_t *next;
};
typedef struct mca_btl_base_endpoint_t sim_endpoint_t;

/* The start of a handle. It says where its owner's table is, so the NIC needs no modex. */
typedef struct {
    uint32_t rank, pid, table_fd, slot;
    uint64_t key; /* never reused, and never 0 */
} sim_handle_t;

typedef enum { SIM_PUT, SIM_GET, SIM_ATOMIC, SIM_FETCH, SIM_COMPARE_SWAP } sim_kind_t;

typedef struct {
    sim_kind_t kind;
    sim_endpoint_t *endpoint;
    char *local;
    uint64_t remote;
    size_t size;
    sim_handle_t local_handle, remote_handle; /* copies; a key of 0 means none */

    mca_btl_base_atomic_op_t op;
    uint64_t operand, compare;
    bool is_float;

    mca_btl_base_rdma_completion_fn_t callback;
    mca_btl_base_registration_handle_t *callback_handle;
    void *context, *data;
} sim_operation_t;

extern sim_config_t sim_config;
extern mca_btl_base_module_t sim_module;
SIM_EXPORT extern sim_probe_t mca_btl_sim_probe;

#define SIM_COUNT(counter, amount) \
    __atomic_fetch_add(&mca_btl_sim_probe.counter, (amount), __ATOMIC_RELAXED)

/* component.c */
__attribute__((noreturn, format(printf, 1, 2))) void sim_violation(const char *format, ...);

/* profiles.c */
void sim_traits_register(const mca_base_component_t *component);
void sim_traits_resolve(void);

/* memory.c */
void sim_memory_open(void);
void sim_memory_close(void);
void sim_memory_adopt(sim_endpoint_t *endpoint);
mca_btl_base_registration_handle_t *sim_register(mca_btl_base_module_t *btl,
                                                 sim_endpoint_t *endpoint, void *base, size_t size,
                                                 uint32_t access);
int sim_deregister(mca_btl_base_module_t *btl, mca_btl_base_registration_handle_t *handle);
sim_handle_t sim_handle_read(const mca_btl_base_registration_handle_t *handle);
char *sim_local_memory(const sim_operation_t *operation);
void sim_remote_check(const sim_operation_t *operation);
void sim_remote_transfer(const sim_operation_t *operation, char *local, size_t offset, size_t size);
uint64_t sim_remote_atomic(const sim_operation_t *operation);

/* arithmetic.c */
uint64_t sim_atomic_result(const sim_operation_t *operation, uint64_t old);

/* queue.c */
void sim_queue_open(void);
void sim_queue_close(void);
int sim_queue_submit(const sim_operation_t *operation);
int sim_progress(void);
int sim_flush(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint);

/* operations.c */
void sim_operations_install(mca_btl_base_module_t *btl);

#endif
