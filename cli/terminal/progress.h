/* A progress bar on standard error. It shows only on a terminal, once a job has proved long. */
#ifndef CATENC_CLI_TERMINAL_PROGRESS_H
#define CATENC_CLI_TERMINAL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *activity; /* NULL for no bar */
    double next_draw;
    bool drawn;
} progress_bar;

/* A NULL `activity` makes a bar that never shows. */
progress_bar progress_start(const char *activity);
/* `total` is 0 when it is unknown. */
void progress_update(progress_bar *bar, int64_t rows, int64_t done, int64_t total);
void progress_finish(progress_bar *bar);

#endif
