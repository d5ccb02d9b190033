#include "model/state.h"

#include <stdarg.h>

static const char *const flavor_names[] = {"allocate", "create", "dynamic", "shared"};
static const char *const epoch_names[] = {"fence",
                                          "pscw",
                                          "lock_all",
                                          "lock",
                                          "many locks",
                                          "lock and lock_all",
                                          "many locks and lock_all"};
const char *const call_names[] = {
    "put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap", "increment"};
const char *const role_names[]
    = {"idle", "copied", "owned", "read", "reduced", "tickets", "guarded"};

bool is_passive(const model_t *model)
{
    return model->epoch >= EPOCH_LOCK_ALL;
}

bool is_mixed(const model_t *model)
{
    return model->epoch >= EPOCH_MIXED;
}

const char *environment(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return NULL == value ? otherwise : value;
}

void fail(const model_t *model, const char *format, ...)
{
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr,
            "model FAILED: MODEL_SEED=%" PRIu64
            " MODEL_ROUND=%d btl_sim_profile=%s btl_sim_seed=%s\n"
            "  rank %d of %d, %s window%s%s%s, phase %d (%s): %s\n",
            model->seed, model->round, environment("OMPI_MCA_btl_sim_profile", "-"),
            environment("OMPI_MCA_btl_sim_seed", "-"), model->rank, model->size,
            flavor_names[model->flavor], model->single_intrinsic ? ", acc_single_intrinsic" : "",
            model->unordered ? ", unordered" : "", model->same_op ? ", same_op" : "", model->phase,
            epoch_names[model->epoch], what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

long first_difference(const char *a, const char *b, size_t size)
{
    if (0 == size || 0 == memcmp(a, b, size)) {
        return -1;
    }
    long index = 0;
    while (a[index] == b[index]) {
        index++;
    }
    return index;
}

char *buffer_element(const action_t *action, const buffer_t *buffer, char *image, int i)
{
    return image + GUARD + (size_t) buffer->shape.slots[i] * (size_t) action->cell->element->extent;
}
