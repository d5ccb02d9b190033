/* ranks: 4 */
/* setups: node */
/* mca: pml=ob1 smsc=^cma btl_vader_single_copy_mechanism=none */
/* routes: unmapped=* */
/* The ranks still agree when the kernel refuses only one of them. See copy_refused.h. */
#include "copy_refused.h"

int main(void)
{
    return copy_refused_main(2 == rank_before_init());
}
