/* ranks: 2 */
/* setups: node */
/* Writes all of a large allocated window, from both sides, and prints its routes. The scripts run
 * it where shared memory is short, and in jobs that are set up wrongly. */
#include "support.h"

enum { BYTES = 48 << 20 };

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, BYTES, MPI_COMM_WORLD);
        check_usable(&w);
        const char *route = has_route(w.win, "node:direct") ? "direct"
                            : has_route(w.win, "node:copy") ? "copy"
                            : has_route(w.win, ":message")  ? "message"
                                                            : "another component";
        if (0 == w.rank) {
            printf("%s: %s\n", check_flavor, route);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
