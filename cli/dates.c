#include "dates.h"

#include "base/memory.h"
#include "base/number.h"
#include "csv/amount.h"
#include "csv/date.h"
#include "csv/field.h"

typedef struct {
    int128 ticks;
    bool is_number;
    const char *format; /* of the date, where its reading mattered */
} read_time;

/* What the core reads as it stands. */
static bool read_plainly(const date_survey *survey, catenc_text text, read_time *time) {
    *time = (read_time){0};
    if (survey->format)
        return false;
    time->is_number = !ce_parse_instant(text.data, text.length, &time->ticks);
    return !time->is_number || ce_parse_ticks(text.data, text.length, &time->ticks);
}

/* A number with a decimal comma or grouped digits, if it can be read in only one way. */
static bool read_amount(char decimal, catenc_text text, read_time *time) {
    amount by_point;
    amount by_comma;
    bool has_point = decimal != ',' && amount_read(text, '.', &by_point);
    bool has_comma = decimal != '.' && amount_read(text, ',', &by_comma);
    const amount *number = has_point ? &by_point : &by_comma;
    time->is_number = true;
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

static bool is_compact_date(catenc_text text) {
    int64_t number;
    int64_t days;
    return (text.length == 8 || text.length == 12 || text.length == 14) &&
           ce_parse_integer(text.data, 8, &number) && number >= 19000000 && number < 22000000 &&
           !memchr(text.data, '.', text.length) &&
           ce_days_of_date((int)(number / 10000), (int)(number / 100 % 100), (int)(number % 100),
                           &days);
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
                               int64_t row, catenc_error *error) {
    read_time unused;
    bool fits_alone = false;
    for (date_reading reading = 0; reading < READINGS; reading++)
        fits_alone |= read_spelt(survey, reading, text, &unused);
    return FAIL_AT(
        error, row, CATENC_BAD_DATA, "the time %s in column %s %s",
        ce_quote(text.data, text.length).text, ce_quote_name(column).text,
        fits_alone
            ? "has its day and month in another order than earlier rows; write all dates one way"
        : survey->format
            ? "does not fit --time-format; correct one or the other"
            : "cannot be read; correct it, or describe it, as in --time-format '%d/%m/%Y %H:%M'");
}

catenc_status dates_survey(date_survey *survey, const char *column, const catenc_text *cells,
                           size_t count, int64_t first_row, bool is_event_time,
                           catenc_error *error) {
    for (size_t i = 0; i < count; i++) {
        catenc_text text = text_trim(cells[i]);
        read_time times[READINGS];
        if (text.length == 0 && is_event_time)
            return FAIL_AT(error, first_row + (int64_t)i, CATENC_BAD_DATA,
                           "the time in column %s is missing; fill it in, or drop the row",
                           ce_quote_name(column).text);
        survey->needs_rewriting |= text.length != cells[i].length;
        if (text.length == 0)
            continue;
        if (read_plainly(survey, text, &times[0]))
            times[1] = times[2] = times[0];
        else if (!try_readings(survey, text, times))
            return fail_time(survey, column, text, first_row + (int64_t)i, error);
        if (!is_event_time)
            continue;
        for (reading_state *state = survey->readings; state < survey->readings + READINGS;
             state++) {
            if (state->is_ruled_out)
                continue;
            state->is_unsorted |=
                survey->rows > 0 && times[state - survey->readings].ticks < state->latest;
            state->latest = times[state - survey->readings].ticks;
        }
        survey->compact_dates += survey->compact_dates == survey->rows && is_compact_date(text);
        survey->rows++;
    }
    return CATENC_OK;
}

catenc_status dates_settle(date_survey *survey, bool *is_sorted, catenc_error *error) {
    if (survey->rows > 0 && survey->compact_dates == survey->rows && !survey->format &&
        !survey->has_unit)
        return FAIL(error, CATENC_BAD_DATA,
                    "the times are plain numbers, but all look like dates; for dates add "
                    "--time-format %%Y%%m%%d "
                    "(with %%H%%M%%S if they have a time of day), and for numbers --time-unit s");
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
    *is_sorted = !survey->readings[survey->chosen].is_unsorted;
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
