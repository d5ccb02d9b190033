/* Every predefined operation on every type that MPI allows with it, through every atomic call, at
 * several counts, aligned and not. Rank 0 is the origin and rank 1 the target. Both work out the
 * outcome with elements.h. All wrong combinations are listed before the program fails. */
#ifndef OP_MATRIX_H
#define OP_MATRIX_H

int op_matrix_main(void);

#endif
