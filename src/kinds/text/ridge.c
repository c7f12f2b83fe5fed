#include "kinds/text/ridge.h"

#include <assert.h>

#include "base/parallel.h"
#include "kinds/views.h"

/* A large design gets the fewest steps, and a smaller one as many as STEP_BUDGET ones pay for.
 */
enum { FEWEST_STEPS = 50, MOST_STEPS = 1000, STEP_BUDGET = 1 << 24 };
enum { MOST_STRIPES = 16, STRIPE_ENTRIES = 1 << 16, GRID_BITS = 32, DUOS = MOST_LANES / 2 };

#define TOLERANCE 1e-15 /* of the squared residual, as a share of the first */
#define LARGEST_RATIO 1e100

/* The rows are cut into stripes by the design's size alone. Each stripe adds into columns of its
 * own, and those are added in order, so threads change no bit. */
typedef struct {
    const token_design *design;
    size_t lanes;
    size_t length;      /* of an array by column and lane */
    size_t long_length; /* of one that goes on to the bundles, as `direction` and a stripe do */
    size_t stripes;
    int threads;
    const double *by_row;
    double *direction;
    double *product; /* the stripes' sums, of which the first becomes the total */
    double *residual;
    double *inverse; /* of the preconditioner */
} solver;

typedef enum { SPREAD_ROWS, SPREAD_SQUARES, MULTIPLY } pass_kind;

typedef struct {
    const solver *state;
    pass_kind kind;
} pass;

ALWAYS_INLINE duo load_duo(const double *place) {
    duo two;
    memcpy(&two, place, sizeof two);
    return two;
}

ALWAYS_INLINE void store_duo(double *place, duo two) {
    memcpy(place, &two, sizeof two);
}

ALWAYS_INLINE void gather(size_t lanes, const uint32_t *entry, const uint32_t *end,
                          const double *from, double scale, duo *total) {
    duo sum[DUOS] = {{0}};
    for (; entry < end; entry++) {
#pragma GCC unroll 3
        for (size_t i = 0; i < lanes / 2; i++)
            sum[i] += load_duo(from + *entry * lanes + 2 * i);
    }
#pragma GCC unroll 3
    for (size_t i = 0; i < lanes / 2; i++)
        total[i] += sum[i] * scale;
}

ALWAYS_INLINE void scatter(size_t lanes, const uint32_t *entry, const uint32_t *end,
                           const duo *amount, double scale, double *into) {
    duo scaled[DUOS];
#pragma GCC unroll 3
    for (size_t i = 0; i < lanes / 2; i++)
        scaled[i] = amount[i] * scale;
    for (; entry < end; entry++) {
        double *place = into + *entry * lanes;
#pragma GCC unroll 3
        for (size_t i = 0; i < lanes / 2; i++)
            store_duo(place + 2 * i, load_duo(place + 2 * i) + scaled[i]);
    }
}

/* With v the numbers by row, adds up X'v, or the same with X squared, or X'(v X direction). */
ALWAYS_INLINE void pass_rows(size_t lanes, pass job, size_t first, size_t end, double *into) {
    const solver state = *job.state;
    const uint32_t *items = state.design->pieces.items;
    for (size_t row = first; row < end; row++) {
        const size_t *starts = state.design->pieces.starts + ROW_PIECES * row;
        const double *scales = state.design->scales + ROW_PIECES * row;
        duo amount[DUOS] = {{0}};
        if (job.kind == MULTIPLY) {
#pragma GCC unroll 3
            for (size_t piece = 0; piece < ROW_PIECES; piece++)
                gather(lanes, items + starts[piece], items + starts[piece + 1],
                       state.direction + (piece == PIECE_BUNDLES ? state.length : 0), scales[piece],
                       amount);
        }
#pragma GCC unroll 3
        for (size_t i = 0; i < lanes / 2; i++)
            amount[i] = (job.kind == MULTIPLY ? amount[i] : both(1)) *
                        load_duo(state.by_row + row * lanes + 2 * i);
#pragma GCC unroll 3
        for (size_t piece = 0; piece < ROW_PIECES; piece++)
            scatter(lanes, items + starts[piece], items + starts[piece + 1], amount,
                    scales[piece] * (job.kind == SPREAD_SQUARES ? fabs(scales[piece]) : 1),
                    into + (piece == PIECE_BUNDLES ? state.length : 0));
    }
}

/* Adds up each bundle's direction, or else hands each bundle's product to its columns. */
ALWAYS_INLINE void pass_bundles(size_t lanes, solver state, bool adds_up) {
    const id_lists bundles = state.design->bundles;
    double *numbers = adds_up ? state.direction : state.product;
    for (size_t bundle = 0; bundle < bundles.count; bundle++) {
        const uint32_t *first = bundles.items + bundles.starts[bundle];
        const uint32_t *end = bundles.items + bundles.starts[bundle + 1];
        double *own = numbers + state.length + bundle * lanes;
        duo amount[DUOS] = {{0}};
        if (adds_up) {
            gather(lanes, first, end, numbers, 1, amount);
            memcpy(own, amount, lanes * sizeof *own);
        } else {
            memcpy(amount, own, lanes * sizeof *own);
            scatter(lanes, first, end, amount, 1, numbers);
        }
    }
}

static void run_bundles(const solver *state, bool adds_up) {
    if (state->lanes == 2)
        pass_bundles(2, *state, adds_up);
    else
        pass_bundles(MOST_LANES, *state, adds_up);
}

static catenc_status stripe_task(void *context, size_t stripe, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const pass *job = context;
    const solver *state = job->state;
    const size_t first = state->design->rows * stripe / state->stripes;
    const size_t end = state->design->rows * (stripe + 1) / state->stripes;
    double *into =
        memset(state->product + stripe * state->long_length, 0, state->long_length * sizeof *into);
    if (state->lanes == 2)
        pass_rows(2, *job, first, end, into);
    else
        pass_rows(MOST_LANES, *job, first, end, into);
    return CATENC_OK;
}

static void run_pass(solver *state, pass_kind kind, const double *by_row) {
    state->by_row = by_row;
    if (kind == MULTIPLY)
        run_bundles(state, true);
    ce_parallel_for(state->threads, state->stripes, stripe_task, &(pass){state, kind}, NULL);
    for (size_t stripe = 1; stripe < state->stripes; stripe++)
        for (size_t i = 0; i < state->long_length; i += 2)
            store_duo(state->product + i,
                      load_duo(state->product + i) +
                          load_duo(state->product + stripe * state->long_length + i));
    run_bundles(state, false);
}

static double largest_in_lane(const double *numbers, size_t count, size_t lanes) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabs(numbers[i * lanes]));
    return largest;
}

/* Divides a lane by its largest number, which it returns, so that no square can overflow. */
static double normalise(double *numbers, size_t count, size_t lanes) {
    const double largest = largest_in_lane(numbers, count, lanes);
    for (size_t i = 0; largest > 0 && i < count; i++)
        numbers[i * lanes] /= largest;
    return largest;
}

/* A lane that has converged, or that can go no further, takes steps of 0 from then on. */
typedef struct {
    duo penalty[DUOS];
    duo size[DUOS]; /* of the residual, under the preconditioner */
    duo goal[DUOS];
} progress;

/* Goes over an array by column and lane, with `two` the place of lanes `i` in it. */
#define FOR_EACH_DUO()                                                                             \
    for (size_t first = 0; first < state.length; first += lanes)                                   \
    _Pragma("GCC unroll 3") for (size_t i = 0, two = first; i < lanes / 2; i++, two += 2)

/* Returns whether any lane goes on. */
ALWAYS_INLINE bool take_step(size_t lanes, solver state, progress *at, double *solution) {
    const progress before = *at;
    duo curve[DUOS] = {{0}};
    duo step[DUOS];
    duo size[DUOS] = {{0}};
    duo turn[DUOS];
    FOR_EACH_DUO() {
        const duo direction = load_duo(state.direction + two);
        const duo product = load_duo(state.product + two) + before.penalty[i] * direction;
        store_duo(state.product + two, product);
        curve[i] += product * direction;
    }
    for (size_t i = 0; i < lanes / 2; i++) {
        const duo wanted = before.size[i] / curve[i];
        step[i] = choose((wanted > 0) & (wanted < LARGEST_RATIO), wanted, both(0));
    }
    FOR_EACH_DUO() {
        const duo residual =
            load_duo(state.residual + two) - step[i] * load_duo(state.product + two);
        store_duo(state.residual + two, residual);
        size[i] += residual * residual * load_duo(state.inverse + two);
    }
    bool goes_on = false;
    for (size_t i = 0; i < lanes / 2; i++) {
        const duo_mask is_open = (step[i] > 0) & (size[i] > before.goal[i]);
        turn[i] = choose(is_open, size[i] / before.size[i], both(0));
        at->size[i] = choose(is_open, size[i], both(0));
        goes_on |= is_open[0] || is_open[1];
    }
    FOR_EACH_DUO() {
        const duo direction = load_duo(state.direction + two);
        store_duo(solution + two, load_duo(solution + two) + step[i] * direction);
        store_duo(state.direction + two,
                  load_duo(state.residual + two) * load_duo(state.inverse + two) +
                      turn[i] * direction);
    }
    return goes_on;
}

/* The preconditioner is the diagonal's square root. The diagonal itself would pull apart the many
 * eigenvalues that equal the penalty, as a word moves with its 3-grams, and take twice the steps.
 */
static void start(solver *state, const ridge_problems *problems, progress *at) {
    run_pass(state, SPREAD_ROWS, problems->sums);
    memcpy(state->residual, state->product, state->length * sizeof(double));
    run_pass(state, SPREAD_SQUARES, problems->weights);
    for (size_t i = 0; i < state->length; i += state->lanes)
        for (size_t lane = 0; lane < state->lanes; lane++) {
            state->inverse[i + lane] =
                1 / sqrt(state->product[i + lane] + at->penalty[lane / 2][lane % 2]);
            state->direction[i + lane] = state->residual[i + lane] * state->inverse[i + lane];
            at->size[lane / 2][lane % 2] += state->residual[i + lane] * state->direction[i + lane];
        }
    for (size_t i = 0; i < DUOS; i++)
        at->goal[i] = TOLERANCE * at->size[i];
}

/* Takes a lane back to the caller's scale, and onto its grid. One that broke down becomes 0. */
static void finish(double *solution, size_t count, size_t lanes, double scale) {
    bool is_sound = true;
    for (size_t i = 0; i < count; i++) {
        solution[i * lanes] *= scale;
        is_sound &= fabs(solution[i * lanes]) < LARGEST_RATIO * LARGEST_RATIO;
    }
    int exponent = 0;
    if (is_sound)
        frexp(largest_in_lane(solution, count, lanes), &exponent);
    /* Adding this rounds away every bit below the grid. The 1.5 keeps the sum between the same two
     * powers of two for either sign. */
    const double shift = ldexp(1.5, exponent + 52 - GRID_BITS);
    for (size_t i = 0; i < count; i++)
        solution[i * lanes] = is_sound ? solution[i * lanes] + shift - shift : 0;
}

static void solve(solver *state, const ridge_problems *problems, size_t steps) {
    const token_design *design = state->design;
    const size_t lanes = state->lanes;
    progress at = {0};
    double scales[MOST_LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        const double weight = normalise(problems->weights + lane, design->rows, lanes);
        const double sum = normalise(problems->sums + lane, design->rows, lanes);
        at.penalty[lane / 2][lane % 2] =
            fmin(fmax(problems->penalties[lane] / weight, 1 / LARGEST_RATIO), LARGEST_RATIO);
        scales[lane] = weight > 0 ? sum / weight : 0;
    }
    start(state, problems, &at);
    memset(problems->solution, 0, state->length * sizeof(double));
    for (bool goes_on = true; goes_on && steps > 0; steps--) {
        run_pass(state, MULTIPLY, problems->weights);
        goes_on = lanes == 2 ? take_step(2, *state, &at, problems->solution)
                             : take_step(MOST_LANES, *state, &at, problems->solution);
    }
    for (size_t lane = 0; lane < lanes; lane++)
        finish(problems->solution + lane, design->column_count, lanes, scales[lane]);
}

catenc_status ce_solve_ridge(const token_design *design, const ridge_problems *problems,
                             int threads, catenc_error *error) {
    assert(problems->lanes == 2 || problems->lanes == MOST_LANES);
    const size_t entries = design->pieces.starts[design->pieces.count];
    const size_t sums = design->column_count + design->bundles.count;
    const size_t long_length = sums * problems->lanes;
    const size_t length = design->column_count * problems->lanes;
    size_t stripes = 1; /* a stripe must have far more entries than it has columns to add up */
    while (stripes < MOST_STRIPES && entries / (2 * stripes) >= MAX(STRIPE_ENTRIES, 4 * sums))
        stripes *= 2;
    double *room;
    ALLOCATE_UNSET(room, 2 * length + (1 + stripes) * long_length, error);
    solver state = {.design = design,
                    .lanes = problems->lanes,
                    .length = length,
                    .long_length = long_length,
                    .stripes = stripes,
                    .threads = MIN(threads, (int)stripes),
                    .residual = room,
                    .inverse = room + length,
                    .direction = room + 2 * length,
                    .product = room + 2 * length + long_length};
    const size_t ones = design->blocks.starts[design->blocks.count];
    solve(&state, problems, MIN(MAX(STEP_BUDGET / (ones + 1), FEWEST_STEPS), MOST_STEPS));
    ce_release(room);
    return CATENC_OK;
}
