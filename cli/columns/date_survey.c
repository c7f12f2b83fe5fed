#include "columns/date_survey.h"

#include "base/amount.h"
#include "base/memory.h"
#include "columns/date_formats.h"
#include "csv/field.h"

typedef struct {
    int128 ticks;
    bool is_number;
    char decimal;       /* the mark that a number was read with, where that mattered */
    const char *format; /* of the date, where its reading mattered */
} read_time;

/* What the core reads as it stands. */
static bool read_plainly(const date_survey *survey, catenc_text text, read_time *time) {
    *time = (read_time){0};
    if (survey->format)
        return false;
    time->is_number = !ce_parse_instant(text.data, text.length, &time->ticks);
    if (!time->is_number)
        return true;
    time->decimal = memchr(text.data, '.', text.length) ? '.' : 0;
    return !(time->decimal && survey->decimal == ',') &&
           ce_parse_ticks(text.data, text.length, &time->ticks);
}

/* A number with a decimal comma or grouped digits, if it can be read in only one way. */
static bool read_amount(char decimal, catenc_text text, read_time *time) {
    amount by_point;
    amount by_comma;
    bool has_point = decimal != ',' && ce_amount_read(text, '.', &by_point);
    bool has_comma = decimal != '.' && ce_amount_read(text, ',', &by_comma);
    const amount *number = has_point ? &by_point : &by_comma;
    time->is_number = true;
    time->decimal = (char)(has_point == has_comma ? 0 : has_point ? '.' : ',');
    return (has_point != has_comma || (has_point && strcmp(by_point.text, by_comma.text) == 0)) &&
           ce_parse_ticks(number->text, number->length, &time->ticks);
}

static bool read_spelt(date_survey *survey, date_reading reading, catenc_text text,
                       read_time *time) {
    *time = (read_time){0};
    if (survey->format)
        return date_read_in_format(text, survey->format, &time->ticks) ||
               ce_parse_instant(text.data, text.length, &time->ticks);
    size_t *latest = &survey->readings[reading].format;
    if (!date_read(text, reading, latest, &time->ticks))
        return read_amount(survey->decimal, text, time);
    time->format = date_format(*latest);
    return true;
}

static void note_form(date_survey *survey, const read_time *time) {
    survey->has_dates |= !time->is_number;
    survey->has_numbers |= time->is_number;
    survey->has_decimal_point |= time->decimal == '.';
    survey->has_decimal_comma |= time->decimal == ',';
}

/* Returns whether any reading is left. */
static bool try_readings(date_survey *survey, catenc_text text, read_time *times) {
    bool is_readable = false;
    for (date_reading reading = 0; reading < READINGS; reading++) {
        reading_state *state = &survey->readings[reading];
        state->is_ruled_out =
            state->is_ruled_out || !read_spelt(survey, reading, text, &times[reading]);
        is_readable |= !state->is_ruled_out;
    }
    for (size_t reading = 0; reading < READINGS; reading++) {
        reading_state *state = &survey->readings[reading];
        size_t next = (reading + 1) % READINGS;
        if (state->is_ruled_out || survey->readings[next].is_ruled_out || state->doubtful.text[0] ||
            times[reading].ticks == times[next].ticks)
            continue;
        state->doubtful = ce_quote(text.data, text.length);
        state->doubtful_formats[0] = times[reading].format;
        state->doubtful_formats[1] = times[next].format;
    }
    survey->needs_rewriting = true;
    return is_readable;
}

static catenc_status fail_time(date_survey *survey, const char *column, catenc_text text,
                               int64_t row, bool is_needed, catenc_error *error) {
    read_time unused;
    const bool is_amount = read_amount('.', text, &unused) || read_amount(',', text, &unused);

    bool fits_alone = false;
    for (date_reading reading = 0; reading < READINGS; reading++)
        fits_alone |= read_spelt(survey, reading, text, &unused);
    return FAIL_AT(
        error, row, CATENC_BAD_DATA, "the time %s in column %s %s",
        ce_quote(text.data, text.length).text, ce_quote_name(column).text,
        fits_alone
            ? "has its day and month in another order than earlier rows; write all dates one way"
        : !text_has_digit(text) && !is_needed
            ? "cannot be read; if it means that there is no label, name it with --missing"
        : survey->format ? "does not fit --time-format; correct one or the other"
        : is_amount
            ? "depends on which mark is the decimal one; give that with --decimal"
            : "cannot be read; correct it, or describe it, as in --time-format '%d/%m/%Y %H:%M'");
}

date_survey dates_survey_of(const table_source *source, size_t count, unsigned disguises) {
    date_survey survey = {.disguises = disguises};
    for (size_t place = 0; place < count; place++) {
        const column_content content = source_content(source, place);
        if (content != HOLDS_INSTANTS)
            survey.format = flag_value(source->given, FLAG_TIME_FORMAT);
        if (content == HOLDS_TEXT)
            survey.decimal = source->given->decimal;
    }
    return survey;
}

unsigned dates_refused(const arguments *given, bool assumes_seconds) {
    if (flag_value(given, FLAG_TIME_FORMAT) || flag_value(given, FLAG_TIME_UNIT))
        return 0;
    return DISGUISE_DAY | DISGUISE_MINUTE | DISGUISE_SECOND |
           (assumes_seconds ? DISGUISE_SERIAL : 0);
}

static void note_order(date_survey *survey, const read_time *times, bool is_first) {
    for (date_reading reading = 0; reading < READINGS; reading++) {
        reading_state *state = &survey->readings[reading];
        if (state->is_ruled_out)
            continue;
        state->is_unsorted |= !is_first && times[reading].ticks < state->latest;
        state->latest = times[reading].ticks;
    }
}

catenc_status dates_survey(date_survey *survey, const char *column, const catenc_text *cells,
                           size_t count, int64_t first_row, unsigned uses, catenc_error *error) {
    if (survey->format && date_format_fault(survey->format))
        return FAIL(error, CATENC_BAD_USAGE, "--time-format %s", date_format_fault(survey->format));
    for (size_t i = 0; i < count; i++) {
        catenc_text text = text_trim(cells[i]);
        read_time times[READINGS];
        if (text.length == 0 && uses)
            return FAIL_AT(error, first_row + (int64_t)i, CATENC_BAD_DATA,
                           "the time in column %s is missing; fill it in, or drop the row",
                           ce_quote_name(column).text);
        survey->needs_rewriting |= text.length != cells[i].length;
        if (text.length == 0)
            continue;
        if (read_plainly(survey, text, &times[0]))
            times[1] = times[2] = times[0];
        else if (!try_readings(survey, text, times))
            return fail_time(survey, column, text, first_row + (int64_t)i, uses != 0, error);
        const read_time *time = times;
        while (survey->readings[time - times].is_ruled_out)
            time++;
        note_form(survey, time);
        if (uses & TIMES_GIVE_ORDER)
            note_order(survey, times, first_row + (int64_t)i == 0);
        if (!(uses & TIMES_OF_EVENTS))
            continue;
        survey->disguises = time->is_number ? ce_disguises_of(time->ticks, survey->disguises) : 0;
        survey->furthest = MAX(survey->furthest, time->ticks);
        survey->rows++;
    }
    return CATENC_OK;
}

catenc_status dates_survey_keys(date_survey *survey, const char *column, const catenc_text *cells,
                                size_t count, int64_t first_row, catenc_error *error) {
    TRY(dates_survey(survey, column, NULL, 0, first_row, 0, error));
    for (size_t i = 0; i < count; i++) {
        const catenc_text text = text_trim(cells[i]);
        read_time times[READINGS];
        if (text.length == 0 || read_plainly(survey, text, times))
            continue;
        bool is_date = false;
        for (date_reading tried = 0; !is_date && tried < READINGS; tried++)
            is_date = read_spelt(survey, (survey->chosen + tried) % READINGS, text, times) &&
                      !times->is_number;
        if (is_date && !try_readings(survey, text, times))
            return fail_time(survey, column, text, first_row + (int64_t)i, false, error);
    }
    return CATENC_OK;
}

static catenc_status check_numbers(const date_survey *survey, catenc_error *error) {
    if (survey->has_decimal_point && survey->has_decimal_comma)
        return FAIL(error, CATENC_BAD_DATA,
                    "some times have a decimal point and others a decimal comma; give the right "
                    "mark with --decimal");
    if (survey->rows == 0)
        return CATENC_OK;
    if (survey->disguises & DISGUISE_SERIAL)
        return FAIL(error, CATENC_BAD_DATA,
                    "the times are plain numbers, but all look like a spreadsheet's dates; for "
                    "days write lengths with no suffix, as in window=7, and for seconds add "
                    "--time-unit s");
    if (survey->disguises)
        return FAIL(error, CATENC_BAD_DATA,
                    "the times are plain numbers, but all look like dates; for dates add "
                    "--time-format %%Y%%m%%d "
                    "(with %%H%%M%%S if they have a time of day), and for numbers --time-unit s");
    return CATENC_OK;
}

catenc_status dates_settle(date_survey *survey, bool *is_sorted, catenc_error *error) {
    TRY(check_numbers(survey, error));
    for (date_reading reading = 0; reading < READINGS; reading++) {
        const reading_state *state = &survey->readings[reading];
        if (state->is_ruled_out)
            continue;
        if (state->doubtful.text[0] && !survey->readings[(reading + 1) % READINGS].is_ruled_out)
            return FAIL(error, CATENC_BAD_DATA,
                        "the order of day and month is ambiguous: every date, such as %s, can be "
                        "read in two ways; "
                        "choose with --time-format '%s' or --time-format '%s'",
                        state->doubtful.text, state->doubtful_formats[0],
                        state->doubtful_formats[1]);
        survey->chosen = reading;
    }
    /* Only the core knows the unit that puts numbers and dates in one order. */
    *is_sorted = !survey->readings[survey->chosen].is_unsorted &&
                 !(survey->has_dates && survey->has_numbers);
    return CATENC_OK;
}

catenc_status dates_rewrite(date_survey *survey, catenc_text *cells, size_t count,
                            byte_buffer *room, catenc_error *error) {
    if (!survey->needs_rewriting)
        return CATENC_OK;
    RESERVE(room->data, count * INSTANT_TEXT, error);
    for (size_t i = 0; i < count; i++) {
        char *text = room->data + i * INSTANT_TEXT;
        read_time time;
        cells[i] = text_trim(cells[i]);
        if (cells[i].length > 0 && !read_plainly(survey, cells[i], &time) &&
            read_spelt(survey, survey->chosen, cells[i], &time))
            cells[i] = (catenc_text){
                text, time.is_number ? ce_format_ticks(time.ticks, text)
                                     : ce_format_instant(time.ticks / TICKS_PER_NANOSECOND, text)};
    }
    return CATENC_OK;
}
