/* ranks: 4 */
/* Random legal programs with three threads a rank on one window. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(3);
}
