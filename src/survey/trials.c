/* Whether text and affinity pay. Each is fitted on part of the sample as any feature is, and judged
 * on what it is for: keys, or pairs of keys, that the fit did not meet. */
#include <stdio.h>

#include "keys/unicode.h"
#include "survey/choice.h"

/* The budget: keys of a column and their mean bytes, columns, and rows over all pairs. */
enum { TRIED_KEYS = 5000, LONGEST_TEXT = 256, TRIED_TEXTS = 32, TRIED_PAIR_ROWS = 1000000 };
enum { RARE_PAIR_ROWS = 5 };
enum { FEWEST_KEYS = 20, KEY_PARTS = 4, ROW_PARTS = 5, FEWEST_COMPANIONS = 5, MOST_AFFINITIES = 4 };

/* Shares of the target's variance. Spelling needs more, as other columns may say the same. */
#define LEAST_TEXT_GAIN 0.02
#define LEAST_AFFINITY_GAIN 0.005
#define LEAST_Z 3.5

typedef struct {
    size_t rows;
    catenc_text *texts; /* the column a, for text */
    char (*printed)[NUMBER_TEXT];
    double *keys[2]; /* the columns a and b, for affinity */
    double *labels;
    double *weights; /* 0 for the rows that are held out */
    double *values;  /* two for each row */
} trial;

static catenc_status make_batch(const trial *rows, bool is_text, catenc_batch **batch,
                                catenc_error *error) {
    TRY(catenc_batch_create(0, (int64_t)rows->rows, batch, error));
    if (is_text) {
        TRY(catenc_batch_add_texts(*batch, "a", rows->texts, error));
    } else {
        TRY(catenc_batch_add_doubles(*batch, "a", rows->keys[0], error));
        TRY(catenc_batch_add_doubles(*batch, "b", rows->keys[1], error));
    }
    TRY(catenc_batch_add_doubles(*batch, "y", rows->labels, error));
    TRY(catenc_batch_assign(*batch, CATENC_TARGET, "y", error));
    TRY(catenc_batch_add_doubles(*batch, "w", rows->weights, error));
    return catenc_batch_assign(*batch, CATENC_WEIGHT, "w", error);
}

static catenc_status fit_and_value(const trial *rows, bool is_text, const char *asked,
                                   catenc_error *error) {
    const catenc_matrix matrix = {
        .layout = CATENC_FLOAT64, .values = rows->values, .row_stride = 2, .column_stride = 1};
    catenc_batch *batch = NULL;
    catenc_tally *tally = NULL;
    catenc_model *model = NULL;
    catenc_encoder *encoder = NULL;
    catenc_status status = make_batch(rows, is_text, &batch, error);
    if (status == CATENC_OK)
        status = catenc_tally_create(asked, "folds=2", &tally, error);
    if (status == CATENC_OK)
        status = catenc_tally_add(tally, batch, 1, error);
    if (status == CATENC_OK)
        status = catenc_tally_freeze(tally, 1, &model, NULL, error);
    if (status == CATENC_OK)
        status = catenc_encoder_create(model, &encoder, error);
    if (status == CATENC_OK)
        status = catenc_encoder_transform(encoder, batch, 1, &matrix, error);
    catenc_encoder_free(encoder);
    catenc_model_free(model);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    return status;
}

/* Weighted sums over what was held out: of value times label, of that term squared, of value
 * squared and of label squared. */
typedef struct {
    double agreement;
    double variance;
    double size;
    double squares;
} verdict;

static void add_to_verdict(verdict *sums, double weight, double value, double label) {
    sums->agreement += weight * value * label;
    sums->variance += weight * value * label * weight * value * label;
    sums->squares += weight * label * label;
    sums->size += weight * value * value;
}

/* The share of the target's variance that the values explain at their best scale, if it is proven
 * and large enough. Else 0. */
static double proven_gain(verdict sums, double squares, double least) {
    if (sums.agreement <= LEAST_Z * sqrt(sums.variance) || sums.size == 0)
        return 0;
    const double gain = sums.agreement * sums.agreement / sums.size / squares;
    return gain >= least ? gain : 0;
}

/* Unlike an id or a timestamp, a name or a description has letters and several words. */
static bool is_phrase(catenc_text text) {
    size_t letters = 0;
    for (size_t i = 0; i < text.length; i++)
        letters += (unsigned char)text.data[i] >= 'A';
    return 2 * letters > text.length && memchr(text.data, ' ', text.length);
}

/* A build without utf8proc finds words in ASCII alone. */
static bool has_readable_words(const dictionary *keys) {
    char printed[NUMBER_TEXT];
    for (uint32_t id = 0; !ce_knows_unicode() && id < keys->size; id++)
        if (ce_check_foldable(ce_key_text(dictionary_key(keys, id), printed), "", -1, NULL) !=
            CATENC_OK)
            return false;
    return true;
}

/* A row for each of the column's first keys. Returns whether they are worth a trial. */
static bool read_texts(const choice *job, size_t index, const uint32_t *order, trial *rows) {
    const surveyed_column *surveyed = &job->survey->columns[index];
    const judged_column *own = &job->columns[index];
    size_t bytes = 0;
    size_t phrases = 0;
    rows->rows = 0;
    for (size_t row = 0; row < job->rows && rows->rows < TRIED_KEYS; row++) {
        if (own->categories.ids[row] != rows->rows)
            continue;
        const catenc_text text = ce_key_text(
            dictionary_key(surveyed->keys, surveyed->ids[order[row]]), rows->printed[rows->rows]);
        rows->texts[rows->rows++] = text;
        bytes += text.length;
        phrases += is_phrase(text);
    }
    return rows->rows >= FEWEST_KEYS && bytes <= LONGEST_TEXT * rows->rows &&
           (own->fate == USED || 2 * phrases > rows->rows) && has_readable_words(surveyed->keys);
}

/* Each quarter of the keys is valued from the others. A key counts as far as its mean can be
 * trusted, and not by its rows, so that no one common key decides. */
static catenc_status try_text(const choice *job, judged_column *own, trial *rows,
                              catenc_error *error) {
    const double m = own->fate == USED && own->alone.gain > 0 ? own->alone.m : 1;
    const uint32_t *sizes = job->room.sizes;
    char asked[40];
    snprintf(asked, sizeof asked, "text(a, penalty=%d)", (int)(2 * m));
    ce_count_categories(own->categories, job->rows, &job->room);
    verdict sums = {0};
    for (size_t output = 0; output < job->labels.width; output++) {
        memset(rows->labels, 0, rows->rows * sizeof *rows->labels);
        for (size_t row = 0; row < job->rows; row++)
            if (own->categories.ids[row] < rows->rows)
                rows->labels[own->categories.ids[row]] +=
                    job->labels.values[row * job->labels.width + output] /
                    sizes[own->categories.ids[row]];
        for (size_t part = 0; part < KEY_PARTS; part++) {
            for (size_t id = 0; id < rows->rows; id++)
                rows->weights[id] = id % KEY_PARTS == part ? 0 : sizes[id];
            TRY(fit_and_value(rows, true, asked, error));
            /* About their means, or a constant would seem to pay where rare keys differ. */
            double weight = 0;
            double mean = 0;
            for (size_t id = part; id < rows->rows; id += KEY_PARTS) {
                weight += sizes[id] / (sizes[id] + m);
                mean += sizes[id] / (sizes[id] + m) * rows->values[2 * id];
            }
            for (size_t id = part; id < rows->rows; id += KEY_PARTS)
                add_to_verdict(&sums, sizes[id] / (sizes[id] + m),
                               rows->values[2 * id] - mean / weight, rows->labels[id]);
        }
    }
    double all_weight = 0;
    for (size_t id = 0; id < rows->rows; id++)
        all_weight += sizes[id] / (sizes[id] + m);
    /* The keys' means may vary more than the rows do, where the rare keys are the extreme ones. */
    own->spelling_gain = proven_gain(sums, MAX(all_weight, sums.squares), LEAST_TEXT_GAIN);
    return CATENC_OK;
}

/* Spelling tells no more than the keys do, which is known unless many of them occur once. */
static bool may_gain_by_spelling(const choice *job, const judged_column *own) {
    return own->alone.gain >= LEAST_TEXT_GAIN / 2 * (double)job->rows ||
           (size_t)own->categories.count * FEWEST_COMPANIONS > job->rows;
}

static catenc_status try_texts(choice *job, const uint32_t *order, trial *rows,
                               catenc_error *error) {
    size_t done = 0;
    for (size_t i = 0; i < job->used_count && done < TRIED_TEXTS; i++) {
        judged_column *own = &job->columns[job->used[i]];
        if (!may_gain_by_spelling(job, own) || !read_texts(job, job->used[i], order, rows))
            continue;
        TRY(try_text(job, own, rows, error));
        done++;
    }
    done = 0;
    for (size_t i = 0; i < job->survey->column_count && done < TRIED_TEXTS; i++) {
        judged_column *own = &job->columns[i];
        if (own->fate != LEFT_UNIQUE || !read_texts(job, i, order, rows))
            continue;
        TRY(try_text(job, own, rows, error));
        own->fate = own->spelling_gain > 0 ? USED_FOR_SPELLING : LEFT_UNIQUE;
        done++;
    }
    return CATENC_OK;
}

/* A vector needs several rows of its key, and few keys are served as well by their cross. */
static bool may_have_vectors(const choice *job, const judged_column *own) {
    return own->categories.count >= FEWEST_KEYS &&
           2 * own->pairs >= FEWEST_COMPANIONS * (double)job->rows;
}

/* In the rows of rare pairs, the product must explain what the columns, the crosses and the pair's
 * own mean all leave. */
static catenc_status try_affinity(const choice *job, candidate_cross *pair, trial *rows,
                                  catenc_error *error) {
    const partition sides[2] = {job->columns[pair->parts[0]].categories,
                                job->columns[pair->parts[1]].categories};
    const size_t held = job->rows / ROW_PARTS;
    rows->rows = job->rows;
    for (size_t row = 0; row < job->rows; row++) {
        rows->keys[0][row] = sides[0].ids[row];
        rows->keys[1][row] = sides[1].ids[row];
        rows->labels[row] = job->labels.values[row];
        rows->weights[row] = row >= held;
    }
    TRY(fit_and_value(rows, false, "affinity(a*b, rank=4)", error));
    const residuals left = {memcpy(rows->labels, job->left.values, job->rows * sizeof(double)), 1};
    partition both = job->scratch;
    ce_cross(sides[0], sides[1], job->rows, &job->room, &both);
    const signal_strength own = ce_measure_signal(both, left, job->rows, &job->room);
    if (own.gain > 0)
        ce_explain(both, own.m, 1, left, job->rows, &job->room);
    verdict sums = {0};
    for (size_t row = 0; row < held; row++)
        if (job->room.sizes[both.ids[row]] <= RARE_PAIR_ROWS)
            add_to_verdict(&sums, 1, rows->values[2 * row], left.values[row]);
    pair->affinity_gain = proven_gain(sums, (double)held, LEAST_AFFINITY_GAIN);
    return CATENC_OK;
}

/* The pairs of the strongest columns come first. */
static catenc_status try_affinities(const choice *job, trial *rows, catenc_error *error) {
    size_t spent = 0;
    size_t chosen = 0;
    for (candidate_cross *pair = job->crosses; pair < job->crosses + job->cross_count &&
                                               spent < TRIED_PAIR_ROWS && chosen < MOST_AFFINITIES;
         pair++) {
        if (pair->part_count != 2 || !may_have_vectors(job, &job->columns[pair->parts[0]]) ||
            !may_have_vectors(job, &job->columns[pair->parts[1]]))
            continue;
        TRY(try_affinity(job, pair, rows, error));
        spent += job->rows;
        chosen += pair->affinity_gain > 0;
    }
    return CATENC_OK;
}

static catenc_status try_all(choice *job, const uint32_t *order, trial *rows, catenc_error *error) {
    const size_t keys = MIN(job->rows, (size_t)TRIED_KEYS);
    ALLOCATE(rows->texts, keys, error);
    ALLOCATE(rows->printed, keys, error);
    ALLOCATE(rows->values, 6 * job->rows, error);
    rows->keys[0] = rows->values + 2 * job->rows;
    rows->keys[1] = rows->values + 3 * job->rows;
    rows->labels = rows->values + 4 * job->rows;
    rows->weights = rows->values + 5 * job->rows;
    TRY(try_texts(job, order, rows, error));
    return job->classes == 1 ? try_affinities(job, rows, error) : CATENC_OK;
}

catenc_status ce_try_kinds(choice *job, const uint32_t *order, catenc_error *error) {
    trial rows = {0};
    const catenc_status status =
        job->labels.width > 0 ? try_all(job, order, &rows, error) : CATENC_OK;
    ce_release(rows.texts);
    ce_release(rows.printed);
    ce_release(rows.values);
    return status;
}
