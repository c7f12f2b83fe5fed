#include "pipeline.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "options.h"
#include "progress.h"

enum {
    READING_CHUNK = 1024 * 1024, /* enough rows for the core to share out among threads */
    WRITING_CHUNK = 256 * 1024,  /* keeps a chunk, its values and its output in the cache */
    SMALLEST_CHUNK = 4 * 1024,
    BLOCK_VALUES = 128 * 1024,
    USUAL_ROW_BYTES = 64,
    NUMBERING = MAX_STAGES /* the turn at which a chunk learns its first row and line */
};

typedef struct {
    const pipeline *plan;
    csv_reader *reader;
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
    csv_chunk chunk;
    size_t chunk_index;
    int64_t position; /* in the file, after the chunk */
    int64_t first_row;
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
    shared->turns[step]++;
    pthread_mutex_unlock(&shared->lock);
    pthread_cond_broadcast(&shared->changed);
}

/* `offset` is the place of the fault in the chunk, or SIZE_MAX. */
static void record_failure(const worker *self, size_t offset, catenc_status status,
                           catenc_error *error) {
    pass *shared = self->shared;
    int64_t line = 0;
    if (offset <= self->chunk.text.length)
        line = self->first_line + (int64_t)csv_count_lines(self->chunk.text.data, offset);
    csv_reader_blame(shared->reader, line, status, error);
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
    bool more = !shared->reader->finished;
    if (more) {
        self->chunk_index = shared->chunks_taken++;
        *status = csv_reader_take(shared->reader, shared->chunk_bytes, &self->chunk, error);
        self->position = shared->reader->source.file.position;
    }
    pthread_mutex_unlock(&shared->reading);
    return more;
}

static void count_chunk(const worker *self) {
    pass *shared = self->shared;
    csv_reader *reader = shared->reader;
    shared->next_line += (int64_t)self->chunk.marks.lines;
    reader->rows += (int64_t)self->chunk.row_count;
    reader->empty_lines += self->chunk.empty_lines;
    reader->dropped_totals += self->chunk.dropped_totals;
    reader->note_lines += self->chunk.note_lines;
    progress_update(&shared->progress, reader->rows, self->position, reader->source.file.size);
}

/* This and the next return whether the pass goes on. */
static bool prepare_chunk(worker *self) {
    pass *shared = self->shared;
    catenc_status status = CATENC_OK;
    catenc_error error;
    if (!take_chunk(self, &status, &error))
        return false;
    if (status == CATENC_OK)
        status = csv_chunk_parse(&self->chunk, shared->reader, shared->plan->columns, &error);
    if (!await_turn(self, NUMBERING))
        return false;
    self->first_row = shared->reader->rows;
    self->first_line = shared->next_line;
    if (status != CATENC_OK) {
        record_failure(self, self->chunk.fault_offset, status, &error);
        return false;
    }
    count_chunk(self);
    end_turn(self, NUMBERING);
    return true;
}

/* A chunk keeps its turn at an ordered stage from its first block to its last. */
static bool run_block(const worker *self, size_t first, size_t count) {
    const csv_chunk *chunk = &self->chunk;
    const pipeline_stage *stages = self->shared->plan->stages;
    row_block block = {self->index,
                       self->first_row + (int64_t)first,
                       count,
                       chunk->rows + first,
                       chunk->cells + first,
                       chunk->row_count};
    for (size_t step = 0; step < MAX_STAGES && stages[step].run; step++) {
        if (stages[step].in_order && !await_turn(self, step))
            return false;
        catenc_error error;
        catenc_status status =
            count > 0 ? stages[step].run(stages[step].context, &block, &error) : CATENC_OK;
        if (status != CATENC_OK) {
            int64_t row = error.row - self->first_row;
            bool is_here = row >= 0 && row < (int64_t)chunk->row_count;
            record_failure(self, is_here ? chunk->rows[row].start : SIZE_MAX, status, &error);
            return false;
        }
        if (stages[step].in_order && first + count == chunk->row_count)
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
            size_t count = MIN(self.chunk.row_count - first, self.shared->block_rows);
            going = run_block(&self, first, count);
            first += count;
        } while (going && first < self.chunk.row_count);
    }
    csv_chunk_free(&self.chunk);
    return CATENC_OK;
}

catenc_status pipeline_run(const pipeline *plan, csv_reader *reader, catenc_error *error) {
    size_t block_rows = MAX(BLOCK_VALUES / MAX(plan->values_per_row, 1), 1);
    size_t largest_chunk = plan->values_per_row > 0 ? WRITING_CHUNK : READING_CHUNK;
    /* Workers overlap only while a chunk is about one block. */
    size_t chunk_bytes = MIN(block_rows * USUAL_ROW_BYTES, largest_chunk);
    pass shared = {
        .plan = plan,
        .reader = reader,
        .chunk_bytes = MAX(chunk_bytes, (size_t)SMALLEST_CHUNK),
        .block_rows = block_rows,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .failed_chunk = SIZE_MAX,
        .next_line = reader->body_line,
        .progress = progress_start(plan->activity),
    };
    reader->rows = reader->empty_lines = reader->dropped_totals = reader->note_lines = 0;
    int threads = reader->source.ended ? 1 : plan->threads;
    ce_parallel_for(threads, (size_t)threads, work, &shared, error);
    progress_finish(&shared.progress);
    pthread_cond_destroy(&shared.changed);
    pthread_mutex_destroy(&shared.lock);
    pthread_mutex_destroy(&shared.reading);
    if (shared.status != CATENC_OK)
        *error = shared.error;
    return csv_reader_check_unchanged(reader, reader->rows, shared.status, error);
}

catenc_status block_to_batch(const row_block *block, const string_list *names, size_t columns,
                             catenc_batch **batch, catenc_error *error) {
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    for (size_t column = 0; column < columns; column++)
        TRY(catenc_batch_add_texts(*batch, names->items[column], block_column(block, column),
                                   error));
    return CATENC_OK;
}

catenc_status role_label(const string_list *names, const char *name, const char *role, char **label,
                         catenc_error *error) {
    byte_buffer text = {0};
    ce_buffer_append_string(&text, name);
    if (string_list_has(names, name))
        ce_buffer_print(&text, " (as the %s)", role);
    return ce_buffer_finish(&text, label, error);
}
