/* A five-point stencil on a periodic grid that is split by columns, so that the halos are strided.
 * One step puts both edge columns into the neighbours' ghost columns, then updates every cell.
 *
 * halo_fence, halo_pscw and halo_flush differ in how they synchronise. The result must equal that
 * of the same steps made on the whole grid with no MPI; integer cells make it exact. */
#include "apps.h"
#include "harness.h"

#include <stdint.h>
#include <stdlib.h>

/* A rank's part: small, as at the end of a strong-scaling run, where the exchange matters. */
enum { ROWS = 128, COLUMNS = 8, WIDTH = COLUMNS + 2, CELLS = ROWS * WIDTH };
static const double ROUND_SECONDS = 0.01;

typedef enum { FENCE, PSCW, FLUSH, STYLES } style_t;
static const char *const kernel_names[] = {"halo_fence", "halo_pscw", "halo_flush"};

typedef struct {
    bench_window_t window; /* two grids: even steps read the first, odd steps the second */
    MPI_Datatype column;
    MPI_Group neighbours;
    int left, right;
    style_t style;
    long steps;
} halo_t;

static void seed(uint64_t *grid, int columns, int first_column)
{
    for (long row = 0; row < ROWS; row++) {
        for (long column = 0; column < columns; column++) {
            uint64_t cell = (uint64_t) ((first_column + column) * ROWS + row);
            grid[row * (columns + 2) + column + 1] = cell * cell * cell + 1;
        }
    }
}

/* The weights differ, so that a halo on the wrong side shows, and their sum is odd, so that an
 * error never dies out. */
static void relax(uint64_t *restrict next, const uint64_t *restrict grid, int columns)
{
    long width = columns + 2;
    for (long row = 0; row < ROWS; row++) {
        const uint64_t *here = grid + row * width;
        const uint64_t *above = grid + (row + ROWS - 1) % ROWS * width;
        const uint64_t *below = grid + (row + 1) % ROWS * width;
        for (long i = 1; i <= columns; i++) {
            next[row * width + i] = here[i] + above[i] + below[i] + here[i - 1] + 3 * here[i + 1];
        }
    }
}

static uint64_t *grid_at(const halo_t *halo, long step)
{
    return (uint64_t *) halo->window.memory + step % 2 * CELLS;
}

static void put_edges(const halo_t *halo)
{
    const uint64_t *grid = grid_at(halo, halo->steps);
    MPI_Aint start = halo->steps % 2 * CELLS;
    MPI_Win win = halo->window.win;
    MPI_Put(grid + 1, 1, halo->column, halo->left, start + COLUMNS + 1, 1, halo->column, win);
    MPI_Put(grid + COLUMNS, 1, halo->column, halo->right, start, 1, halo->column, win);
}

static void exchange(const halo_t *halo)
{
    MPI_Win win = halo->window.win;
    if (FENCE == halo->style) {
        put_edges(halo);
        MPI_Win_fence(0, win);
    } else if (PSCW == halo->style) {
        MPI_Win_post(halo->neighbours, 0, win);
        MPI_Win_start(halo->neighbours, 0, win);
        put_edges(halo);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        put_edges(halo);
        MPI_Win_flush_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_sync(win);
    }
}

static void advance(void *state, long count)
{
    halo_t *halo = state;
    for (long i = 0; i < count; i++, halo->steps++) {
        exchange(halo);
        relax(grid_at(halo, halo->steps + 1), grid_at(halo, halo->steps), COLUMNS);
    }
}

static bool matches_serial_run(const halo_t *halo)
{
    int columns = COLUMNS * bench_size;
    long width = columns + 2, cells = ROWS * width;
    uint64_t *grids = bench_allocate(2 * sizeof(uint64_t) * (size_t) cells);
    seed(grids, columns, 0);
    for (long step = 0; step < halo->steps; step++) {
        uint64_t *grid = grids + step % 2 * cells;
        for (uint64_t *row = grid; row < grid + cells; row += width) {
            row[0] = row[columns];
            row[columns + 1] = row[1];
        }
        relax(grids + (step + 1) % 2 * cells, grid, columns);
    }

    const uint64_t *expected = grids + halo->steps % 2 * cells + (long) bench_rank * COLUMNS;
    const uint64_t *found = grid_at(halo, halo->steps);
    bool right = true;
    for (long row = 0; row < ROWS; row++) {
        for (long i = 1; i <= COLUMNS; i++) {
            right &= found[row * WIDTH + i] == expected[row * width + i];
        }
    }
    free(grids);
    return right;
}

static void measure(halo_t *halo)
{
    halo->window = bench_open_window(2 * sizeof(uint64_t) * CELLS);
    halo->steps = 0;
    seed(grid_at(halo, 0), COLUMNS, bench_rank * COLUMNS);
    if (FENCE == halo->style) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, halo->window.win);
    } else if (FLUSH == halo->style) {
        MPI_Win_lock_all(0, halo->window.win);
    }
    double seconds = bench_measure(advance, halo, ROUND_SECONDS);
    if (FENCE == halo->style) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, halo->window.win);
    } else if (FLUSH == halo->style) {
        MPI_Win_unlock_all(halo->window.win);
    }
    bench_report(kernel_names[halo->style], seconds, matches_serial_run(halo));
    bench_close_window(&halo->window);
}

void bench_halo(void)
{
    halo_t halo = {.left = (bench_rank + bench_size - 1) % bench_size,
                   .right = (bench_rank + 1) % bench_size};
    int neighbours[] = {halo.left, halo.right};
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, halo.left == halo.right ? 1 : 2, neighbours, &halo.neighbours);
    MPI_Type_vector(ROWS, 1, WIDTH, MPI_UINT64_T, &halo.column);
    MPI_Type_commit(&halo.column);
    for (style_t style = FENCE; style < STYLES; style++) {
        if (bench_chosen(kernel_names[style])) {
            halo.style = style;
            measure(&halo);
        }
    }
    MPI_Type_free(&halo.column);
    MPI_Group_free(&halo.neighbours);
    MPI_Group_free(&world);
}
