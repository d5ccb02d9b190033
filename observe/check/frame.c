/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/frame.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

void osc_rdma_add_caller(char *text, size_t capacity, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    (void) snprintf(text + used, capacity - used, "%s", 0 != used ? ", from " : "");
    used = strlen(text);
    va_start(arguments, format);
    (void) vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

const char *osc_rdma_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return NULL != slash ? slash + 1 : path;
}

static bool starts_with(const char *text, const char *start)
{
    return NULL != text && 0 == strncasecmp(text, start, strlen(start));
}

/* Fortran's main program is MAIN__. */
static bool is_main(const char *function)
{
    return NULL != function
           && (0 == strcmp(function, "main") || 0 == strcmp(function, "MAIN__")
               || starts_with(function, "__libc_start"));
}

#ifdef OSC_RDMA_HAVE_LIBBACKTRACE
#include <backtrace.h>

/* Most libraries have no debug information, which is no fault. */
static void on_error(OSC_RDMA_UNUSED void *data, OSC_RDMA_UNUSED const char *message,
                     OSC_RDMA_UNUSED int error)
{
}

/* Comes once more for each function into which the code is inlined. */
static int on_line(void *data, OSC_RDMA_UNUSED uintptr_t address, const char *file, int line,
                   const char *function)
{
    osc_rdma_frame_t *frame = data;
    if (NULL != file && NULL != function) {
        osc_rdma_add_caller(frame->text, sizeof frame->text, "%s (%s:%d)", function,
                            osc_rdma_file_name(file), line);
    }
    return 0;
}

static void on_symbol(void *function, OSC_RDMA_UNUSED uintptr_t address, const char *name,
                      OSC_RDMA_UNUSED uintptr_t start, OSC_RDMA_UNUSED uintptr_t size)
{
    if (NULL != name) {
        *(const char **) function = name;
    }
}

static void look_up(osc_rdma_frame_t *frame, uintptr_t address, const char **function)
{
    static struct backtrace_state *state;
    state = NULL != state ? state : backtrace_create_state(NULL, false, on_error, NULL);
    if (NULL != state) {
        (void) backtrace_syminfo(state, address, on_symbol, on_error, (void *) function);
    }
    if (NULL != state && !frame->is_mpi) {
        (void) backtrace_pcinfo(state, address, on_line, on_error, frame);
    }
}
#else
#define look_up(frame, address, function) ((void) 0)
#endif

void osc_rdma_frame_describe(osc_rdma_frame_t *frame, const void *return_address)
{
    const char *call = (const char *) return_address - 1;
    Dl_info info = {0};
    const char *module = 0 != dladdr(call, &info) && NULL != info.dli_fname ? info.dli_fname : "?";
    const char *function = info.dli_sname;
    *frame = (osc_rdma_frame_t){.is_mpi4py = NULL != strstr(module, "/mpi4py/")};
    module = osc_rdma_file_name(module);
    frame->is_mpi = starts_with(module, "mca_osc_rdma") || starts_with(module, "libmpi")
                    || starts_with(module, "libopen_mpi") || starts_with(module, "libasan");
    look_up(frame, (uintptr_t) call, &function);
    frame->is_mpi |= starts_with(function, "PMPI_")
                     || (NULL != function && 0 == strncmp(function, "MPI_", strlen("MPI_")));
    frame->is_main = is_main(function);
    if ('\0' == frame->text[0]) {
        osc_rdma_add_caller(frame->text, sizeof frame->text, "%s (%s+%#tx)",
                            NULL != function ? function : "?", module,
                            (ptrdiff_t) ((uintptr_t) call - (uintptr_t) info.dli_fbase));
    }
}
