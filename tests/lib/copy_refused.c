#include "copy_refused.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COUNT = 50000 };

void refuse_cross_process_copy(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    const struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
    if (0 != prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        || 0 != prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) {
        printf("this kernel takes no seccomp filter: %s\n", strerror(errno));
        exit(SKIPPED);
    }
    if (-1 != syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) || EPERM != errno) {
        fprintf(stderr, "the seccomp filter has no effect\n");
        abort();
    }
}

/* Every rank adds to all of each rank's memory, then reads it back. */
static void exchange(window *w)
{
    static int values[COUNT];
    const int size = world_size();
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(target % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        MPI_Accumulate(values, COUNT, MPI_INT, target, w->at[target], COUNT, MPI_INT, MPI_SUM,
                       w->win);
        MPI_Win_unlock(target, w->win);
    }
    MPI_Barrier(w->comm);
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
        MPI_Get(values, COUNT, MPI_INT, target, w->at[target], COUNT, MPI_INT, w->win);
        MPI_Win_unlock(target, w->win);
        for (int i = 0; i < COUNT; i++) {
            CHECK(values[i], i * size);
        }
    }
    check_usable(w);
}

int copy_refused_main(bool refused_here)
{
    if (refused_here) {
        refuse_cross_process_copy();
    }
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, COUNT * sizeof(int), MPI_COMM_WORLD);
        CHECK(has_route(w.win, "node:"), true);
        if (ALLOCATE == f || refused_here) {
            CHECK(has_route(w.win, ALLOCATE == f ? "node:direct" : "node:message"), true);
        }
        exchange(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
