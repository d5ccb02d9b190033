#include "tool_variables.h"

static MPI_T_pvar_session session;

void tools_begin(void)
{
    int provided;
    CHECK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided), MPI_SUCCESS);
    CHECK(MPI_T_pvar_session_create(&session), MPI_SUCCESS);
}

void tools_end(void)
{
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
}

MPI_T_pvar_handle handle_of(const char *name, int class, MPI_Win *win)
{
    int index, count = 0;
    MPI_T_pvar_handle handle;
    CHECK(MPI_T_pvar_get_index(name, class, &index), MPI_SUCCESS);
    /* Open MPI 6.0.0rc2 takes the bytes after the handle for the window, and reads its flags. */
    MPI_Win padded[512] = {*win};
    CHECK(MPI_T_pvar_handle_alloc(session, index, padded, &handle, &count), MPI_SUCCESS);
    CHECK(count, 1);
    return handle;
}

unsigned long value_of(MPI_T_pvar_handle handle)
{
    unsigned long value = 0;
    CHECK(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}
