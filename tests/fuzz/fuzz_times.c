/* Times, dates and amounts. An input is a text and, after a semicolon, a --time-format. */
#include "base/amount.h"
#include "columns/date_formats.h"
#include "fuzz.h"

static void require_round_trips(catenc_text text) {
    char printed[INSTANT_TEXT];
    int128 ticks, again;
    if (ce_parse_ticks(text.data, text.length, &ticks)) {
        REQUIRE(ce_parse_ticks(printed, ce_format_ticks(ticks, printed), &again));
        REQUIRE(again == ticks);
    }
    if (ce_parse_instant(text.data, text.length, &ticks) && ticks >= 0) {
        const int128 nanoseconds = ticks / TICKS_PER_NANOSECOND;
        const size_t length = ce_format_instant(nanoseconds, printed);
        const bool has_four_digit_year = printed[4] == '-';
        REQUIRE(!has_four_digit_year || (ce_parse_instant(printed, length, &again) &&
                                         again == nanoseconds * TICKS_PER_NANOSECOND));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *split = memchr(data, ';', size);
    const catenc_text text = {(const char *)data, split ? (size_t)(split - data) : size};
    require_round_trips(text);
    int128 ticks;
    for (date_reading reading = DAY_FIRST; reading < READINGS; reading++)
        date_read(text, reading, &(size_t){0}, &ticks);
    if (split) {
        char *format = terminated(split + 1, size - text.length - 1);
        if (!date_format_fault(format))
            date_read_in_format(text, format, &ticks);
        free(format);
    }
    for (const char *mark = ".,"; *mark; mark++) {
        amount plain;
        REQUIRE(!ce_amount_read(text, *mark, &plain) || strlen(plain.text) == plain.length);
    }
    ce_amount_unit(text);
    return 0;
}
