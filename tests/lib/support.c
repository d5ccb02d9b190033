#include "support.h"

void check_at_most(long double got, long double most, const char *what, const char *file, int line)
{
    check_equal(got > most ? got : most, most, what, file, line);
}

void check_text(const char *got, const char *expected, const char *what, const char *file, int line)
{
    if (0 != strcmp(got, expected)) {
        fprintf(stderr, "%s is \"%s\", not \"%s\"\n", what, got, expected);
        check_equal(false, true, "the texts are equal", file, line);
    }
}

int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

int rank_before_init(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (NULL == rank) {
        fprintf(stderr, "this test needs Open MPI's mpirun\n");
        abort();
    }
    return (int) strtol(rank, NULL, 10);
}

bool mca_is(const char *name, const char *value)
{
    char variable[128];
    snprintf(variable, sizeof variable, "OMPI_MCA_%s", name);
    const char *given = getenv(variable);
    return NULL != given && 0 == strcmp(given, value);
}

void init_threads(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
}

void init_alone(void)
{
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    setenv("OMPI_MCA_osc", "sm", 1);
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    MPI_Init(NULL, NULL);
}

int skip(const char *why)
{
    printf("skipped: %s\n", why);
    fflush(stdout);
    MPI_Finalize();
    return SKIPPED;
}

void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (NULL == memory) {
        fprintf(stderr, "no memory for %zu bytes\n", bytes);
        abort();
    }
    return memory;
}

double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

void linger(double duration)
{
    int flag;
    for (const double end = seconds() + duration; seconds() < end;) {
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
}

void signal_rank(int rank)
{
    MPI_Send(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

void await_rank(int rank)
{
    MPI_Recv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

MPI_Group group_of_rank(int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

MPI_Datatype committed_vector(int blocks, int length, int stride, MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_vector(blocks, length, stride, element, &type);
    MPI_Type_commit(&type);
    return type;
}

size_t bytes_other_than(int value, const void *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += ((const unsigned char *) bytes)[i] != (unsigned char) value;
    }
    return count;
}

MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

info_value_t info_value(MPI_Win win, const char *key)
{
    info_value_t value = {"(none)"};
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value.text, &found);
    MPI_Info_free(&info);
    return value;
}

bool has_route(MPI_Win win, const char *text)
{
    return NULL != strstr(info_value(win, "osc_rdma_routes").text, text);
}

void check_usable(window *w)
{
    static int serial;
    int size;
    MPI_Comm_size(w->comm, &size);
    const int next = (w->rank + 1) % size;
    serial++;
    MPI_Barrier(w->comm);
    CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, w->win), MPI_SUCCESS);
    CHECK(MPI_Put(&serial, 1, MPI_INT, next, w->at[next], 1, MPI_INT, w->win), MPI_SUCCESS);
    CHECK(MPI_Win_unlock(next, w->win), MPI_SUCCESS);
    local_begin(w);
    CHECK(*(int *) w->base, serial);
    *(int *) w->base = 0;
    local_end(w);
}

void check_untouched_and_usable(window *w, size_t bytes)
{
    local_begin(w);
    CHECK(bytes_other_than(0, w->base, bytes), 0);
    local_end(w);
    check_usable(w);
}

void acquire(int lock_type, int target, MPI_Win win)
{
    MPI_Win_lock(lock_type, target, 0, win);
    MPI_Win_flush(target, win);
}
