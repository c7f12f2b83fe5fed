#include "kinds/affinity/factors.h"

#include <assert.h>
#include <math.h>

#include "base/cpu.h"
#include "base/hash.h"
#include "base/parallel.h"

enum { BIAS_SWEEPS = 8, VECTOR_SWEEPS = 6, TASK_ENTRIES = 8192, LANES = 4, ENTRIES_AHEAD = 12 };
enum { MOST_QUADS = MAX_RANK / LANES };

#define BIAS_ROWS 5.0 /* each bias is mixed with so many rows of 0 */
#define LARGEST_START 0.2
/* A penalty below this share of a system's trace would be lost in its rounding. */
#define LEAST_PENALTY_SHARE 1e-12
/* A vector past this has run away. Below it, nothing made from vectors overflows. */
#define LARGEST_FACTOR 1e30

/* Each lane does just what plain arithmetic would, in one instruction or in two. */
typedef double quad __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

typedef struct sweep {
    const factors *fit;
    const factor_side *own;
    const factor_side *other;
    size_t task_keys;
    void (*run)(const struct sweep *job, size_t first, size_t end);
} sweep;

catenc_status ce_factors_start(factors *fit, size_t most_pairs, catenc_error *error) {
    assert(fit->rank >= 1 && fit->rank <= MAX_RANK);
    fit->stride = (fit->rank + LANES - 1) / LANES * LANES;
    for (factor_side *side = fit->sides; side < fit->sides + 2; side++) {
        ALLOCATE(side->biases, side->size, error);
        ALLOCATE(side->vectors, side->size * fit->stride, error);
        ALLOCATE(side->starts, side->size + 2, error);
        /* fit_vector reads so far ahead, to prefetch. */
        ALLOCATE(side->entries, most_pairs + ENTRIES_AHEAD, error);
    }
    return CATENC_OK;
}

void ce_factors_clear(factors *fit) {
    for (factor_side *side = fit->sides; side < fit->sides + 2; side++) {
        ce_release(side->biases);
        ce_release(side->vectors);
        ce_release(side->starts);
        ce_release(side->entries);
    }
}

typedef struct {
    const factors *fit;
    const factor_pair *pairs;
    size_t count;
} listing;

/* A counting sort. Each key's count goes two places on, so that filling leaves the starts. */
static catenc_status list_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const listing *job = context;
    const factor_side side = job->fit->sides[task];
    const factor_pair *end = job->pairs + job->count;
    memset(side.starts, 0, (side.size + 2) * sizeof *side.starts);
    for (const factor_pair *pair = job->pairs; pair < end; pair++)
        side.starts[pair->keys[task] + 2]++;
    for (size_t id = 0; id < side.size; id++)
        side.starts[id + 2] += side.starts[id + 1];
    for (const factor_pair *pair = job->pairs; pair < end; pair++)
        side.entries[side.starts[pair->keys[task] + 1]++] =
            (factor_entry){pair->weight, pair->sum, pair->keys[1 - task]};
    return CATENC_OK;
}

static void fit_biases(const sweep *job, size_t first, size_t end) {
    const factor_side own = *job->own;
    const double *others = job->other->biases;
    for (size_t id = first; id < end; id++) {
        double weight = 0;
        double sum = 0;
        for (size_t i = own.starts[id]; i < own.starts[id + 1]; i++) {
            weight += own.entries[i].weight;
            sum += own.entries[i].sum - own.entries[i].weight * others[own.entries[i].other];
        }
        own.biases[id] = sum / (weight + BIAS_ROWS);
    }
}

static void take_out_biases(const sweep *job, size_t first, size_t end) {
    const factor_side own = *job->own;
    const double *others = job->other->biases;
    for (size_t id = first; id < end; id++)
        for (size_t i = own.starts[id]; i < own.starts[id + 1]; i++)
            own.entries[i].sum -=
                own.entries[i].weight * (own.biases[id] + others[own.entries[i].other]);
}

/* Cholesky's method without its roots (L D L'). Row r of `system` is filled from quad r / LANES on,
 * and `values` is the right side and then the solution. */
ALWAYS_INLINE void solve(size_t quads, quad *system, quad *values, double penalty) {
    const size_t size = quads * LANES;
    double *cells = (double *)system;
    double *unknowns = (double *)values;
    double inverses[MAX_RANK];
    double trace = 0;
    for (size_t row = 0; row < size; row++)
        trace += cells[row * size + row];
    const double ridge = MAX(penalty, LEAST_PENALTY_SHARE * trace);
#pragma GCC unroll 8
    for (size_t pivot = 0; pivot < size; pivot++) {
        inverses[pivot] = 1 / (cells[pivot * size + pivot] + ridge);
#pragma GCC unroll 8
        for (size_t row = pivot + 1; row < size; row++) {
            const double share = cells[pivot * size + row] * inverses[pivot];
            for (size_t place = row / LANES; place < quads; place++)
                system[row * quads + place] -= share * system[pivot * quads + place];
            unknowns[row] -= share * unknowns[pivot];
        }
    }
    bool is_sound = true;
#pragma GCC unroll 8
    for (size_t done = 0; done < size; done++) {
        const size_t pivot = size - 1 - done;
        unknowns[pivot] *= inverses[pivot];
        is_sound &= fabs(unknowns[pivot]) <= LARGEST_FACTOR;
#pragma GCC unroll 8
        for (size_t row = 0; row < pivot; row++)
            unknowns[row] -= cells[row * size + pivot] * unknowns[pivot];
    }
    if (!is_sound)
        memset(values, 0, quads * sizeof *values);
}

/* A ridge regression of one key's sums on the other side's vectors. */
ALWAYS_INLINE void fit_vector(size_t quads, const sweep *job, size_t id) {
    const factor_side *own = job->own;
    const quad *others = (const quad *)job->other->vectors;
    quad system[MAX_RANK * MOST_QUADS];
    quad values[MOST_QUADS];
    memset(system, 0, quads * LANES * quads * sizeof *system);
    memset(values, 0, quads * sizeof *values);
    const factor_entry *end = own->entries + own->starts[id + 1];
    for (const factor_entry *entry = own->entries + own->starts[id]; entry < end; entry++) {
        const quad *vector = others + entry->other * quads;
        prefetch(others + entry[ENTRIES_AHEAD].other * quads);
#pragma GCC unroll 2
        for (size_t place = 0; place < quads; place++) {
            const quad weighted = entry->weight * vector[place];
            values[place] += entry->sum * vector[place];
#pragma GCC unroll 8
            for (size_t row = 0; row < (place + 1) * LANES; row++)
                system[row * quads + place] += ((const double *)vector)[row] * weighted;
        }
    }
    if (own->starts[id] < own->starts[id + 1])
        solve(quads, system, values, job->fit->penalty);
    memcpy(own->vectors + id * quads * LANES, values, quads * sizeof *values);
}

/* The default rank has its own copy, whose loops unroll. */
ALWAYS_INLINE void fit_vectors(const sweep *job, size_t first, size_t end) {
    const size_t quads = job->fit->stride / LANES;
    for (size_t id = first; id < end; id++)
        if (quads == 2)
            fit_vector(2, job, id);
        else
            fit_vector(quads, job, id);
}

static void fit_vectors_portably(const sweep *job, size_t first, size_t end) {
    fit_vectors(job, first, end);
}

AVX2 static void fit_vectors_avx2(const sweep *job, size_t first, size_t end) {
    fit_vectors(job, first, end);
}

static catenc_status sweep_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const sweep *job = context;
    job->run(job, task * job->task_keys, MIN((task + 1) * job->task_keys, job->own->size));
    return CATENC_OK;
}

/* Runs over the first side's keys, and then the second's. `cost` is that of an entry or a key. */
static void run_sweep(const factors *fit, void (*run)(const sweep *, size_t, size_t), size_t cost) {
    for (size_t side = 0; side < 2; side++) {
        const factor_side *own = &fit->sides[side];
        const size_t work = own->starts[own->size] + own->size;
        sweep job = {fit, own, &fit->sides[1 - side], 1 + own->size * TASK_ENTRIES / work, run};
        ce_parallel_for(ce_threads_for(fit->threads, work * cost),
                        (own->size + job.task_keys - 1) / job.task_keys, sweep_task, &job, NULL);
    }
}

/* The top 53 bits of a hash make a number from -1 up to 1, with no rounding. */
static void start_vectors(const factors *fit, const uint64_t *seeds) {
    const factor_side *side = &fit->sides[1];
    memset(side->biases, 0, side->size * sizeof *side->biases);
    for (size_t id = 0; id < side->size; id++)
        for (size_t place = 0; place < fit->rank; place++)
            side->vectors[id * fit->stride + place] =
                ((double)(mix64(seeds[id] + place) >> 11) * 0x1p-52 - 1) * LARGEST_START;
}

void ce_factors_fit(factors *fit, const factor_pair *pairs, size_t count, const uint64_t *seeds) {
    ce_parallel_for(ce_threads_for(fit->threads, count), 2, list_task,
                    &(listing){fit, pairs, count}, NULL);
    start_vectors(fit, seeds);
    for (int done = 0; done < BIAS_SWEEPS; done++)
        run_sweep(fit, fit_biases, 1);
    run_sweep(fit, take_out_biases, 1);
    const bool uses_avx2 = may_use_avx2();
    for (int done = 0; done < VECTOR_SWEEPS; done++)
        run_sweep(fit, uses_avx2 ? fit_vectors_avx2 : fit_vectors_portably, fit->stride / 2);
}
