/* ranks: 2 */
/* setups: node tcp */
/* Windows of every flavor join a job and the ranks that it has spawned, and each side goes on to
 * have one of its own. */
#include <limits.h>
#include <unistd.h>

#include "support.h"

enum { CHILDREN = 2 };

static void use_windows(MPI_Comm comm)
{
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), comm);
        check_usable(&w);
        window_close(&w);
    }
}

/* Open MPI 4.1.4 cannot start a spawned job that spans the pretend hosts. */
static MPI_Comm spawn_here(const char *program)
{
    char host[HOST_NAME_MAX + 1];
    MPI_Comm children;
    CHECK(gethostname(host, sizeof host), 0);
    MPI_Info info = info_with("host", host);
    MPI_Comm_spawn(program, MPI_ARGV_NULL, CHILDREN, info, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return children;
}

int main(int argc, char **argv)
{
    MPI_Comm other_side, both;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other_side);
    const bool is_child = MPI_COMM_NULL != other_side;
    if (!is_child) {
        other_side = spawn_here(argv[0]);
    }
    MPI_Intercomm_merge(other_side, is_child, &both);
    use_windows(both);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&other_side);
    use_windows(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
