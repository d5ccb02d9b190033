/* ranks: 2 */
/* setups: node */
/* expect-abort: (?s)\A(?=.*MPI_Fetch_and_op)(?=.*target 1\b)(?=.*epoch) */
/* Under the fatal error handler, an access outside any epoch is explained first. */
#include "support.h"

int main(void)
{
    int one = 1, old;
    MPI_Init(NULL, NULL);
    window w = window_open(CREATE, sizeof one, MPI_COMM_WORLD);
    if (0 == w.rank) {
        MPI_Fetch_and_op(&one, &old, MPI_INT, 1, 0, MPI_SUM, w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
