/* What asynchronous progress costs, and what it buys. Run it with and without.
 *
 * compute: a fixed piece of arithmetic outside MPI, with a used window open that nobody accesses.
 * access_busy_target: lock, put and unlock while the target stays outside MPI for BUSY_SECONDS.
 * Where nothing helps the target, it takes about that long. */
#include "harness.h"

#include <stdint.h>

enum { DRAWS = 100000, ORIGIN = 0, TARGET = 1 };
/* A round spans many wake-ups of a helper thread, so that their cost is in every round. */
static const double ROUND_SECONDS = 0.1, BUSY_SECONDS = 0.2;
static const uint64_t MULTIPLIER = UINT64_C(6364136223846793005);

typedef struct {
    uint64_t value;
    uint64_t draws;
} generator_t;

static void compute(void *state, long count)
{
    generator_t *generator = state;
    uint64_t value = generator->value;
    for (long i = 0; i < count * DRAWS; i++) {
        value *= MULTIPLIER;
        __asm__ volatile("" : "+r"(value)); /* one multiplication at a time, on any compiler */
    }
    generator->value = value;
    generator->draws += (uint64_t) count * DRAWS;
}

static uint64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        result *= exponent % 2 ? base : 1;
    }
    return result;
}

static void put_word(const bench_window_t *window, int target, double value)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
    MPI_Put(&value, 1, MPI_DOUBLE, target, 0, 1, MPI_DOUBLE, window->win);
    MPI_Win_unlock(target, window->win);
}

static double own_word(const bench_window_t *window)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, bench_rank, 0, window->win);
    double value = *(const double *) window->memory;
    MPI_Win_unlock(bench_rank, window->win);
    return value;
}

static void compute_for(double seconds)
{
    generator_t generator = {.value = 1};
    for (double end = bench_now() + seconds; bench_now() < end;) {
        compute(&generator, 1);
    }
}

static void access_busy_target(const bench_window_t *window)
{
    double seconds = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (TARGET == bench_rank) {
        compute_for(BUSY_SECONDS);
    } else {
        compute_for(BUSY_SECONDS / 10); /* by then the target has left the barrier */
        double start = bench_now();
        put_word(window, TARGET, 2);
        seconds = bench_now() - start;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    bench_report("access_busy_target", seconds, ORIGIN == bench_rank || 2 == own_word(window));
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_SINGLE);
    bench_window_t window = bench_open_window(4096);
    put_word(&window, 1 - bench_rank, 1);
    if (bench_chosen("compute")) {
        generator_t generator = {.value = 1};
        double seconds = bench_measure(compute, &generator, ROUND_SECONDS);
        bench_report("compute", seconds, generator.value == power(MULTIPLIER, generator.draws));
    }
    if (bench_chosen("access_busy_target")) {
        access_busy_target(&window);
    }
    bench_close_window(&window);
    return bench_finish();
}
