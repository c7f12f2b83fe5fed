/* bin: how many edges lie below a number.
 *
 * The number is the one that its key spells, so float32's 0.1 is not above the edge 0.1. Nor is the
 * double that it widens to, since records and arrays widen a frame's types. */
#include "terms/bins.h"

#include <float.h>
#include <math.h>

enum { MOST_BINS = 1000, MOST_EDGES = 10000, FEWEST_WIDENED_DIGITS = 12 };

/* A step's numbers are three lists, each of `number_count`. */
static const double *edges_of(const key_step *step) {
    return step->numbers;
}

/* For each edge, the largest float32 that is not above it. */
static double *float_limits_of(const key_step *step) {
    return step->numbers + step->number_count;
}

/* For each edge, itself as a widened float32, or NaN. */
static double *twins_of(const key_step *step) {
    return step->numbers + 2 * step->number_count;
}

double ce_spelt_float(float value) {
    const column single = {.type = TYPE_FLOAT, .width = 4, .values = (const char *)&value};
    char printed[CATENC_KEY_BUFFER];
    double number = value;
    ce_key_number(ce_scalar_key(&single, 0, printed), &number);
    return number;
}

static catenc_status prepare_edges(key_step *step, catenc_error *error) {
    RESERVE(step->numbers, 3 * step->number_count, error);
    for (size_t i = 0; i < step->number_count; i++) {
        const double edge = edges_of(step)[i];
        const float nearest = (float)(isinf(edge) ? edge : fmax(fmin(edge, FLT_MAX), -FLT_MAX));
        const double spelt = ce_spelt_float(nearest);
        float_limits_of(step)[i] = spelt > edge ? nextafterf(nearest, -INFINITY) : nearest;
        /* With few digits, it may as well be a number that someone meant. */
        const bool is_twin =
            spelt == edge && ce_round_digits(nearest, FEWEST_WIDENED_DIGITS - 1) != nearest;
        twins_of(step)[i] = is_twin ? nearest : NAN;
    }
    return CATENC_OK;
}

static catenc_status parse_edge(scanner *input, double *edge) {
    TRY(ce_scan_word(input, "a number, as in bin(x, [0, 18, 65])"));
    const byte_buffer word = input->word;
    if (!ce_parse_double(word.data, word.length, edge) || isnan(*edge))
        return FAIL_HERE(input, "the edge %s is not a number; write them as in bin(x, [0, 18, 65])",
                         ce_quote_name(word.data).text);
    *edge += 0.0; /* -0 becomes 0 */
    int64_t whole;
    if (ce_parse_integer(word.data, word.length, &whole) && (int128)*edge != whole)
        return FAIL_HERE(input, "this edge has more digits than a double holds; round it, as to %s",
                         ce_number(*edge).text);
    return CATENC_OK;
}

static catenc_status parse_edges(scanner *input, key_step *step) {
    const char *list = input->start;
    do {
        if (step->number_count == MOST_EDGES) {
            ce_scan_describe(input, "bin has a limit of 10,000 edges");
            return CATENC_PAST_LIMIT;
        }
        RESERVE(step->numbers, step->number_count + 1, input->error);
        double *edge = &step->numbers[step->number_count++];
        TRY(parse_edge(input, edge));
        if (step->number_count > 1 && edge[-1] >= *edge) {
            input->start = list;
            return FAIL_HERE(input,
                             "the edges of bin are out of order, as %s follows %s; list each once, "
                             "from the lowest up",
                             ce_number(*edge).text, ce_number(edge[-1]).text);
        }
    } while (ce_scan_mark(input, ','));
    if (!ce_scan_mark(input, ']'))
        return FAIL_HERE(input, "expected a comma or ] after an edge");
    return prepare_edges(step, input->error);
}

static catenc_status parse(scanner *input, key_step *step) {
    const char *wanted = "a list of edges or a count, as in bin(x, [0, 18, 65]) or bin(x, 10)";
    if (!ce_scan_mark(input, ','))
        return FAIL_HERE(input, "expected a comma and %s", wanted);
    if (ce_scan_mark(input, '['))
        return parse_edges(input, step);
    TRY(ce_scan_word(input, wanted));
    int64_t count;
    if (!ce_parse_integer(input->word.data, input->word.length, &count) || count < 2 ||
        count > MOST_BINS)
        return FAIL_HERE(input,
                         "expected from 2 to 1,000 bins, or edges as in bin(x, [0, 18, 65])");
    if (!input->allows_drafts)
        return FAIL_HERE(input,
                         "a count of bins needs the whole table first, which a tally, a part, "
                         "partial_fit and a history do not have; give the edges, as in bin(x, [0, "
                         "18, 65]), or copy those that a fit chose");
    step->draft = (step_draft){(size_t)count, (size_t)(input->start - input->text),
                               (size_t)(input->at - input->text)};
    return CATENC_OK;
}

static void print(const key_step *step, byte_buffer *text) {
    if (step->draft.bins > 0) {
        ce_buffer_print(text, ", %zu", step->draft.bins);
        return;
    }
    for (size_t i = 0; i < step->number_count; i++)
        ce_buffer_print(text, ", %s%s", i == 0 ? "[" : "", ce_number(edges_of(step)[i]).text);
    ce_buffer_append_string(text, "]");
}

/* A binary search with no branch. All rows take each step together, so that their loads overlap. */
ALWAYS_INLINE void count_below(const double *edges, size_t edge_count, const double *numbers,
                               size_t count, int32_t *codes) {
    memset(codes, 0, count * sizeof *codes);
    for (size_t left = edge_count; left > 0; left /= 2) {
        const int32_t stride = (int32_t)(left - left / 2);
        const double *probes = edges + stride - 1;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            codes[i] += stride & -(int32_t)(probes[codes[i]] < numbers[i]);
    }
}

/* A widened float32 that stands for the edge below is not above it. For code 0 the twin that is
 * read lies in the list before, so the load is safe, and it is not used. */
static int32_t settle_double(const key_step *step, double number, int32_t code) {
    code -= (code > 0) & (twins_of(step)[code - 1] == number);
    return isnan(number) ? CODE_MISSING : code;
}

static int32_t code_key(const key_step *step, key value) {
    double number;
    int32_t code;
    if (!ce_key_number(value, &number))
        return CODE_REFUSED;
    count_below(edges_of(step), step->number_count, &number, 1, &code);
    if (value.tail != TAIL_INTEGER)
        return settle_double(step, number, code);
    /* An integer past 2^53 may have been rounded down onto an edge. */
    return code + ((size_t)code < step->number_count && edges_of(step)[code] == number &&
                   (int64_t)value.word > (int128)number);
}

/* Returns whether every double is exact: the shift leaves no bit of an integer within 2^53 of 0. */
ALWAYS_INLINE bool widen_integers(column_run run, size_t width, bool is_signed, double *numbers) {
    const char *values = run_values(run);
    uint64_t large = 0;
    for (size_t i = 0; i < run.count; i++) {
        const int64_t value = load_integer(values + i * width, width, is_signed);
        large |= ((uint64_t)value + (is_signed ? UINT64_C(1) << 53 : 0)) >> (53 + is_signed);
        numbers[i] = (double)value;
    }
    return large == 0;
}

static bool widen(column_run run, double *numbers) {
    const column *chunk = run.chunk;
    if (column_is_integer(chunk)) {
#define WIDEN(width, is_signed) widen_integers(run, width, is_signed, numbers)
        return FOR_INTEGER_TYPE(chunk, WIDEN);
#undef WIDEN
    }
    if (chunk->type != TYPE_FLOAT || chunk->width == 2)
        return false;
    const char *values = run_values(run);
    if (chunk->width == sizeof(double))
        memcpy(numbers, values, run.count * sizeof *numbers);
    for (size_t i = 0; chunk->width == sizeof(float) && i < run.count; i++) {
        float single;
        memcpy(&single, values + i * sizeof single, sizeof single);
        numbers[i] = single;
    }
    return true;
}

static bool code_values(const key_step *step, column_run run, int32_t *codes) {
    double numbers[KEY_BLOCK];
    if (!widen(run, numbers))
        return false;
    const bool are_floats = run.chunk->type == TYPE_FLOAT;
    const bool are_singles = are_floats && run.chunk->width == sizeof(float);
    count_below(are_singles ? float_limits_of(step) : edges_of(step), step->number_count, numbers,
                run.count, codes);
    for (size_t i = 0; are_floats && i < run.count; i++)
        codes[i] = are_singles ? (isnan(numbers[i]) ? CODE_MISSING : codes[i])
                               : settle_double(step, numbers[i], codes[i]);
    return true;
}

static const char *fault(key value) {
    (void)value;
    return "is not a number; correct it, or leave it empty if it is missing";
}

static const coder bins = {code_key, code_values, fault};

catenc_status ce_read_binned(const key_step *step, const column *source, size_t first, size_t count,
                             const term_rules *rules, double *numbers, catenc_error *error) {
    const column_run run = column_run_at(source, first, count);
    if (!source->levels && !rules->missing_keys && widen(run, numbers)) {
        FOR_EACH_NULL(run, row) {
            numbers[row] = NAN;
        }
        return CATENC_OK;
    }
    for (size_t i = 0; i < count; i++) {
        char printed[CATENC_KEY_BUFFER];
        const key value = ce_value_key(run.chunk, run.first + i, rules, printed);
        numbers[i] = NAN;
        if (!key_is_missing(value) && !ce_key_number(value, &numbers[i]))
            return ce_refuse_value(&bins, step, source->name, value,
                                   rules->first_row + (int64_t)(first + i), error);
    }
    return CATENC_OK;
}

static catenc_status derive(const key_step *step, const column *source, const term_rules *rules,
                            derived_column *result, catenc_error *error) {
    return ce_code_column(&bins, (int32_t)step->number_count, step, source, rules, result, error);
}

static catenc_status derive_text(const key_step *step, const char *name, const term_rules *rules,
                                 catenc_text *text, char *room, catenc_error *error) {
    return ce_code_text(&bins, step, name, rules, text, room, error);
}

const key_function ce_function_bin = {.name = "bin",
                                      .reads = READ_NUMBERS,
                                      .parse = parse,
                                      .print = print,
                                      .derive = derive,
                                      .derive_text = derive_text,
                                      .room_bytes = NUMBER_TEXT};

float_edge ce_float_edge(const key_step *step, size_t place) {
    return step->function == &ce_function_bin
               ? (float_edge){float_limits_of(step)[place], twins_of(step)[place]}
               : (float_edge){NAN, NAN};
}
