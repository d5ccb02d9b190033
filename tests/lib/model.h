/* The model-based test: random legal programs with an exact oracle.
 *
 * A round makes one window and runs a few phases on it. A phase is one epoch. It cuts each rank's
 * memory into cells, gives each cell a role that has only one legal outcome, and plans actions on
 * them (model/plan.h). Afterwards every byte of every window and local buffer is checked.
 *
 *   MODEL_SEED     with the round and the number of ranks, fixes the program (default 1)
 *   MODEL_SECONDS  how long to start new rounds, after one of each flavor (default 1.5)
 *   MODEL_ROUND    run this round alone, over and over
 */
#ifndef MODEL_H
#define MODEL_H

int model_main(int threads);

#endif
