/* ranks: 2 */
/* setups: node message tcp */
/* mca: pml=ob1 osc=rdma,sm */
/* routes: unmapped=message */
/* A site forbids process_vm_readv, and has told Open MPI not to use it. A created window then works
 * without it, as a long message does. A quality goal. The simulated NIC makes that call itself. */
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { CELLS = 1 << 16 };

/* Like systemd's SystemCallFilter, whose default is to end the process. */
static void forbid_cross_process_copy(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

int main(int argc, char **argv)
{
    static int out[CELLS], in[CELLS];
    setenv("OMPI_MCA_smsc", "^cma", 1);
    setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 1);
    MPI_Init(&argc, &argv);
    forbid_cross_process_copy();
    int peer = 1 - world_rank();
    for (int i = 0; i < CELLS; i++)
        out[i] = i;
    MPI_Sendrecv(out, CELLS, MPI_INT, peer, 0, in, CELLS, MPI_INT, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    window w = window_open(CREATE, sizeof in, MPI_COMM_WORLD);
    MPI_Win_fence(0, w.win);
    MPI_Put(in, CELLS, MPI_INT, peer, 0, CELLS, MPI_INT, w.win);
    MPI_Win_fence(0, w.win);
    CHECK(memcmp(w.base, out, sizeof out) == 0, 1);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
