/* SPDX-License-Identifier: BSD-3-Clause */
/* What the engine keeps for each device of the process, and its share of progress. */
#include "engine/nic.h"

#include "common/settings.h"
#include "engine/batch.h"
#include "engine/engine.h"

enum {
    SMALL_STAGES = 256,
    LARGE_STAGES = 32,
    MOST_TRANSFERS = 1024,
    POOL_ALIGNMENT = 4096,
    /* A software NIC copies slowly from the start of a page to a block from malloc, which lies just
     * past one: see osc_rdma_move_long(). */
    POOL_SKEW = 2048,
    /* Turns of progress after which the program seems to be waiting for something else. */
    IDLE_TURNS = 256,
    BUSY_TURNS = 8,
};

static osc_rdma_nic_t *nics;
static osc_rdma_thread_lock_t nics_lock;

static void note_work(osc_rdma_nic_t *nic)
{
    OSC_RDMA_POKE(&nic->has_work, NULL != nic->open_put.transfer
                                      || !opal_list_is_empty(&nic->arriving)
                                      || !opal_list_is_empty(&nic->open_batches)
                                      || !opal_list_is_empty(&nic->running_batches));
}

int osc_rdma_nic_advance(osc_rdma_nic_t *nic)
{
    assert(osc_rdma_holds(&nic->lock));
    const int events = osc_rdma_transfers_finish(nic);
    return opal_list_is_empty(&nic->running_batches) ? events : events + osc_rdma_batches_step(nic);
}

void osc_rdma_nic_wait(osc_rdma_nic_t *nic, osc_rdma_wait_t *wait)
{
    /* Work on our own memory may end as it is posted, and so keep us from ever polling. */
    if (0 == osc_rdma_nic_advance(nic) || 0 == ++nic->busy_turns % BUSY_TURNS) {
        osc_rdma_wait_unlocked(wait, &nic->lock);
    }
}

/* Nobody may leave MPI with a lock or a lease, so this stays until they are done. It polls only the
 * device, since it runs inside progress. */
static void run_idle_batches(osc_rdma_nic_t *nic)
{
    const uint64_t last = osc_rdma_batches_start_idle(nic);
    while (osc_rdma_batches_are_running(nic, last)) {
        osc_rdma_thread_unlock(&nic->lock);
        nic->device->driver.poll(nic->device);
        if (opal_progress_yield_when_idle) {
            sched_yield();
        }
        osc_rdma_thread_lock(&nic->lock);
        (void) osc_rdma_nic_advance(nic);
    }
}

static int progress_on(osc_rdma_nic_t *nic)
{
    if ((opal_lifo_is_empty(&nic->ended) && !OSC_RDMA_PEEK(&nic->has_work))
        || !osc_rdma_thread_trylock(&nic->lock)) {
        return 0;
    }
    const int events = osc_rdma_nic_advance(nic);
    (void) osc_rdma_open_put_try_post(nic);
    if (!opal_list_is_empty(&nic->open_batches) && ++nic->idle_turns >= IDLE_TURNS
        && opal_list_is_empty(&nic->running_batches) && NULL != nic->device->driver.poll) {
        nic->idle_turns = 0;
        run_idle_batches(nic);
    }
    note_work(nic);
    /* Open MPI takes the answer to a look at a lock for progress, and so would not yield. */
    const bool yields = nic->found_lock_held && opal_progress_yield_when_idle;
    nic->found_lock_held = false;
    osc_rdma_thread_unlock(&nic->lock);
    if (yields) {
        sched_yield();
    }
    return events;
}

static int progress(void)
{
    int events = 0;
    for (osc_rdma_nic_t *nic = OSC_RDMA_LOAD(&nics); NULL != nic; nic = nic->next) {
        events += progress_on(nic);
    }
    return events;
}

void osc_rdma_nic_poll(osc_rdma_iface_t *iface)
{
    osc_rdma_nic_t *nic = ((osc_rdma_nic_iface_t *) iface)->nic;
    nic->device->driver.poll(nic->device);
    if ((!opal_lifo_is_empty(&nic->ended) || OSC_RDMA_PEEK(&nic->has_work))
        && osc_rdma_thread_trylock(&nic->lock)) {
        (void) osc_rdma_nic_advance(nic);
        osc_rdma_thread_unlock(&nic->lock);
    }
}

static void free_nic(osc_rdma_nic_t *nic)
{
    if (NULL != nic->pool_registration) {
        nic->device->driver.deregister(nic->device, nic->pool_registration);
    }
    OBJ_DESTRUCT(&nic->transfers);
    OBJ_DESTRUCT(&nic->batches);
    free(nic->stages);
    free(nic->pool);
    free(nic);
}

static bool fill_pool(osc_rdma_nic_t *nic)
{
    osc_rdma_device_t *device = nic->device;
    const size_t large = OPAL_ALIGN(nic->large_stage + 2 * OSC_RDMA_LARGEST_GET_ALIGNMENT,
                                    OSC_RDMA_SMALL_STAGE, size_t);
    const size_t bytes = OPAL_ALIGN(POOL_SKEW + (size_t) SMALL_STAGES * OSC_RDMA_SMALL_STAGE
                                        + LARGE_STAGES * large,
                                    POOL_ALIGNMENT, size_t);
    nic->pool = aligned_alloc(POOL_ALIGNMENT, bytes);
    nic->stages = calloc(SMALL_STAGES + LARGE_STAGES, sizeof(osc_rdma_stage_t));
    if (NULL == nic->pool || NULL == nic->stages
        || (device->needs_keys
            && NULL
                   == (nic->pool_registration = device->driver.register_memory(
                           device, (osc_rdma_extent_t){(uintptr_t) nic->pool, bytes}, true,
                           true)))) {
        return false;
    }
    char *next = nic->pool + POOL_SKEW;
    for (int i = 0; i < SMALL_STAGES + LARGE_STAGES; i++) {
        osc_rdma_stage_t *stage = &nic->stages[i];
        OBJ_CONSTRUCT(&stage->item, opal_list_item_t);
        stage->large = i < LARGE_STAGES;
        stage->bytes = next;
        opal_list_append(&nic->free_stages[stage->large], &stage->item);
        next += stage->large ? large : OSC_RDMA_SMALL_STAGE;
    }
    return true;
}

static bool init_free_list(opal_free_list_t *list, size_t bytes, int most, int growth)
{
    return OPAL_SUCCESS
           == opal_free_list_init(list, bytes, OSC_RDMA_CACHE_LINE,
                                  OBJ_CLASS(opal_free_list_item_t), 0, 0, growth, most, growth,
                                  NULL, 0, NULL, NULL, NULL);
}

static osc_rdma_nic_t *new_nic(osc_rdma_device_t *device)
{
    osc_rdma_nic_t *nic = calloc(1, sizeof *nic);
    if (NULL == nic) {
        return NULL;
    }
    opal_list_t *lists[] = {&nic->free_stages[false], &nic->free_stages[true], &nic->arriving,
                            &nic->open_batches, &nic->running_batches};
    for (size_t i = 0; i < OSC_RDMA_LENGTH(lists); i++) {
        OBJ_CONSTRUCT(lists[i], opal_list_t);
    }
    OBJ_CONSTRUCT(&nic->transfers, opal_free_list_t);
    OBJ_CONSTRUCT(&nic->batches, opal_free_list_t);
    OBJ_CONSTRUCT(&nic->ended, opal_lifo_t);
    nic->device = device;
    nic->large_stage = osc_rdma_settings.buffer_size;
    if (!init_free_list(&nic->transfers, sizeof(osc_rdma_transfer_t), MOST_TRANSFERS, 32)
        || !init_free_list(&nic->batches, sizeof(osc_rdma_nic_batch_t), -1, 1) || !fill_pool(nic)
        || (NULL == nics && OPAL_SUCCESS != opal_progress_register(progress))) {
        free_nic(nic);
        return NULL;
    }
    return nic;
}

osc_rdma_nic_t *osc_rdma_nic_of(osc_rdma_device_t *device)
{
    osc_rdma_thread_lock(&nics_lock);
    osc_rdma_nic_t *nic = nics;
    while (NULL != nic && nic->device != device) {
        nic = nic->next;
    }
    if (NULL == nic && NULL != (nic = new_nic(device))) {
        nic->next = nics;
        OSC_RDMA_STORE(&nics, nic);
    }
    osc_rdma_thread_unlock(&nics_lock);
    return nic;
}

void osc_rdma_engine_finalize(void)
{
    if (NULL != nics) {
        (void) opal_progress_unregister(progress);
    }
    while (NULL != nics) {
        osc_rdma_nic_t *nic = nics;
        nics = nic->next;
        free_nic(nic);
    }
}
