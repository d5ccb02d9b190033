/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int osc_rdma_above_standard_descriptors(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO) {
        return descriptor;
    }
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = errno;
    (void) close(descriptor);
    errno = error;
    return moved;
}

void osc_rdma_plug_standard_descriptors(void)
{
    int plug;
    while ((plug = open("/", O_PATH | O_CLOEXEC)) >= 0 && plug <= STDERR_FILENO) {
    }
    if (plug >= 0) {
        (void) close(plug);
    }
}
