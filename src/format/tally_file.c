/* The tally file. It has the sums bit for bit, so a loaded tally goes on as the saved one would.
 *
 * Saving changes nothing in the tally. Sections are read in the order in which they are written,
 * since the rows' facts and the keys decide the shapes of all that follows. */
#include "format/accumulator_sections.h"
#include "format/file_io.h"
#include "format/sections.h"
#include "tally/lone_fold.h"
#include "tally/unit_pairs.h"

/* `own` may be NULL, here and in the next. */
static void put_spreads(byte_buffer *file, const accumulator *own, size_t folds) {
    for (size_t fold = 0; own && fold < folds; fold++) {
        const fold_spread *spread = &spreads_of(own)[fold];
        ce_put_numbers(
            file, (const double[]){spread->centre, spread->count, spread->sum, spread->squares}, 4);
        ce_put_integer(file, spread->varies != 0);
    }
}

static catenc_status get_spreads(reader *section, const catenc_tally *tally, accumulator *own,
                                 catenc_error *error) {
    if (own)
        TRY(ce_start_reading(tally, own, error));
    for (size_t fold = 0; own && fold < tally->folds.count; fold++) {
        fold_spread *spread = &spreads_of(own)[fold];
        spread->centre = ce_get_number(section);
        spread->count = ce_get_number(section);
        spread->sum = ce_get_number(section);
        spread->squares = ce_get_number(section);
        spread->varies = (double)ce_get_integer(section, 1);
    }
    return CATENC_OK;
}

static bool keeps_row_counts(const catenc_tally *tally) {
    bool wants = false;
    for (size_t i = 0; i < tally->accumulator_count; i++)
        wants |= tally->accumulators[i].plan.type == &ce_row_counts &&
                 tally->accumulators[i].plan.by_fold;
    return wants && tally->is_weighted;
}

static void put_row_counts(byte_buffer *file, const catenc_tally *tally) {
    const size_t mark = ce_optional_section_begin(file, "WGHT");
    ce_put_integer(file, tally->has_fractional_weights);
    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++)
        if (tally->vocabularies[i].row_counts)
            ce_put_cells(file, tally->vocabularies[i].row_counts);
    ce_section_end(file, mark);
}

static void put_sections(byte_buffer *file, const catenc_tally *tally) {
    const fit_plan *plan = tally->plan;
    ce_put_keys(file, "CLAS", tally->labels.classes);
    ce_put_keys(file, "FOLD", tally->folds.names);
    size_t mark = ce_section_begin(file, "ROWS");
    ce_put_integer(file, (uint64_t)tally->rows);
    ce_put_integer(file, (uint64_t)tally->counted_rows);
    ce_put_integer(file, tally->is_weighted);
    ce_put_integer(file, tally->labels.form);
    ce_put_integer(file, tally->labels.has_fractions);
    /* The file holds no positions, so it must not offer folds that they cannot give. */
    ce_put_integer(file, tally->positions.is_disordered ? FOLDS_MIXED : tally->folds.source);
    ce_put_integer(file, tally->folds.count);
    put_spreads(file, tally->spreads, tally->folds.count);
    ce_section_end(file, mark);
    ce_put_vocabularies(file, tally->dictionaries, plan->vocabulary_count);
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        const vocabulary_tally *tallied = &tally->vocabularies[i];
        size_t categories = tally->dictionaries[i]->size;
        mark = ce_section_begin(file, "SUMS");
        ce_put_integer(file, tallied->has_rounded_ids);
        ce_put_cells(file, tallied->sums);
        char *sightings = ce_buffer_extend(file, tally->is_weighted ? categories : 0);
        for (size_t id = 0; sightings && tally->is_weighted && id < categories; id++)
            sightings[id] = (char)tally_sightings(tallied, id, 0);
        put_spreads(file, tallied->present_spreads, tally->folds.count);
        ce_section_end(file, mark);
    }
    if (keeps_row_counts(tally))
        put_row_counts(file, tally);
}

static catenc_status put_tally(byte_buffer *file, const catenc_tally *tally, catenc_error *error) {
    catenc_tally *copy;
    catenc_status status = ce_copy_entering_pairs(tally, &copy, error);
    if (status == CATENC_OK)
        put_sections(file, copy ? copy : tally);
    catenc_tally_free(copy);
    TRY(status);
    return ce_put_accumulators(file, tally, error);
}

static catenc_status put_lone_fold(byte_buffer *file, lone_fold lone, catenc_error *error) {
    const size_t mark = ce_optional_section_begin(file, "LONE");
    ce_put_integer(file, lone.first);
    ce_put_integer(file, lone.differing);
    ce_section_end(file, mark);
    return lone.halves ? put_tally(file, lone.halves, error) : CATENC_OK;
}

catenc_status catenc_tally_to_bytes(const catenc_tally *tally, void **bytes, size_t *size,
                                    catenc_error *error) {
    byte_buffer file = {0};
    ce_file_begin(&file, FILE_TALLY);
    ce_put_plan(&file, tally->plan);
    catenc_status status = put_tally(&file, tally, error);
    if (status == CATENC_OK && !tally->lone.is_over && tally->counted_rows > 0)
        status = put_lone_fold(&file, tally->lone, error);
    if (status == CATENC_OK)
        return ce_file_finish(&file, bytes, size, error);
    ce_release(file.data);
    return status;
}

catenc_status catenc_tally_save(const catenc_tally *tally, const char *path, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(catenc_tally_to_bytes(tally, &bytes, &size, error));
    return ce_file_save(bytes, size, path, error);
}

static catenc_status get_rows(reader *file, catenc_tally *tally, catenc_error *error) {
    label_state *labels = &tally->labels;
    fold_plan *folds = &tally->folds;
    TRY(ce_get_keys(file, "CLAS", &labels->classes, error));
    TRY(ce_get_keys(file, "FOLD", &folds->names, error));
    reader section = ce_get_section(file, "ROWS");
    tally->rows = (int64_t)ce_get_integer(&section, INT64_MAX / 2);
    tally->counted_rows = (int64_t)ce_get_integer(&section, (uint64_t)tally->rows);
    tally->positions.may_restart = tally->rows > 0;
    tally->is_weighted = ce_get_integer(&section, 1);
    labels->form = (label_form)ce_get_integer(&section, LABELS_CLASSES);
    labels->has_fractions = ce_get_integer(&section, 1);
    folds->source = (fold_source)ce_get_integer(&section, FOLDS_MIXED);
    folds->count = (uint32_t)ce_get_integer(&section, MAX_FOLDS);
    TRY(get_spreads(&section, tally, tally->spreads, error));

    bool has_labels = tally->plan->needs_target && tally->rows > 0;
    bool has_classes = labels->form == LABELS_CLASSES && tally->counted_rows > 0;
    size_t expected_folds = folds->source == FOLDS_GIVEN   ? folds->names->size
                            : folds->source == FOLDS_MIXED ? folds->count
                            : folds->source == FOLDS_NONE  ? 0
                                                           : (size_t)tally->plan->options.folds;
    bool is_sound =
        (labels->form == LABELS_UNDECIDED ? !has_labels || tally->counted_rows == 0 : has_labels) &&
        (tally->plan->needs_folds && tally->rows > 0) == (folds->count > 0) &&
        folds->count == expected_folds && folds->names->size <= folds->count &&
        has_classes == (labels->classes->size > 0) && labels->classes->size <= MAX_CLASSES;
    return ce_reader_close(&section, is_sound, error);
}

static catenc_status get_sums(reader *file, catenc_tally *tally, size_t index,
                              catenc_error *error) {
    reader section = ce_get_section(file, "SUMS");
    vocabulary_tally *tallied = &tally->vocabularies[index];
    tallied->has_rounded_ids = ce_get_integer(&section, 1);
    TRY(ce_get_cells(&section, tally, tallied->sums, error));
    TRY(ce_start_reading(tally, tallied->sightings, error));
    const size_t count = tally->is_weighted ? tallied->sightings->size : 0;
    const unsigned char *sightings = (const unsigned char *)ce_get_bytes(&section, count, 1);
    for (size_t id = 0; sightings && id < count; id++)
        tallied->sightings->kept.values[id] = sightings[id];
    TRY(get_spreads(&section, tally, tallied->present_spreads, error));
    return ce_reader_close(&section, true, error);
}

/* For a file of 0.1.0, which has no row counts. Its weights go on counting as rows, so these are
 * used only once fractional weights are added to it. They are exact where its weights are equal. */
static void estimate_row_counts(const catenc_tally *tally, const accumulator *rows) {
    const cells *sums = &rows->stand_in->kept;
    double total = 0;
    for (size_t id = 0; id < rows->size; id++)
        total += cells_count(sums, id);
    for (size_t cell = 0; cell < rows->size * sums->shape.folds; cell++) {
        const double n = sums->values[cell * sums->shape.width + CELL_COUNT];
        rows->kept.values[cell] =
            n > 0 ? fmax(round(n / total * (double)tally->counted_rows), 1) : 0;
    }
}

static catenc_status get_row_counts(reader *file, catenc_tally *tally, catenc_error *error) {
    const bool is_stored = keeps_row_counts(tally) && ce_comes_next(*file, "WGHT");
    reader section = is_stored ? ce_get_section(file, "WGHT") : (reader){0};
    tally->has_fractional_weights = is_stored && ce_get_integer(&section, 1);
    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++) {
        accumulator *rows = tally->vocabularies[i].row_counts;
        if (rows)
            TRY(is_stored ? ce_get_cells(&section, tally, rows, error)
                          : ce_start_reading(tally, rows, error));
        if (rows_are_kept(rows) && !is_stored)
            estimate_row_counts(tally, rows);
    }
    return ce_reader_close(&section, true, error);
}

static catenc_status get_tally(reader *file, catenc_tally *tally, catenc_error *error) {
    const fit_plan *plan = tally->plan;
    TRY(get_rows(file, tally, error));
    TRY(ce_get_vocabularies(file, plan, plan->vocabulary_count, tally->dictionaries, error));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        TRY(get_sums(file, tally, i, error));
    TRY(get_row_counts(file, tally, error));
    TRY(ce_get_accumulators(file, tally, error));
    tally->lone.is_over = tally->counted_rows > 0;
    return CATENC_OK;
}

/* All that using one's training values with the other's model relies on. */
static bool have_one_shape(const catenc_tally *tally, const catenc_tally *halves) {
    bool same = tally->rows == halves->rows && tally->folds.source == halves->folds.source &&
                tally->labels.form == halves->labels.form &&
                tally->labels.classes->size == halves->labels.classes->size;
    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++) {
        const dictionary *ours = tally->dictionaries[i];
        const dictionary *theirs = halves->dictionaries[i];
        same &= ours->size == theirs->size;
        for (uint32_t id = 0; same && id < ours->size; id++)
            same = dictionary_find(theirs, dictionary_key(ours, id)) == id;
    }
    for (uint32_t id = 0; same && id < tally->labels.classes->size; id++)
        same = dictionary_find(halves->labels.classes, dictionary_key(tally->labels.classes, id)) ==
               id;
    return same;
}

static catenc_status get_lone_fold(reader *file, catenc_tally *tally, catenc_error *error) {
    lone_fold *lone = &tally->lone;
    reader section = ce_get_section(file, "LONE");
    lone->is_over = false;
    lone->first = ce_get_integer(&section, UINT64_MAX);
    lone->differing = ce_get_integer(&section, UINT64_MAX);
    const bool is_hashed =
        tally->folds.source == FOLDS_BY_GROUP || tally->folds.source == FOLDS_BY_ROW_ID;
    TRY(ce_reader_close(&section, is_hashed && tally->counted_rows > 0, error));
    if (lone->differing == 0)
        return CATENC_OK;
    TRY(ce_tally_start(tally->plan, &lone->halves, error));
    TRY(get_tally(file, lone->halves, error));
    lone->halves->lone.is_over = true;
    lone->halves->folds.split = lone_fold_split(*lone);
    return have_one_shape(tally, lone->halves) ? CATENC_OK : FAIL_MALFORMED(error);
}

catenc_status catenc_tally_from_bytes(const void *bytes, size_t size, catenc_tally **tally,
                                      catenc_error *error) {
    *tally = NULL;
    reader file;
    fit_plan *plan;
    TRY(ce_file_open(bytes, size, FILE_TALLY, &file, error));
    TRY(ce_get_plan(&file, ce_kinds, &plan, error));
    catenc_status status = ce_tally_start(plan, tally, error);
    ce_plan_free(plan);
    if (status == CATENC_OK)
        status = get_tally(&file, *tally, error);
    if (status == CATENC_OK && ce_comes_next(file, "LONE"))
        status = get_lone_fold(&file, *tally, error);
    if (status == CATENC_OK)
        status = ce_file_close(&file, true, error);
    if (status != CATENC_OK) {
        catenc_tally_free(*tally);
        *tally = NULL;
    }
    return status;
}

static catenc_status parse_tally(const void *bytes, size_t size, void *tally, catenc_error *error) {
    return catenc_tally_from_bytes(bytes, size, tally, error);
}

catenc_status catenc_tally_load(const char *path, catenc_tally **tally, catenc_error *error) {
    *tally = NULL;
    return ce_file_load(path, parse_tally, (void *)tally, error);
}
