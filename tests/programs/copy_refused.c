/* ranks: 4 */
/* setups: node tcp */
/* mca: pml=ob1 smsc=^cma btl_vader_single_copy_mechanism=none */
/* routes: unmapped=message */
/* Where the kernel refuses cross-process copy, messages serve. See copy_refused.h. */
#include "copy_refused.h"

int main(void)
{
    return copy_refused_main(true);
}
