/* The model-based test: random legal programs with an exact oracle.
 *
 * A round makes one window and runs a few phases on it. A phase is one epoch. It cuts each rank's
 * memory into cells, gives each cell a role that has only one legal outcome, and plans actions on
 * them (model/plan.h). Afterwards every byte of every window and local buffer is checked. Some
 * phases also have empty transfers, churn of other regions (model/churn.h) or long runs of
 * accumulates (model/runs.h), and some end with the window being freed and made again. Half of the
 * windows set osc_rdma_lenient, to true or to false.
 *
 *   MODEL_SEED     with the round and the number of ranks, fixes the program (default 1)
 *   MODEL_SECONDS  how long to start new rounds, after one of each flavor (default 1.5)
 *   MODEL_ROUND    run this round alone, over and over
 *   MODEL_RACE     put a race into the program: see model/race.h
 */
#ifndef MODEL_H
#define MODEL_H

int model_main(int threads);

/* Makes only the phases of model/runs.h. */
int model_runs_main(int threads);

#endif
