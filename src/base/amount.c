#include "base/amount.h"

#include <string.h>

static const char *const minus_signs[] = {"-", "−", "–", NULL};
static const char *const currency_signs[] = {"$", "€", "£", "¥", "₹", "₩", "₽", "₺",
                                             "₪", "₱", "₫", "₦", "₴", "฿", NULL};
/* Currencies in letters are listed, since ICD 10 is a class and 5 M$ is not 5. */
static const char currency_names[] =
    " US$ U$S $US AU$ CA$ $CA NZ$ HK$ SG$ NT$ MX$ Mex$ AR$ CL$ RD$ CN¥ JP¥ A$ C$ R$ S$ E£ "
    "Rs Rs. Rp Rp. RM Fr. SFr. kr kr. Kr Kr. zł Kč Ft lei TL KSh S/ S/. руб руб. грн 円 元 "
    "AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK DZD EGP ETB EUR GBP GHS HKD HRK HUF "
    "IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR PEN PHP "
    "PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU VND XAF XOF ZAR ";
static const char *const blanks[] = {" ", "\t", "\u00A0", NULL};
static const char *const group_spaces[] = {" ", "\u00A0", "\u202F", "\u2009", "'", "’", NULL};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool take_prefix(catenc_text *text, const char *const *choices) {
    for (; *choices; choices++) {
        if (text->length == 0 || text->data[0] != **choices)
            continue;
        size_t size = strlen(*choices);
        if (text->length >= size && memcmp(text->data, *choices, size) == 0) {
            *text = (catenc_text){text->data + size, text->length - size};
            return true;
        }
    }
    return false;
}

static bool take_suffix(catenc_text *text, const char *const *choices) {
    if (text->length > 0 && is_digit(text->data[text->length - 1]))
        return false;
    for (; *choices; choices++) {
        size_t size = strlen(*choices);
        if (text->length >= size && memcmp(text->data + text->length - size, *choices, size) == 0) {
            text->length -= size;
            return true;
        }
    }
    return false;
}

static bool take_byte(catenc_text *text, char byte) {
    if (text->length == 0 || text->data[0] != byte)
        return false;
    *text = (catenc_text){text->data + 1, text->length - 1};
    return true;
}

static size_t copy_digits(catenc_text *text, amount *result) {
    size_t count = 0;
    for (; count < text->length && is_digit(text->data[count]); count++)
        result->text[result->length++] = text->data[count];
    *text = (catenc_text){text->data + count, text->length - count};
    return count;
}

static catenc_text trimmed(catenc_text text) {
    while (take_prefix(&text, blanks) || take_suffix(&text, blanks))
        continue;
    return text;
}

/* 0xE2 opens the longer dashes, and 0xA0 closes a no-break space. */
static bool ends_name(char byte) {
    return is_digit(byte) || (unsigned char)byte <= ' ' || byte == '(' || byte == ')' ||
           byte == '+' || byte == '-' || byte == '\xE2' || byte == '\xA0';
}

static bool is_currency_name(catenc_text name) {
    char word[12] = " ";
    if (name.length < 2 || name.length + 3 > sizeof word)
        return false;
    memcpy(word + 1, name.data, name.length);
    word[name.length + 1] = ' ';
    return strstr(currency_names, word) != NULL;
}

/* Takes a currency in letters from either end, and returns it. */
static catenc_text take_letters(catenc_text *text) {
    catenc_text name = {text->data, 0};
    while (name.length < text->length && !ends_name(name.data[name.length]))
        name.length++;
    name.length -= name.length > 0 && name.data[name.length - 1] == '\xC2'; /* of that space */
    if (is_currency_name(name)) {
        *text = (catenc_text){text->data + name.length, text->length - name.length};
        return name;
    }
    name = (catenc_text){text->data + text->length, 0};
    while (name.length < text->length && !ends_name(name.data[-1]))
        name = (catenc_text){name.data - 1, name.length + 1};
    if (!is_currency_name(name))
        return (catenc_text){0};
    text->length -= name.length;
    return name;
}

static bool take_currency(catenc_text *text, amount *result) {
    const catenc_text letters = take_letters(text);
    if (letters.data)
        result->letters = letters;
    else if (!take_prefix(text, currency_signs) && !take_suffix(text, currency_signs))
        return false;
    *text = trimmed(*text);
    return true;
}

/* Takes the sign and the currency from around the digits. True for a negative number. */
static bool take_sign(catenc_text *text, amount *result) {
    bool has_currency = take_currency(text, result);
    bool negative = text->length > 2 && text->data[0] == '(' && text->data[text->length - 1] == ')';
    if (negative) {
        *text = (catenc_text){text->data + 1, text->length - 2};
    } else if (!take_byte(text, '+')) {
        negative = take_prefix(text, minus_signs) || take_suffix(text, minus_signs);
        if (has_currency && negative && text->length == 0) {
            *text = (catenc_text){"0", 1};
            return false;
        }
    }
    take_currency(text, result);
    return negative;
}

/* Groups have three digits; in India, all but the last have two. */
static bool copy_whole_part(catenc_text *text, char group_mark, amount *result) {
    bool leading_zero = text->length > 0 && text->data[0] == '0';
    size_t digits = copy_digits(text, result);
    size_t groups = 0;
    while (take_byte(text, group_mark) || take_prefix(text, group_spaces)) {
        if (leading_zero || digits > 3 || digits < (groups > 0 ? 2U : 1U))
            return false;
        digits = copy_digits(text, result);
        groups++;
    }
    return groups == 0 || digits == 3;
}

static bool copy_exponent(catenc_text *text, amount *result) {
    if (!take_byte(text, 'e') && !take_byte(text, 'E'))
        return true;
    result->text[result->length++] = 'e';
    if (take_byte(text, '-'))
        result->text[result->length++] = '-';
    else
        take_byte(text, '+');
    return copy_digits(text, result) > 0;
}

bool ce_amount_read(catenc_text text, char decimal, amount *result) {
    result->length = 0;
    result->letters = (catenc_text){0};
    if (text.length == 0 || text.length >= AMOUNT_TEXT)
        return false;
    const size_t written = text.length;
    size_t sign = !(is_digit(text.data[0]) && is_digit(text.data[text.length - 1])) &&
                  take_sign(&text, result);
    if (sign)
        result->text[result->length++] = '-';
    /* Two letters and a digit, as in RM1, name a class. */
    if (result->letters.length == 2 && written == 3 && !memchr(result->letters.data, '$', 2))
        return false;
    if (!copy_whole_part(&text, decimal == '.' ? ',' : '.', result))
        return false;
    size_t digits = result->length - sign;
    if (take_byte(&text, decimal)) {
        result->text[result->length++] = '.';
        digits += copy_digits(&text, result);
    }
    bool whole = digits > 0 && copy_exponent(&text, result) && text.length == 0;
    result->text[result->length] = '\0';
    return whole;
}

catenc_text ce_amount_unit(catenc_text text) {
    size_t end = text.length;
    while (end > 0 && !is_digit(text.data[end - 1]))
        end--;
    catenc_text digits = {text.data, end};
    catenc_text unit = {text.data + end, text.length - end};
    amount number;
    if (unit.length == 0 ||
        !(ce_amount_read(digits, '.', &number) || ce_amount_read(digits, ',', &number)))
        return (catenc_text){0};
    /* With nothing to set them apart, as in 1st or 2B, the letters are part of a name. */
    bool is_apart = trimmed(unit).length < unit.length || unit.data[0] == '%' ||
                    memchr(digits.data, '.', end) || memchr(digits.data, ',', end);
    return is_apart ? trimmed(unit) : (catenc_text){0};
}
