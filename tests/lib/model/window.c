#include "model/window.h"

enum { GUARD_BYTE = 0x5c };

/* The whole job, or halves of it, in either order. A shared window needs one node. */
static MPI_Comm random_communicator(model_t *model)
{
    int rank, size;
    MPI_Comm comm;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int key = one_in(&model->random, 3) ? size - rank : rank;
    const int color = one_in(&model->random, 8) ? rank % 2 : 0;
    if (FLAVOR_SHARED == model->flavor) {
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, key, MPI_INFO_NULL, &comm);
    } else {
        MPI_Comm_split(MPI_COMM_WORLD, color, key, &comm);
    }
    return comm;
}

static bool maybe_hint(model_t *model, MPI_Info info, int odds, const char *key, const char *value)
{
    const bool given = one_in(&model->random, odds);
    if (given) {
        MPI_Info_set(info, key, value);
    }
    return given;
}

/* Chooses the hints, and sizes and units that keep them. */
static MPI_Info plan_window(model_t *model)
{
    static const int units[] = {1, 1, 1, 2, 3, 4, 8, 16};
    random_t *random = &model->random;
    MPI_Info info;
    MPI_Info_create(&info);
    model->no_locks = maybe_hint(model, info, 8, "no_locks", "true");
    model->same_op = maybe_hint(model, info, 8, "accumulate_ops", "same_op");
    model->single_intrinsic = maybe_hint(model, info, 4, "acc_single_intrinsic", "true");
    model->unordered = maybe_hint(model, info, 6, "accumulate_ordering", "none");
    if (!model->unordered) {
        maybe_hint(model, info, 4, "accumulate_ordering", "waw,war,raw,rar");
    }
    maybe_hint(model, info, 2, "osc_rdma_lenient", one_in(random, 2) ? "true" : "false");
    maybe_hint(model, info, 2, "alloc_shared_noncontig", "true");
    const bool same_size = maybe_hint(model, info, 6, "same_size", "true");
    const bool same_unit = maybe_hint(model, info, 6, "same_disp_unit", "true");

    const int most = one_in(random, 5) ? (2 << 20) / (model->size + 4) : 4096;
    for (int rank = 0; rank < model->size; rank++) {
        target_t *target = &model->targets[rank];
        *target = (target_t){.size
                             = rank > 0 && one_in(random, 8) ? 0 : 64 + random_below(random, most)};
        target->unit = FLAVOR_DYNAMIC == model->flavor ? 1 : units[random_below(random, 8)];
        target->size = same_size ? model->targets[0].size : target->size;
        target->unit = same_unit ? model->targets[0].unit : target->unit;
        target->expected = allocate((size_t) target->size);
        random_fill(random, target->expected, (size_t) target->size);
        target->region_count = FLAVOR_DYNAMIC != model->flavor;
        target->region_end[0] = target->size;
    }
    return info;
}

/* Gives the window its handle and, if the flavor has MPI allocate it, its memory and contents. */
static void open_handle(model_t *model)
{
    const target_t *mine = &model->targets[model->rank];
    MPI_Info info = model->info;
    if (FLAVOR_ALLOCATE == model->flavor) {
        MPI_Win_allocate(mine->size, mine->unit, info, model->comm, &model->base, &model->win);
    } else if (FLAVOR_SHARED == model->flavor) {
        MPI_Win_allocate_shared(mine->size, mine->unit, info, model->comm, &model->base,
                                &model->win);
    } else if (FLAVOR_CREATE == model->flavor) {
        MPI_Win_create(model->base, mine->size, mine->unit, info, model->comm, &model->win);
    } else {
        MPI_Win_create_dynamic(info, model->comm, &model->win);
    }
    if (NULL == model->allocation && mine->size > 0) {
        memcpy(model->base, mine->expected, (size_t) mine->size);
    }
}

static void allocate_own_memory(model_t *model)
{
    const target_t *mine = &model->targets[model->rank];
    model->guard = GUARD + (one_in(&model->random, 6) ? random_below(&model->random, 16) : 0);
    const size_t bytes = (size_t) mine->size + 2 * (size_t) model->guard;
    model->allocation = memset(allocate(bytes), GUARD_BYTE, bytes);
    model->base = memcpy(model->allocation + model->guard, mine->expected, (size_t) mine->size);
}

static void exchange_addresses(model_t *model)
{
    MPI_Aint address, addresses[MAX_MODEL_RANKS];
    MPI_Get_address(model->base, &address);
    MPI_Allgather(&address, 1, MPI_AINT, addresses, 1, MPI_AINT, model->comm);
    for (int rank = 0; rank < model->size; rank++) {
        model->targets[rank].address = addresses[rank];
    }
}

void window_make(model_t *model)
{
    model->flavor = model->round % FLAVOR_COUNT;
    model->comm = random_communicator(model);
    MPI_Comm_rank(model->comm, &model->rank);
    MPI_Comm_size(model->comm, &model->size);
    model->info = plan_window(model);
    model->allocation = NULL;
    model->guard = 0;
    if (FLAVOR_CREATE == model->flavor || FLAVOR_DYNAMIC == model->flavor) {
        allocate_own_memory(model);
    }
    open_handle(model);
    if (FLAVOR_DYNAMIC == model->flavor) {
        exchange_addresses(model);
        window_reattach(model);
    }
}

void window_remake(model_t *model)
{
    MPI_Win_free(&model->win);
    if (NULL != model->allocation) {
        window_check(model);
    }
    open_handle(model);
    if (FLAVOR_DYNAMIC == model->flavor) {
        for (int rank = 0; rank < model->size; rank++) {
            model->targets[rank].region_count = 0;
        }
        window_reattach(model);
    }
}

/* Cuts the memory into pieces at any byte, and leaves some of them out. */
static void plan_regions(target_t *target, random_t *random)
{
    const int pieces = 1 + random_below(random, MAX_REGIONS);
    target->region_count = 0;
    for (int piece = 0, start = 0; piece < pieces && start < target->size; piece++) {
        const int left = target->size - start;
        const bool hole = pieces > 1 && one_in(random, 4);
        int length = hole ? random_size(random, left) : 1 + random_below(random, left);
        length = piece == pieces - 1 ? left : length;
        if (!hole) {
            target->region_start[target->region_count] = start;
            target->region_end[target->region_count++] = start + length;
        }
        start += length;
    }
}

static void detach_all(model_t *model)
{
    const target_t *mine = &model->targets[model->rank];
    for (int i = 0; i < mine->region_count; i++) {
        MPI_Win_detach(model->win, model->base + mine->region_start[i]);
    }
}

void window_reattach(model_t *model)
{
    for (int rank = 0; rank < model->size; rank++) {
        target_t *target = &model->targets[rank];
        if (target->region_count > 0 && one_in(&model->random, 2)) {
            continue;
        }
        if (rank == model->rank) {
            detach_all(model);
        }
        plan_regions(target, &model->random);
        for (int i = target->region_count - 1; rank == model->rank && i >= 0; i--) {
            MPI_Win_attach(model->win, model->base + target->region_start[i],
                           target->region_end[i] - target->region_start[i]);
        }
    }
    MPI_Barrier(model->comm);
}

bool is_exposed(const target_t *target, int start, int length, bool whole)
{
    const int end = start + length;
    for (int i = 0; i < target->region_count; i++) {
        if (target->region_start[i] <= start && start < target->region_end[i]) {
            if (end <= target->region_end[i] || whole) {
                return end <= target->region_end[i];
            }
            start = target->region_end[i];
        }
    }
    return false;
}

static void report_memory(const model_t *model, long byte)
{
    const target_t *mine = &model->targets[model->rank];
    const unsigned got = (unsigned char) model->base[byte],
                   due = (unsigned char) mine->expected[byte];
    for (int i = 0; i < mine->cell_count; i++) {
        const cell_t *cell = &mine->cells[i];
        if (cell->start <= byte && byte < cell->start + cell->slots * cell->element->extent) {
            fail(model, "window byte %ld is %#x, not %#x, in a %s cell of %d %s (%s) from byte %d",
                 byte, got, due, role_names[cell->role], cell->slots, cell->element->name,
                 ops[cell->op].name, cell->start);
        }
    }
    fail(model, "window byte %ld, which nothing accessed, is %#x, not %#x", byte, got, due);
}

void window_check(model_t *model)
{
    const target_t *mine = &model->targets[model->rank];
    for (int i = 0; i < mine->cell_count; i++) {
        const cell_t *cell = &mine->cells[i];
        for (int slot = 0; cell->updates > 0 && ROLE_COPIED != cell->role && slot < cell->slots;
             slot++) {
            element_normalise(cell->element,
                              model->base + cell->start + (ptrdiff_t) slot * cell->element->extent);
        }
    }
    const long byte = first_difference(model->base, mine->expected, (size_t) mine->size);
    if (byte >= 0 && !model->has_race) {
        report_memory(model, byte);
    }
    for (int i = 0; i < model->guard; i++) {
        if (GUARD_BYTE != model->base[-1 - i] || GUARD_BYTE != model->base[mine->size + i]) {
            fail(model, "a guard byte %d outside the window was written", i + 1);
        }
    }
}

void window_free(model_t *model)
{
    uint64_t balance;
    MPI_Allreduce(&model->ticket_balance, &balance, 1, MPI_UINT64_T, MPI_SUM, model->comm);
    if (0 != balance && !model->has_race) {
        fail(model,
             "in some phase, concurrent fetch-and-adds did not each see a value of their own");
    }
    if (FLAVOR_DYNAMIC == model->flavor && one_in(&model->random, 2)) {
        detach_all(model);
    }
    MPI_Win_free(&model->win);
    if (NULL != model->allocation) {
        window_check(model);
    }
    MPI_Info_free(&model->info);
    MPI_Comm_free(&model->comm);
    free(model->allocation);
    for (int rank = 0; rank < model->size; rank++) {
        free(model->targets[rank].expected);
    }
}
