/* Preloaded into every rank of every test: aborts unless each new window is served by osc-rdma on
 * the routes that the set-up means to test. A job that fell back to another would pass otherwise.
 *
 * ROUTES_ONE_HOST and ROUTES_MANY_HOSTS say what to expect of a window that lies on one host and
 * of one that does not, as "self=direct,mapped=direct,unmapped=copy,remote=message,btl=".
 * "mapped" is the same-node route of an allocated window, or one created over large blocks from
 * MPI_Alloc_mem, and "unmapped" that of any other. Values are shell patterns. What was checked is
 * appended to the file ROUTES_EVIDENCE. */
#include <fcntl.h>
#include <fnmatch.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { TEXT = 256, HOST_NAME = 72, MOST_WORDS = 64, MOST_BLOCKS = 8192, LARGE = 1 << 16 };

extern char **environ;

typedef enum { UNMAPPED, MAPPED } memory_t;

typedef struct {
    bool on_node, remote;
    memory_t created; /* what a created window's memory is, over the node */
} peers_t;

typedef enum { EMPTY, PRIVATE, MAPPABLE } kind_t;

typedef struct {
    char host[HOST_NAME];
    kind_t kind;
} member_t;

static struct {
    _Atomic(char *) base;
    MPI_Aint size;
} large_blocks[MOST_BLOCKS];

static atomic_bool checked_a_window;

/* The program may have asked for errors to be returned, so this must not go through MPI. */
_Noreturn static void fail(const char *what, const char *got, const char *expected)
{
    fprintf(stderr, "route check failed: %s is \"%s\", expected \"%s\"\n", what, got, expected);
    _exit(EXIT_FAILURE);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (NULL == value) {
        fail(name, "", "a value");
    }
    return value;
}

static void record(const char *what, const char *detail)
{
    int file = open(setting("ROUTES_EVIDENCE"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (file >= 0) {
        dprintf(file, "%s %s\n", what, detail);
        close(file);
    }
}

/* Appends `label` and the value of `key` in `expected` to `pattern`. */
static void append_expected(char *pattern, const char *label, const char *expected, const char *key)
{
    const char *entry = expected;
    while (0 != strncmp(entry, key, strlen(key)) || '=' != entry[strlen(key)]) {
        entry = strchr(entry, ',');
        if (NULL == entry++) {
            fail("the expectation", expected, key);
        }
    }
    const char *value = entry + strlen(key) + 1;
    size_t used = strlen(pattern);
    snprintf(pattern + used, TEXT - used, "%s%.*s", label, (int) strcspn(value, ","), value);
}

EXPORT int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base)
{
    const int status = PMPI_Alloc_mem(size, info, base);
    for (int i = 0; i < MOST_BLOCKS && MPI_SUCCESS == status && size >= LARGE; i++) {
        if (atomic_compare_exchange_strong(&large_blocks[i].base, &(char *){NULL},
                                           *(char **) base)) {
            large_blocks[i].size = size;
            break;
        }
    }
    return status;
}

EXPORT int MPI_Free_mem(void *base)
{
    for (int i = 0; i < MOST_BLOCKS && NULL != base; i++) {
        if (base == large_blocks[i].base) {
            large_blocks[i].base = NULL;
            break;
        }
    }
    return PMPI_Free_mem(base);
}

static kind_t kind_of(const char *base, MPI_Aint size)
{
    for (int i = 0; i < MOST_BLOCKS && 0 != size; i++) {
        const char *block = large_blocks[i].base;
        if (NULL != block && base >= block && base + size <= block + large_blocks[i].size) {
            return MAPPABLE;
        }
    }
    return 0 != size ? PRIVATE : EMPTY;
}

/* It may open a socket, which must not take the place of an output that the program has closed. */
static void gather_members(const member_t *mine, member_t *all, MPI_Comm comm)
{
    int plugs[STDERR_FILENO + 1], count = 0, plug;
    while ((plug = open("/dev/null", O_RDONLY)) >= 0 && plug <= STDERR_FILENO) {
        plugs[count++] = plug;
    }
    if (plug >= 0) {
        close(plug);
    }
    PMPI_Allgather(mine, sizeof *mine, MPI_BYTE, all, sizeof *mine, MPI_BYTE, comm);
    while (count > 0) {
        close(plugs[--count]);
    }
}

/* Collective. It runs before the window is created, so that it hides no race that follows. */
static peers_t find_peers(MPI_Comm comm, kind_t kind)
{
    peers_t peers = {false, false, UNMAPPED};
    int inter = 1, rank, size;
    if (MPI_COMM_NULL != comm) {
        PMPI_Comm_test_inter(comm, &inter);
    }
    if (inter) {
        return peers; /* The creation is about to fail. */
    }
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    member_t mine = {.kind = kind}, all[size];
    bool some_mappable = false, some_private = false;
    gethostname(mine.host, sizeof mine.host - 1);
    gather_members(&mine, all, comm);
    for (int other = 0; other < size; other++) {
        bool same_host = 0 == strcmp(all[other].host, mine.host);
        peers.on_node |= same_host && other != rank;
        peers.remote |= !same_host;
        some_mappable |= same_host && MAPPABLE == all[other].kind;
        some_private |= same_host && other != rank && PRIVATE == all[other].kind;
    }
    peers.created = some_mappable && !some_private ? MAPPED : UNMAPPED;
    return peers;
}

static void require_info(MPI_Info info, const char *key, const char *pattern, char *value)
{
    int found;
    value[0] = '\0';
    PMPI_Info_get(info, key, TEXT - 1, value, &found);
    if (0 != fnmatch(pattern, value, 0)) {
        fail(key, value, pattern);
    }
}

static int check(int status, const MPI_Win *win, memory_t memory, peers_t peers)
{
    if (MPI_SUCCESS != status) {
        return status;
    }
    const char *expected = setting(peers.remote ? "ROUTES_MANY_HOSTS" : "ROUTES_ONE_HOST");
    char routes[TEXT] = "", btl[TEXT] = "", value[TEXT];
    append_expected(routes, "self:", expected, "self");
    if (peers.on_node) {
        append_expected(routes, ",node:", expected, MAPPED == memory ? "mapped" : "unmapped");
    }
    if (peers.remote) {
        append_expected(routes, ",remote:", expected, "remote");
    }
    append_expected(btl, "", expected, "btl");

    MPI_Info info;
    PMPI_Win_get_info(*win, &info);
    require_info(info, "osc_rdma_btl", btl, value);
    require_info(info, "osc_rdma_routes", routes, value);
    PMPI_Info_free(&info);
    if (!atomic_exchange(&checked_a_window, true)) {
        record("checked", value);
    }
    return status;
}

EXPORT int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                          MPI_Win *win)
{
    peers_t peers = find_peers(comm, kind_of(base, size));
    return check(PMPI_Win_create(base, size, unit, info, comm, win), win, peers.created, peers);
}

EXPORT int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    peers_t peers = find_peers(comm, EMPTY);
    return check(PMPI_Win_create_dynamic(info, comm, win), win, UNMAPPED, peers);
}

EXPORT int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                            MPI_Win *win)
{
    peers_t peers = find_peers(comm, EMPTY);
    return check(PMPI_Win_allocate(size, unit, info, comm, base, win), win, MAPPED, peers);
}

EXPORT int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                                   void *base, MPI_Win *win)
{
    peers_t peers = find_peers(comm, EMPTY);
    return check(PMPI_Win_allocate_shared(size, unit, info, comm, base, win), win, MAPPED, peers);
}

#if MPI_VERSION >= 4
EXPORT int MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                            MPI_Win *win)
{
    peers_t peers = find_peers(comm, kind_of(base, size));
    return check(PMPI_Win_create_c(base, size, unit, info, comm, win), win, peers.created, peers);
}

EXPORT int MPI_Win_allocate_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                              void *base, MPI_Win *win)
{
    peers_t peers = find_peers(comm, EMPTY);
    return check(PMPI_Win_allocate_c(size, unit, info, comm, base, win), win, MAPPED, peers);
}
#endif

static void append_word(char **words, int *used, const char *word)
{
    if (MOST_WORDS == *used) {
        fail("a spawned command", "too long", "fewer arguments");
    }
    words[(*used)++] = (char *) word;
}

/* Spawned ranks get none of this rank's environment, and must join in its checks. */
EXPORT int MPI_Comm_spawn(const char *command, char *arguments[], int count, MPI_Info info,
                          int root, MPI_Comm comm, MPI_Comm *children, int errors[])
{
    static const char *const passed_on[] = {"LD_PRELOAD=", "ROUTES_", "ASAN_", "UBSAN_", "TSAN_"};
    char *words[MOST_WORDS + 1] = {NULL};
    int used = 0;
    for (char **entry = environ; NULL != *entry; entry++) {
        for (size_t i = 0; i < sizeof passed_on / sizeof passed_on[0]; i++) {
            if (0 == strncmp(*entry, passed_on[i], strlen(passed_on[i]))) {
                append_word(words, &used, *entry);
            }
        }
    }
    append_word(words, &used, command);
    for (; MPI_ARGV_NULL != arguments && NULL != *arguments; arguments++) {
        append_word(words, &used, *arguments);
    }
    return PMPI_Comm_spawn("env", words, count, info, root, comm, children, errors);
}

EXPORT int MPI_Finalize(void)
{
    if (!checked_a_window) {
        record("idle", "(this rank made no window)");
    }
    return PMPI_Finalize();
}
