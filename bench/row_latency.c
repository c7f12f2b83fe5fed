/* Times catenc_encoder_transform_row on ten target features of 1,000 categories each, and prints a
 * line of JSON. The rows vary, and a tenth of their keys are unseen. Then times encoding and
 * recording one event with a history of three features, and serving one of ten. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "catenc/history.h"

enum {
    FEATURES = 10,
    CATEGORIES = 1000,
    KEYS = CATEGORIES + CATEGORIES / 9,
    KEY_LENGTH = 8,
    POOL_ROWS = 20 * CATEGORIES,
    SERVED_ROWS = 4096,
    PASSES = 50,
    REPEATS = 7
};

static char keys[KEYS][KEY_LENGTH + 1];
static catenc_text pool[POOL_ROWS];
static double targets[POOL_ROWS];
static catenc_text served[SERVED_ROWS][FEATURES];
static catenc_error error;

static void check(catenc_status status) {
    if (status != CATENC_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static uint32_t draw(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static catenc_model *fit(void) {
    for (size_t key = 0; key < KEYS; key++)
        snprintf(keys[key], sizeof keys[key], "%08x", (unsigned)draw());
    for (size_t row = 0; row < POOL_ROWS; row++) {
        pool[row] = (catenc_text){keys[row % CATEGORIES], KEY_LENGTH};
        targets[row] = draw() % 4 == 0;
    }
    catenc_batch *batch;
    check(catenc_batch_create(0, POOL_ROWS, &batch, &error));
    check(catenc_batch_add_doubles(batch, "y", targets, &error));
    check(catenc_batch_assign(batch, CATENC_TARGET, "y", &error));
    char names[FEATURES][16];
    char features[FEATURES * 32];
    size_t used = 0;
    for (int feature = 0; feature < FEATURES; feature++) {
        snprintf(names[feature], sizeof names[feature], "c%d", feature);
        check(catenc_batch_add_texts(batch, names[feature], pool, &error));
        used += (size_t)snprintf(features + used, sizeof features - used, "target(c%d, m=10)\n",
                                 feature);
    }
    catenc_tally *tally;
    catenc_model *model;
    check(catenc_tally_create(features, NULL, &tally, &error));
    check(catenc_tally_add(tally, batch, 1, &error));
    check(catenc_tally_freeze(tally, 1, &model, NULL, &error));
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    return model;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void time_history(void) {
    enum { EVENTS = 1000000, WINDOWS = 3 };
    catenc_history *history;
    check(catenc_history_create(
        "count(a, window=1d), target(a, window=1d, delay=1h), count(b, window=1h, unit=a)",
        "time=t", &history, &error));
    double start = nanoseconds();
    for (int64_t event = 0; event < EVENTS; event++) {
        const catenc_text *row = served[event % SERVED_ROWS];
        char buffer[CATENC_KEY_BUFFER];
        catenc_text time;
        double values[WINDOWS];
        check(catenc_key_format("tss:", &event, buffer, &time, &error));
        check(catenc_history_encode_row(history, row, time, values, &error));
        check(catenc_history_record_row(history, row, time, targets[event % POOL_ROWS], &error));
    }
    printf("{\"workload\": \"event\", \"features\": %d, \"nanoseconds_a_feature\": %.1f}\n",
           WINDOWS, (nanoseconds() - start) / EVENTS / WINDOWS);
    catenc_history_free(history);
}

/* The features and the stream are those of bench/histories.py. */
#define SERVED_FEATURES                                                                            \
    "count(card, window=%zu), mean(card, of=amount, window=%zu), count(card, window=%zu), "        \
    "sum(card, of=amount, window=%zu), std(card, of=amount, window=%zu), "                         \
    "max(card, of=amount, window=%zu), since(card, window=%zu), "                                  \
    "count(card, unit=shop, window=%zu, name=shops), frequency(shop, window=%zu), "                \
    "target(shop, window=%zu)"

enum { SHOPS = 1000, TIMED_EVENTS = 50000, WORD = 24 };

typedef struct {
    char words[4][WORD];
    catenc_text texts[4]; /* the card, the shop, the amount and the time */
} payment;

/* From 1 to about `count`, with a chance in proportion to the power -0.9. */
static size_t draw_skewed(size_t count) {
    return (size_t)pow(1 + (pow((double)count, 0.1) - 1) * draw() / 0x1p32, 10);
}

static void draw_payment(size_t cards, size_t time, payment *made) {
    const int lengths[] = {snprintf(made->words[0], WORD, "c%zu", draw_skewed(cards)),
                           snprintf(made->words[1], WORD, "s%zu", draw_skewed(SHOPS)),
                           snprintf(made->words[2], WORD, "%.2f", draw() % 10000 / 100.0),
                           snprintf(made->words[3], WORD, "%zu", time)};
    for (size_t i = 0; i < 4; i++)
        made->texts[i] = (catenc_text){made->words[i], (size_t)lengths[i]};
}

static int compare_doubles(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static void print_spread(const char *name, double *times) {
    qsort(times, TIMED_EVENTS, sizeof *times, compare_doubles);
    printf(", \"%s\": {\"median\": %.1f, \"p99.9\": %.1f, \"max\": %.1f}", name,
           times[TIMED_EVENTS / 2] / 1000, times[TIMED_EVENTS - TIMED_EVENTS / 1000] / 1000,
           times[TIMED_EVENTS - 1] / 1000);
}

/* An event a tick, so that once the window is full, each makes another expire. The two calls take
 * turns, on different events: neither finds the other's key in the cache. */
static void time_serving(size_t window) {
    static double asking[TIMED_EVENTS], serving[TIMED_EVENTS];
    char features[2 * sizeof SERVED_FEATURES];
    catenc_history *history;
    snprintf(features, sizeof features, SERVED_FEATURES, window / 24, window / 24, window, window,
             window, window, window, window, window, window);
    check(catenc_history_create(features, "time=t", &history, &error));
    for (size_t time = 0; time < window + TIMED_EVENTS; time++) {
        payment asked, event;
        double values[FEATURES];
        const double label = draw() % 20 == 0;
        draw_payment(window / 10, time, &event);
        if (time < window) {
            check(catenc_history_record_row(history, event.texts, event.texts[3], label, &error));
            continue;
        }
        draw_payment(window / 10, time, &asked);
        const double start = nanoseconds();
        check(catenc_history_encode_row(history, asked.texts, asked.texts[3], values, &error));
        const double middle = nanoseconds();
        check(catenc_history_serve(history, event.texts, event.texts[3], label, values, &error));
        serving[time - window] = nanoseconds() - middle;
        asking[time - window] = middle - start;
    }
    printf("{\"workload\": \"serve from C\", \"events_in_window\": %zu", window);
    print_spread("encode_row_microseconds", asking);
    print_spread("serve_microseconds", serving);
    printf(", \"times_encode_row\": %.2f, \"tail_over_median\": %.1f}\n",
           serving[TIMED_EVENTS / 2] / asking[TIMED_EVENTS / 2],
           serving[TIMED_EVENTS - TIMED_EVENTS / 1000] / serving[TIMED_EVENTS / 2]);
    catenc_history_free(history);
}

int main(void) {
    catenc_model *model = fit();
    catenc_encoder *encoder;
    check(catenc_encoder_create(model, &encoder, &error));
    for (size_t row = 0; row < SERVED_ROWS; row++)
        for (size_t feature = 0; feature < FEATURES; feature++)
            served[row][feature] = (catenc_text){keys[draw() % KEYS], KEY_LENGTH};

    double best = INFINITY;
    double values[FEATURES];
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = nanoseconds();
        for (int pass = 0; pass < PASSES; pass++)
            for (size_t row = 0; row < SERVED_ROWS; row++)
                check(catenc_encoder_transform_row(encoder, served[row], values, &error));
        best = fmin(best, (nanoseconds() - start) / (PASSES * SERVED_ROWS));
    }
    printf("{\"workload\": \"row\", \"categories\": %d, \"features\": %d, "
           "\"nanoseconds_a_feature\": %.1f}\n",
           CATEGORIES, FEATURES, best / FEATURES);
    time_history();
    time_serving(10000);
    time_serving(1000000);
    catenc_encoder_free(encoder);
    catenc_model_free(model);
    return 0;
}
