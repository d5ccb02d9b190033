/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/process.h"

#include <stdio.h>
#include <unistd.h>

#include "common/settings.h"
#include "compat/runtime.h"
#include "compat/world.h"

static const char key[] = "osc.rdma.observe";

/* Every process publishes something, since a key that is missing costs its reader a timeout. */
void osc_rdma_process_publish(void)
{
    static osc_rdma_process_t process;
    process.reports = osc_rdma_is_set(osc_rdma_settings.report_file);
    process.watches = 0 != osc_rdma_settings.stall_seconds;
    process.pid = getpid();
    (void) snprintf(process.host, sizeof process.host, "%s", opal_process_info.nodename);
    osc_rdma_ompi_publish(key, &process,
                          process.watches ? sizeof process : offsetof(osc_rdma_process_t, pid));
}

osc_rdma_process_t osc_rdma_process_of(int rank)
{
    osc_rdma_process_t process = {0};
    (void) osc_rdma_ompi_look_up(osc_rdma_world_process(rank), key, &process, sizeof process);
    return process;
}
