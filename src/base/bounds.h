/* The documented limits. Input past one is refused with CATENC_PAST_LIMIT. */
#ifndef CATENC_BASE_BOUNDS_H
#define CATENC_BASE_BOUNDS_H

enum {
    MAX_KEY_BYTES = 1 << 20,
    MAX_COLUMNS = 100000,
    MAX_FEATURES = 10000,
    MAX_CROSS_PARTS = 16,
    MAX_STEPS = 4, /* functions of one column */
    MAX_CLASSES = 1000,
    MAX_FOLDS = 100,
    MAX_RANK = 64,
    MAX_TOKENS = 10000000, /* of a text feature */
    MAX_CATEGORIES = 2147483646,
    MAX_BUCKETS = 1 << 30
};

#define MAX_QUANTILE_VALUES 4294967295U
/* Of a target, a measure or a weight. Products of three, summed over any rows, stay finite. */
#define LARGEST_NUMBER 1e90
/* Of a label or a measure in a history, whose sums are in fixed point. */
#define LARGEST_HISTORY_NUMBER 1e30

#endif
