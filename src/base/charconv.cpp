/* The only C++ in the library: C has no shortest, locale-free conversion of floats. */
#include "base/charconv.h"

#include <charconv>

size_t ce_double_to_scientific(double value, int precision, char *text, size_t room) {
    const auto format = std::chars_format::scientific;
    const auto result = precision < 0 ? std::to_chars(text, text + room, value, format)
                                      : std::to_chars(text, text + room, value, format, precision);
    return static_cast<size_t>(result.ptr - text);
}

size_t ce_float_to_scientific(float value, char *text, size_t room) {
    return static_cast<size_t>(
        std::to_chars(text, text + room, value, std::chars_format::scientific).ptr - text);
}

bool ce_double_from_text(const char *text, size_t length, double *value) {
    const auto result = std::from_chars(text, text + length, *value);
    return result.ec == std::errc() && result.ptr == text + length;
}
