#include "table/pipeline.h"

#include <assert.h>
#include <pthread.h>

#include "base/memory.h"
#include "base/parallel.h"

#include "terminal/progress.h"

enum {
    READING_CHUNK = 1024 * 1024, /* enough rows for the core to share out among threads */
    WRITING_CHUNK = 256 * 1024,  /* keeps a chunk, its values and its output in the cache */
    SMALLEST_CHUNK = 4 * 1024,
    BLOCK_VALUES = 128 * 1024,
    GROUP_VALUES = 4 * 1024 * 1024,
    GROUP_ROWS = 128 * 1024,
    FEWEST_BATCH_ROWS = 1024, /* of Parquet, so that the cost of each call is spread */
    USUAL_ROW_BYTES = 64,
    NUMBERING = MAX_STAGES /* the turn at which a chunk learns its first row and line */
};

typedef struct {
    const pipeline *plan;
    table_source *source;
    size_t chunk_bytes;
    size_t block_rows;

    pthread_mutex_t reading;
    size_t chunks_taken;

    pthread_mutex_t lock; /* guards the turns and the failure */
    pthread_cond_t changed;
    size_t turns[MAX_STAGES + 1]; /* the chunk that each ordered step waits for */
    size_t failed_chunk;          /* the earliest, or SIZE_MAX */
    catenc_status status;
    catenc_error error;

    /* Belong to the worker whose turn it is at NUMBERING. */
    int64_t next_line;
    progress_bar progress;
} pass;

typedef struct {
    pass *shared;
    int index;
    source_chunk chunk;
    row_block rows; /* all of the chunk's */
    size_t chunk_index;

    int64_t first_line;
} worker;

/* False if an earlier chunk has failed, so that the turn may never come. */
static bool await_turn(const worker *self, size_t step) {
    pass *shared = self->shared;
    pthread_mutex_lock(&shared->lock);
    while (shared->turns[step] != self->chunk_index && shared->failed_chunk > self->chunk_index)
        pthread_cond_wait(&shared->changed, &shared->lock);
    bool go_on = shared->failed_chunk > self->chunk_index;
    pthread_mutex_unlock(&shared->lock);
    return go_on;
}

static void end_turn(const worker *self, size_t step) {
    pass *shared = self->shared;
    pthread_mutex_lock(&shared->lock);
    assert(shared->turns[step] == self->chunk_index);
    shared->turns[step]++;
    pthread_mutex_unlock(&shared->lock);
    pthread_cond_broadcast(&shared->changed);
}

/* `line` is 0 where none is at fault. */
static void record_failure(const worker *self, int64_t line, catenc_status status,
                           catenc_error *error) {
    pass *shared = self->shared;
    source_blame(shared->source, line, status, error);
    pthread_mutex_lock(&shared->lock);
    if (self->chunk_index < shared->failed_chunk) {
        shared->failed_chunk = self->chunk_index;
        shared->status = status;
        shared->error = *error;
    }
    pthread_mutex_unlock(&shared->lock);
    pthread_cond_broadcast(&shared->changed);
}

static bool take_chunk(worker *self, catenc_status *status, catenc_error *error) {
    pass *shared = self->shared;
    pthread_mutex_lock(&shared->reading);
    bool more = !shared->source->finished;
    if (more) {
        self->chunk_index = shared->chunks_taken++;
        *status = source_take(shared->source, shared->chunk_bytes, &self->chunk, error);
    }
    pthread_mutex_unlock(&shared->reading);
    return more;
}

static void count_chunk(const worker *self) {
    pass *shared = self->shared;
    table_source *source = shared->source;
    const source_chunk *chunk = &self->chunk;
    shared->next_line += chunk->lines;
    source->met.rows += chunk->met.rows;
    source->met.empty_lines += chunk->met.empty_lines;
    source->met.dropped_totals += chunk->met.dropped_totals;
    source->met.note_lines += chunk->met.note_lines;
    progress_update(&shared->progress, source->met.rows, chunk->done, chunk->total);
}

static int64_t line_of(const worker *self, size_t row) {
    return source_line(self->shared->source, &self->chunk, self->first_line, row);
}

/* This and the next return whether the pass goes on. */
static bool prepare_chunk(worker *self) {
    pass *shared = self->shared;
    catenc_status status = CATENC_OK;
    catenc_error error;
    if (!take_chunk(self, &status, &error))
        return false;
    if (status == CATENC_OK)
        status =
            source_parse(shared->source, &shared->plan->needs, &self->chunk, &self->rows, &error);
    if (!await_turn(self, NUMBERING))
        return false;
    self->rows.worker = self->index;
    self->rows.first_row = shared->source->met.rows;
    self->first_line = shared->next_line;
    if (status != CATENC_OK) {
        record_failure(self, line_of(self, SIZE_MAX), status, &error);
        return false;
    }
    count_chunk(self);
    end_turn(self, NUMBERING);
    return true;
}

/* A chunk keeps its turn at an ordered stage from its first block to its last. */
static bool run_block(const worker *self, size_t first, size_t count) {

    const pipeline_stage *stages = self->shared->plan->stages;
    const row_block block = block_slice(&self->rows, first, count);
    for (size_t step = 0; step < MAX_STAGES && stages[step].run; step++) {
        if (stages[step].in_order && !await_turn(self, step))
            return false;
        catenc_error error;
        catenc_status status =
            count > 0 ? stages[step].run(stages[step].context, &block, &error) : CATENC_OK;
        if (status != CATENC_OK) {
            int64_t row = error.row - self->rows.first_row;
            bool is_here = row >= 0 && row < (int64_t)self->rows.count;
            record_failure(self, is_here ? line_of(self, (size_t)row) : 0, status, &error);
            return false;
        }
        if (stages[step].in_order && first + count == self->rows.count)
            end_turn(self, step);
    }
    return true;
}

static catenc_status work(void *context, size_t task, int thread, catenc_error *error) {
    (void)task, (void)error;
    worker self = {.shared = context, .index = thread};
    bool going = true;
    while (going && prepare_chunk(&self)) {
        size_t first = 0;
        do {
            size_t count = MIN(self.rows.count - first, self.shared->block_rows);
            going = run_block(&self, first, count);
            first += count;
        } while (going && first < self.rows.count);
    }
    source_chunk_free(&self.chunk);
    return CATENC_OK;
}

catenc_status pipeline_run(const pipeline *plan, table_source *source, catenc_error *error) {
    const size_t values = MAX(plan->values_per_row, 1);
    size_t block_rows = MAX(BLOCK_VALUES / values, 1);
    size_t largest_chunk = plan->values_per_row > 0 ? WRITING_CHUNK : READING_CHUNK;
    if (plan->makes_row_groups) {
        block_rows = MIN(MAX(GROUP_VALUES / values, 1), (size_t)GROUP_ROWS);
        largest_chunk = SIZE_MAX;
    }
    /* Workers overlap only while a chunk is about one block. */
    size_t chunk_bytes = MIN(block_rows * USUAL_ROW_BYTES, largest_chunk);
    TRY(source_begin(source, &plan->needs, MAX(block_rows, (size_t)FEWEST_BATCH_ROWS), error));
    pass shared = {
        .plan = plan,
        .source = source,
        .chunk_bytes = MAX(chunk_bytes, (size_t)SMALLEST_CHUNK),
        .block_rows = block_rows,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .failed_chunk = SIZE_MAX,
        .next_line = source->csv.body_line,
        .progress = progress_start(source->given->quiet ? NULL : plan->activity),
    };
    const int most = source_is_small(source) ? 1 : plan->most_threads;
    const int threads = MIN(source->given->threads, most > 0 ? most : MAX_THREADS);
    ce_parallel_for(threads, (size_t)threads, work, &shared, error);
    progress_finish(&shared.progress);
    pthread_cond_destroy(&shared.changed);
    pthread_mutex_destroy(&shared.lock);
    pthread_mutex_destroy(&shared.reading);
    if (shared.status != CATENC_OK)
        *error = shared.error;
    return source_check_unchanged(source, source->met.rows, shared.status, error);
}
