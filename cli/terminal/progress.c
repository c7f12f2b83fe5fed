#include "terminal/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

#define FIRST_DRAW_SECONDS 0.5
#define REDRAW_SECONDS 0.1
#define CLEAR_LINE "\r\033[K"

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

progress_bar progress_start(const char *activity) {
    return (progress_bar){isatty(STDERR_FILENO) ? activity : NULL,
                          seconds_now() + FIRST_DRAW_SECONDS, false};
}

void progress_update(progress_bar *bar, int64_t rows, int64_t done, int64_t total) {
    static const char full[] = "##############################";
    const int width = (int)sizeof full - 1;
    if (!bar->activity || seconds_now() < bar->next_draw)
        return;
    bar->next_draw = seconds_now() + REDRAW_SECONDS;
    bar->drawn = true;
    if (total > 0) {
        double share = MIN((double)done / (double)total, 1.0);
        fprintf(stderr, CLEAR_LINE "%s [%-*.*s] %3.0f%%  %" PRId64 " rows", bar->activity, width,
                (int)(share * width), full, share * 100, rows);
    } else {
        fprintf(stderr, CLEAR_LINE "%s  %" PRId64 " rows", bar->activity, rows);
    }
}

void progress_finish(progress_bar *bar) {
    if (bar->drawn)
        fputs(CLEAR_LINE, stderr);
    bar->drawn = false;
}
