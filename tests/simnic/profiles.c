/* The profiles, and the MCA parameters that override single traits. */
#include "sim.h"

#include <stddef.h>
#include <string.h>

#define SUPPORTS(name) MCA_BTL_ATOMIC_SUPPORTS_##name

enum {
    MINIMAL_ATOMICS = SUPPORTS(ADD) | SUPPORTS(CSWAP),
    OFI_ATOMICS = MINIMAL_ATOMICS | SUPPORTS(SWAP) | SUPPORTS(32BIT),
    UCT_ATOMICS = OFI_ATOMICS | SUPPORTS(AND) | SUPPORTS(OR) | SUPPORTS(XOR),
    ALL_ATOMICS = UCT_ATOMICS | SUPPORTS(LAND) | SUPPORTS(LOR) | SUPPORTS(LXOR) | SUPPORTS(MIN)
                  | SUPPORTS(MAX) | SUPPORTS(FLOAT),
    UGNI_ATOMICS = ALL_ATOMICS & ~SUPPORTS(SWAP),
    FROM_PROFILE = -1,
};

static const struct {
    const char *name;
    sim_traits_t traits;
} profiles[] = {
    {"full",
     {.atomic_flags = ALL_ATOMICS,
      .nonfetching_atomics = 1,
      .double_add = 1,
      .put_limit = 1 << 30,
      .get_limit = 1 << 30,
      .handle_size = 24,
      .remote_completion = 1,
      .queue_depth = 1024}},
    {"ofi",
     {.hostile = 1,
      .atomic_flags = OFI_ATOMICS,
      .nonfetching_atomics = 1,
      .put_limit = 32768,
      .get_limit = 32768,
      .handle_size = 24,
      .remote_completion = 1,
      .flush = 1,
      .queue_depth = 64}},
    /* btl/uct calls a short put back as soon as it is posted, so this promises nothing more. */
    {"uct",
     {.hostile = 1,
      .atomic_flags = UCT_ATOMICS,
      .nonfetching_atomics = 1,
      .put_limit = 16384,
      .get_limit = 12000,
      .put_threshold = 256,
      .get_threshold = 128,
      .handle_size = 44,
      .flush = 1,
      .early_endpoint_flush = 1,
      .queue_depth = 48,
      .busy_puts = 1}},
    {"ugni",
     {.hostile = 1,
      .atomic_flags = UGNI_ATOMICS,
      .nonfetching_atomics = 1,
      .ugni_commands = 1,
      .put_limit = 65536,
      .get_limit = 16384,
      .get_alignment = 4,
      .put_threshold = 4096,
      .handle_size = 32,
      .remote_completion = 1,
      .queue_depth = 32}},
    {"efa",
     {.hostile = 1,
      .put_limit = 32768,
      .get_limit = 32768,
      .handle_size = 24,
      .remote_completion = 1,
      .flush = 1,
      .queue_depth = 64}},
    {"minimal",
     {.hostile = 1,
      .atomic_flags = MINIMAL_ATOMICS,
      .put_limit = 4096,
      .get_limit = 2048,
      .get_alignment = 8,
      .handle_size = MCA_BTL_REG_HANDLE_MAX_SIZE,
      .flush = 1,
      .queue_depth = 16}},
};

static const struct {
    const char *name;
    size_t offset;
    const char *help;
} traits[] = {
#define TRAIT(name) #name, offsetof(sim_traits_t, name)
    {TRAIT(hostile), "Delay, reorder, tear and refuse operations at random"},
    {TRAIT(atomic_flags), "The MCA_BTL_ATOMIC_SUPPORTS_* bits"},
    {TRAIT(nonfetching_atomics), "Offer btl_atomic_op"},
    {TRAIT(double_add), "Add 64-bit floats; else answer OPAL_ERR_NOT_AVAILABLE"},
    {TRAIT(ugni_commands), "Lack the atomics that btl/ugni lacks, and take logical ops as bitwise"},
    {TRAIT(put_limit), "Bytes in the largest put"},
    {TRAIT(get_limit), "Bytes in the largest get"},
    {TRAIT(put_alignment), "Alignment of a put's two addresses and its size"},
    {TRAIT(get_alignment), "Alignment of a get's two addresses and its size"},
    {TRAIT(put_threshold), "Bytes in the largest put that needs no local handle"},
    {TRAIT(get_threshold), "Bytes in the largest get or fetch that needs no local handle"},
    {TRAIT(handle_size), "Bytes in a registration handle, from 24 to 256"},
    {TRAIT(remote_completion), "A callback means that the data has landed"},
    {TRAIT(flush), "Offer btl_flush; implied without remote_completion"},
    {TRAIT(early_endpoint_flush), "A flush of one endpoint may return having done nothing"},
    {TRAIT(queue_depth), "Operations in flight before the NIC is out of resources"},
    {TRAIT(busy_puts), "Turn puts away with OPAL_ERR_RESOURCE_BUSY"},
    {TRAIT(odd_peers_only), "Reach only the ranks at an odd distance, and so not oneself"},
};

enum {
    PROFILE_COUNT = sizeof profiles / sizeof profiles[0],
    TRAIT_COUNT = sizeof traits / sizeof traits[0],
};

static int overrides[TRAIT_COUNT];

void sim_traits_register(const mca_base_component_t *component)
{
    for (int i = 0; i < TRAIT_COUNT; i++) {
        overrides[i] = FROM_PROFILE;
        mca_base_component_var_register(component, traits[i].name, traits[i].help,
                                        MCA_BASE_VAR_TYPE_INT, NULL, 0, 0, OPAL_INFO_LVL_9,
                                        MCA_BASE_VAR_SCOPE_READONLY, &overrides[i]);
    }
}

static const sim_traits_t *choose_profile(const char *name)
{
    sim_config.profile_name = name;
    for (int i = 0; i < PROFILE_COUNT; i++) {
        if (0 == strcmp(profiles[i].name, name)) {
            sim_config.profile_name = profiles[i].name;
            return &profiles[i].traits;
        }
    }
    sim_violation("no such profile; there are full, ofi, uct, ugni, efa and minimal");
}

void sim_traits_resolve(void)
{
    sim_traits_t *chosen = &sim_config.traits;
    *chosen = *choose_profile(sim_config.profile);
    for (int i = 0; i < TRAIT_COUNT; i++) {
        if (FROM_PROFILE != overrides[i]) {
            memcpy((char *) chosen + traits[i].offset, &overrides[i], sizeof(int));
        }
    }
    chosen->flush |= !chosen->remote_completion;
    if (chosen->handle_size < (int) sizeof(sim_handle_t)
        || chosen->handle_size > MCA_BTL_REG_HANDLE_MAX_SIZE || chosen->queue_depth < 1
        || chosen->put_limit < 1 || chosen->get_limit < 1
        || (chosen->atomic_flags & SUPPORTS(GLOB))) {
        sim_violation("cannot simulate that handle_size, queue_depth, limit or atomic_flags");
    }
}
