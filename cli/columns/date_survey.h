/* Time columns, from the way that people write them to the way the core reads them.
 *
 * 03/04/2024 has two readings. A first pass rules out those that some row does not fit, and notes
 * whether the rows are in time order. If two that differ are left, the user must choose. */
#ifndef CATENC_CLI_COLUMNS_DATE_SURVEY_H
#define CATENC_CLI_COLUMNS_DATE_SURVEY_H

#include "base/buffer.h"
#include "base/disguised_dates.h"
#include "base/error.h"
#include "columns/date_formats.h"
#include "table/source.h"

typedef struct {
    bool is_ruled_out;
    bool is_unsorted;
    int128 latest;
    size_t format; /* that last worked */
    /* A time that this reading and the next give differently, and that reading's format. */
    quoted doubtful;
    const char *doubtful_formats[2];
} reading_state;

/* Starts with no more than the first three fields set. */
typedef struct {
    const char *format; /* the user's, or NULL */
    char decimal;       /* the user's, or 0 */
    unsigned disguises; /* to be refused, if every time fits one */
    int64_t rows;
    bool has_dates, has_numbers;
    bool has_decimal_point, has_decimal_comma;
    bool needs_rewriting;
    reading_state readings[READINGS];
    int128 furthest; /* of the events' times, or 0 */
    date_reading chosen;
} date_survey;

/* A survey of the first `count` requested columns, with the flags that their types leave a say:
 * the spelling of a number has a decimal point, and that of an instant is ISO 8601. */
date_survey dates_survey_of(const table_source *source, size_t count, unsigned disguises);

/* The core warns of dates in disguise once it has the rows. The first pass stops the plainest cases
 * before anything is written, unless a flag has settled what the numbers are. */
unsigned dates_refused(const arguments *given, bool assumes_seconds);

/* What a column's times are. With none of these, as for label times, they may be missing. */
enum { TIMES_OF_EVENTS = 1, TIMES_GIVE_ORDER = 2 };

/* Takes a column's cells in row order. */
catenc_status dates_survey(date_survey *survey, const char *column, const catenc_text *cells,
                           size_t count, int64_t first_row, unsigned uses, catenc_error *error);
/* The same for a column under a function such as hour. What is no date in any reading is left for
 * the core, which may know it as a missing one. */
catenc_status dates_survey_keys(date_survey *survey, const char *column, const catenc_text *cells,
                                size_t count, int64_t first_row, catenc_error *error);
/* Chooses the reading, once every row has been seen. */
catenc_status dates_settle(date_survey *survey, bool *is_sorted, catenc_error *error);
/* Rewrites times as ISO 8601 or plain numbers, keeping new text in `room`. */
catenc_status dates_rewrite(date_survey *survey, catenc_text *cells, size_t count,
                            byte_buffer *room, catenc_error *error);

#endif
