/* text: a ridge regression of the target on a key's words and 3-grams.
 *
 * A table's state has a row like the table's own for mu, and then one for each token. One routine
 * makes a key's values from it: at the freeze for a seen key, and for any other when it is met.
 *
 * Conjugate gradients magnify rounding errors. So that the order of rows or of merged parts adds
 * none, the keys are taken in sorted order, and an automatic penalty is rounded. */
#include "base/parallel.h"
#include "kinds/shrunken/means.h"
#include "kinds/text/ridge.h"
#include "kinds/text/tokens.h"
#include "kinds/views.h"

enum { PENALTY_DIGITS = 7 };

typedef struct {
    const evidence *known;
    view_shape shape;
    pool_means pool;
    token_design design;
    size_t problems; /* one for each output and view, in that order */
    size_t groups;   /* of problems that are solved together */
    value_table *table;
    value_table *training;
} regression;

/* `ids` has the words and then the 3-grams. A token that is not known is NO_ID: it adds nothing,
 * but counts in its block's length, as does one that only a training row's own fold has. */
static void value_tokens(const value_table *table, size_t fold, const uint32_t *ids, size_t words,
                         size_t count, double *values) {
    const size_t stride = table->folds * table->width;
    const double scales[2] = {block_scale(words), block_scale(count - words)};
    for (size_t output = 0; output < table->width; output++) {
        const double *numbers = table->state.numbers + fold * table->width + output;
        double of_words = 0;
        double of_grams = 0;
        for (size_t i = 0; i < words; i++)
            of_words += ids[i] == NO_ID ? 0 : numbers[(ids[i] + 1) * stride];
        for (size_t i = words; i < count; i++)
            of_grams += ids[i] == NO_ID ? 0 : numbers[(ids[i] + 1) * stride];
        values[output] = *numbers + (of_words * scales[0] + of_grams * scales[1]);
    }
}

static catenc_status compute(const computed_row *row, double *values, catenc_error *error) {
    token_list *list = row->tokens;
    const dictionary *tokens = row->table->state.keys;
    TRY(ce_read_tokens(list, row->spelt, tokens, row->asked->parts[0]->name, row->row, error));
    for (size_t i = 0; i < list->count; i += KEY_BLOCK)
        ce_dictionary_find_block(tokens, list->tokens + i, MIN(KEY_BLOCK, list->count - i),
                                 list->ids + i);
    value_tokens(row->table, row->fold, list->ids, list->word_count, list->count, values);
    return CATENC_OK;
}

static double penalty_of(const regression *fit, size_t view) {
    const double given = fit->known->asked->penalty;
    return isnan(given) ? ce_round_digits(2 * MAX(fit->pool.row_weight[view], fit->pool.m[view]),
                                          PENALTY_DIGITS)
                        : given;
}

typedef struct {
    size_t output;
    size_t view;
    double mu;
} problem;

static problem problem_at(const regression *fit, size_t index) {
    const size_t all_views = fit->shape.cells.folds + 1;
    const size_t views = all_views - fit->shape.first_view;
    const size_t output = index / views;
    const size_t view = fit->shape.first_view + index % views;
    return (problem){output, view, fit->pool.priors[output * all_views + view]};
}

/* Only a missing key can lie outside the pool, and it has no token for its sums to reach. */
static void pose(const regression *fit, const problem *own, size_t count, ridge_problems *posed) {
    const evidence *known = fit->known;
    for (size_t lane = 0; lane < count; lane++)
        posed->penalties[lane] = penalty_of(fit, own[lane].view);
    for (size_t row = 0; row < fit->design.rows; row++) {
        if (fit->design.blocks.starts[2 * row] == fit->design.blocks.starts[2 * row + 2])
            continue;
        const couple one = alone(cells_of(&known->needs.kept->kept, fit->design.ids[row]));
        duo n[MAX_VIEWS];
        duo s[MAX_VIEWS];
        read_views(fit->shape, one, CELL_COUNT, n);
        for (size_t lane = 0; lane < count; lane++) {
            const size_t view = own[lane].view;
            if (lane == 0 || own[lane].output != own[lane - 1].output)
                read_sums(fit->shape, one, known->target->positions[own[lane].output], s);
            posed->weights[row * posed->lanes + lane] = n[view][0];
            if (!fit->pool.is_constant[view])
                posed->sums[row * posed->lanes + lane] = s[view][0] - n[view][0] * own[lane].mu;
        }
    }
}

static void keep_solution(const regression *fit, problem own, const double *solution,
                          size_t lanes) {
    const bool is_whole = own.view == fit->shape.cells.folds;
    const value_table *table = is_whole ? fit->table : fit->training;
    const size_t stride = table->folds * table->width;
    double *numbers = table->state.numbers + (is_whole ? 0 : own.view) * table->width + own.output;
    *numbers = own.mu;
    for (size_t token = 0; token < fit->design.column_count; token++)
        numbers[(token + 1) * stride] = solution[token * lanes];
}

static catenc_status solve_task(void *context, size_t group, int worker, catenc_error *error) {
    (void)worker;
    const regression *fit = context;
    const size_t count = MIN((size_t)MOST_LANES, fit->problems - group * MOST_LANES);
    const size_t lanes = count <= 2 ? 2 : MOST_LANES;
    const size_t by_row = fit->design.rows * lanes;
    problem own[MOST_LANES];
    for (size_t lane = 0; lane < count; lane++)
        own[lane] = problem_at(fit, group * MOST_LANES + lane);
    double *room;
    ALLOCATE(room, 2 * by_row + fit->design.column_count * lanes, error);
    ridge_problems posed = {
        .lanes = lanes, .weights = room, .sums = room + by_row, .solution = room + 2 * by_row};
    pose(fit, own, count, &posed);
    const int threads = (int)MAX((size_t)fit->known->threads / fit->groups, 1);
    const catenc_status status = ce_solve_ridge(&fit->design, &posed, threads, error);
    for (size_t lane = 0; status == CATENC_OK && lane < count; lane++)
        keep_solution(fit, own[lane], posed.solution + lane, lanes);
    ce_release(room);
    return status;
}

/* The id past the vocabulary has no token, and so gets mu. */
static void write_row(const regression *fit, const value_table *table, size_t row) {
    const token_design *design = &fit->design;
    const size_t *starts =
        row < design->rows ? design->blocks.starts + 2 * row : (const size_t[3]){0};
    double *values = table_row(table, row < design->rows ? fit->design.ids[row] : row);
    for (size_t fold = 0; fold < table->folds; fold++)
        value_tokens(table, fold, design->blocks.items + starts[0], starts[1] - starts[0],
                     starts[2] - starts[0], values + fold * table->width);
}

static catenc_status write_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const regression *fit = context;
    for (size_t row = task * TASK_IDS; row < MIN((task + 1) * TASK_IDS, fit->design.rows + 1);
         row++) {
        write_row(fit, fit->table, row);
        if (fit->training)
            write_row(fit, fit->training, row);
    }
    return CATENC_OK;
}

static catenc_status make_room(const regression *fit, value_table *table, size_t folds,
                               catenc_error *error) {
    TRY(ce_value_table_allocate(table, fit->design.rows, folds, fit->shape.outputs, error));
    table->state.count = (fit->design.column_count + 1) * folds * table->width;
    ALLOCATE_UNSET(table->state.numbers, table->state.count, error);
    return CATENC_OK;
}

static void drop_state(value_table *table) {
    ce_dictionary_free(table->state.keys);
    ce_release(table->state.numbers);
    table->state = (kind_state){0};
}

static catenc_status regress(regression *fit, catenc_error *error) {
    const evidence *known = fit->known;
    const size_t folds = fit->shape.cells.folds;
    value_table *table = fit->table;
    TRY(ce_describe_pool(known, fit->training != NULL, &fit->pool, error));
    TRY(ce_dictionary_create(&table->state.keys, error));
    TRY(ce_design_build(known, table->state.keys, &fit->design, error));
    TRY(make_room(fit, table, 1, error));
    if (fit->training) {
        fit->training->state.keys = ce_dictionary_share(table->state.keys);
        TRY(make_room(fit, fit->training, folds, error));
    }
    fit->problems = fit->shape.outputs * (folds + 1 - fit->shape.first_view);
    fit->groups = (fit->problems + MOST_LANES - 1) / MOST_LANES;
    TRY(ce_parallel_for(known->threads, fit->groups, solve_task, fit, error));
    TRY(ce_parallel_for(known->threads, id_tasks(fit->design.rows + 1), write_task, fit, error));
    table->m = penalty_of(fit, folds);
    table->prior = table->width == 1 ? *table->state.numbers : NAN;
    if (known->asked->unknown.kind != RULE_SPELLING) {
        drop_state(table);
        if (fit->training)
            drop_state(fit->training);
    }
    return CATENC_OK;
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    const cell_shape shape = known->needs.kept->kept.shape;
    regression fit = {.known = known,
                      .shape = {shape, known->target->outputs, training ? 0 : shape.folds},
                      .table = table,
                      .training = training};
    const catenc_status status = regress(&fit, error);
    ce_release(fit.pool.priors);
    ce_design_clear(&fit.design);
    return status;
}

/* No file has SIZE_MAX numbers, so one whose tokens do not suit its rule is refused. */
static size_t state_count(const feature *asked, const vocabulary *keys, const value_table *table) {
    (void)keys;
    const dictionary *tokens = table->state.keys;
    if ((asked->unknown.kind == RULE_SPELLING) != (tokens != NULL))
        return SIZE_MAX;
    return tokens ? ((size_t)tokens->size + 1) * table->width : 0;
}

static const char *check(const feature *parsed) {
    if (parsed->part_count > 1)
        return "text reads the spelling of one column, and a cross has none; write a text for each "
               "column";
    if (term_has_members(parsed->parts[0]))
        return "text needs one key a row, and finds its words itself; give it the column, as in "
               "text(title)";
    if (parsed->unknown.kind == RULE_RARE)
        return "text has no rare group; use unknown=spelling, prior, error or a number";
    return parsed->penalty == 0 ? "penalty must be above 0, or auto" : NULL;
}

const model_kind ce_text = {
    .language = {"text",
                 (OPTIONS_OF_VOCABULARY & ~OPTION_POOLING) | OPTION_PENALTY | OPTION_OF,
                 {RULE_SPELLING, 0},
                 .reads = READS_LABELS,
                 .check = check},
    .keeps = &ce_sums,
    .outputs = OUTPUTS_BY_CLASS,
    .fill = fill,
    .compute = compute,
    .state_count = state_count,
};
