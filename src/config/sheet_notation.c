#include "config/sheet_notation.h"

#include "base/error.h"

#include <string.h>

enum { MONTH_COUNT = 12, LENGTH_LIMIT = 64 };

/* Dates are settled apart for each of these, as 31.12.2026 was not written by whatever wrote 03/04/2026. */
static const char date_separators[] = "/.-";

typedef enum { DAY_FIRST = 1, MONTH_FIRST = 2 } DateOrder;
typedef enum { DECIMAL_POINT = 1, DECIMAL_COMMA = 2 } DecimalMark;

typedef enum {
    PATTERN_DATE_TRIMMINGS,
    PATTERN_NUMERIC_DATE,
    PATTERN_SHORT_YEAR,
    PATTERN_POINT_NUMBER,
    PATTERN_COMMA_NUMBER,
    PATTERN_MONEY,
    PATTERN_COUNT
} Pattern;

/* Digits come in groups of three, or of two and then three in India. */
#define NUMBER(group, mark) "^(?:[0-9]*|[1-9][0-9]{0,2}(?:" group "[0-9]{2,3})*" group "[0-9]{3})(?:" mark "[0-9]+)?$"
#define UNIT "(\\p{Sc}|[a-z]{3})"

static const char *const pattern_texts[PATTERN_COUNT] = {
    /* A weekday before a date, or midnight after it. */
    [PATTERN_DATE_TRIMMINGS] = "^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +|"
                               "[ T]+(?:0?0:00(?::00(?:\\.0+)?)?|12:00(?::00)? *AM)$",
    /* With hyphens a short year may as well come first, so 26-03-27 is left to be refused. */
    [PATTERN_NUMERIC_DATE] = "^([0-9]{1,2})([/.-]) ?([0-9]{1,2})\\2 ?([0-9]{4}|(?<!-)[0-9]{2})((?: .*)?)$",
    [PATTERN_SHORT_YEAR] = "^([0-9]{1,2}[ ./-]+[a-z]{3,}[ .-]+|[a-z]{3,}[ .]+[0-9]{1,2},? +)([0-9]{2})$",
    [PATTERN_POINT_NUMBER] = NUMBER("[, '’]", "\\."),
    [PATTERN_COMMA_NUMBER] = NUMBER("[. '’]", ","),
    /* A currency before or after an amount. Either way it is the first group, and the amount is the second. */
    [PATTERN_MONEY] = "^(?|" UNIT " *([0-9.,].*)|(?=.*[0-9] *" UNIT "$)(.*[0-9]).*)$",
};

struct Notation {
    const char *currency;
    GRegex *patterns[PATTERN_COUNT];
    unsigned date_orders[sizeof date_separators]; /* each DateOrder that some date proves */
    unsigned decimal_marks;                       /* each DecimalMark that some number proves */
};

Notation *notation_new(const char *currency)
{
    Notation *notation = g_new0(Notation, 1);
    notation->currency = currency;
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        notation->patterns[i] = g_regex_new(pattern_texts[i], G_REGEX_CASELESS, 0, NULL);
    return notation;
}

void notation_free(Notation *notation)
{
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        g_regex_unref(notation->patterns[i]);
    g_free(notation);
}

/* The whole match and then its groups, or NULL. The caller frees it with g_strfreev(). */
static char **match(const Notation *notation, Pattern pattern, const char *text)
{
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(notation->patterns[pattern], text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static char *trim_date(const Notation *notation, const char *text)
{
    return g_regex_replace_literal(notation->patterns[PATTERN_DATE_TRIMMINGS], text, -1, 0, "", 0, NULL);
}

typedef struct {
    int first, second, year;
    size_t separator;        /* its index in date_separators */
    unsigned orders;         /* each DateOrder that it can have */
    const char *time_of_day; /* the rest of the text */
} NumericDate;

static bool read_numeric_date(const Notation *notation, const char *text, NumericDate *date)
{
    g_auto(GStrv) parts = match(notation, PATTERN_NUMERIC_DATE, text);
    if (parts == NULL)
        return false;
    date->first = (int)g_ascii_strtoll(parts[1], NULL, 10);
    date->separator = strcspn(date_separators, parts[2]);
    date->second = (int)g_ascii_strtoll(parts[3], NULL, 10);
    date->year = (int)g_ascii_strtoll(parts[4], NULL, 10) + (strlen(parts[4]) == 2 ? 2000 : 0);
    date->time_of_day = text + strlen(text) - strlen(parts[5]);
    date->orders = (date->second <= MONTH_COUNT ? DAY_FIRST : 0U) | (date->first <= MONTH_COUNT ? MONTH_FIRST : 0U);
    return date->orders != 0;
}

static char *rewrite_date(const Notation *notation, const char *written, GError **error)
{
    g_autofree char *text = trim_date(notation, written);
    /* Excel counts days from 1900 or from 1904, and the file does not say which. */
    if (strlen(text) == 5 && strspn(text, "0123456789") == 5) {
        error_set(error, ERROR_INPUT, "'%s' is a spreadsheet's number for a day\nhint: format the column as dates",
                  written);
        return NULL;
    }
    NumericDate date;
    if (!read_numeric_date(notation, text, &date))
        return g_regex_replace(notation->patterns[PATTERN_SHORT_YEAR], text[0] != '\0' ? text : written, -1, 0,
                               "\\g<1>20\\g<2>", 0, NULL);
    unsigned order = date.orders;
    if (order == (DAY_FIRST | MONTH_FIRST))
        order = date.first == date.second ? DAY_FIRST : notation->date_orders[date.separator];
    if (order == DAY_FIRST)
        return g_strdup_printf("%04d-%02d-%02d%s", date.year, date.second, date.first, date.time_of_day);
    if (order == MONTH_FIRST)
        return g_strdup_printf("%04d-%02d-%02d%s", date.year, date.first, date.second, date.time_of_day);
    error_set(error, ERROR_INPUT,
              "day and month are ambiguous in '%s', and %s\n"
              "hint: give the dates the format YYYY-MM-DD, in which this one is %04d-%02d-%02d or %04d-%02d-%02d",
              written, order == 0 ? "no other date in the file shows which comes first" : "the file has both orders",
              date.year, date.second, date.first, date.year, date.first, date.second);
    return NULL;
}

/* Each DecimalMark with which `text` is a number. */
static unsigned possible_marks(const Notation *notation, const char *text)
{
    return (g_regex_match(notation->patterns[PATTERN_POINT_NUMBER], text, 0, NULL) ? DECIMAL_POINT : 0U) |
           (g_regex_match(notation->patterns[PATTERN_COMMA_NUMBER], text, 0, NULL) ? DECIMAL_COMMA : 0U);
}

static char *plain_number(const char *text, DecimalMark mark)
{
    GString *plain = g_string_new(NULL);
    for (; *text != '\0'; text++) {
        if (g_ascii_isdigit(*text))
            g_string_append_c(plain, *text);
        else if (*text == (mark == DECIMAL_POINT ? '.' : ','))
            g_string_append_c(plain, '.');
    }
    return g_string_free(plain, FALSE);
}

static char *rewrite_number(const Notation *notation, const char *text, GError **error)
{
    unsigned mark = possible_marks(notation, text);
    if (mark == 0)
        return g_strdup(text);
    if (mark == (DECIMAL_POINT | DECIMAL_COMMA))
        mark = strpbrk(text, ".,") == NULL ? DECIMAL_POINT : notation->decimal_marks;
    if (mark == DECIMAL_POINT || mark == DECIMAL_COMMA)
        return plain_number(text, mark);
    bool has_point = strchr(text, '.') != NULL;
    g_autofree char *whole = plain_number(text, has_point ? DECIMAL_COMMA : DECIMAL_POINT);
    error_set(error, ERROR_INPUT,
              "'%s' is ambiguous, since its %s may mark thousands or decimals, and %s\n"
              "hint: write %s without a thousands separator, or %s0 with a fourth decimal",
              text, has_point ? "point" : "comma",
              mark == 0 ? "no other number in the file shows which" : "the file has both decimal marks", whole, text);
    return NULL;
}

bool notation_is_foreign_currency(const Notation *notation, const char *unit)
{
    static const char *const symbols[][2] = {
        {"€", "EUR"}, {"£", "GBP"}, {"$", "USD"}, {"$", "CAD"}, {"$", "AUD"}, {"$", "NZD"},
        {"$", "SGD"}, {"¥", "JPY"}, {"¥", "CNY"}, {"₹", "INR"}, {"₩", "KRW"},
    };
    if (notation->currency == NULL)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (g_str_equal(unit, symbols[i][0]) && g_ascii_strcasecmp(notation->currency, symbols[i][1]) == 0)
            return false;
    }
    return g_ascii_strcasecmp(unit, notation->currency) != 0;
}

static char *rewrite_money(const Notation *notation, const char *text, GError **error)
{
    g_auto(GStrv) parts = match(notation, PATTERN_MONEY, text);
    if (parts == NULL)
        return rewrite_number(notation, text, error);
    if (notation->currency != NULL && !notation_is_foreign_currency(notation, parts[1]))
        return rewrite_number(notation, parts[2], error);
    error_set(error, ERROR_INPUT,
              "'%s' is in %s, but the configuration's `currency` is %s\n"
              "hint: set `currency`, or write a plain number in that currency",
              text, parts[1], notation->currency != NULL ? notation->currency : "not set");
    return NULL;
}

void notation_observe(Notation *notation, NotationKind kind, const char *text)
{
    if (strlen(text) > LENGTH_LIMIT)
        return;
    if (kind == NOTATION_DATE) {
        g_autofree char *trimmed = trim_date(notation, text);
        NumericDate date;
        if (read_numeric_date(notation, trimmed, &date) && date.orders != (DAY_FIRST | MONTH_FIRST))
            notation->date_orders[date.separator] |= date.orders;
        return;
    }
    g_auto(GStrv) money = kind == NOTATION_MONEY ? match(notation, PATTERN_MONEY, text) : NULL;
    unsigned marks = possible_marks(notation, money != NULL ? money[2] : text);
    if (marks != (DECIMAL_POINT | DECIMAL_COMMA))
        notation->decimal_marks |= marks;
}

char *notation_rewrite(const Notation *notation, NotationKind kind, const char *text, GError **error)
{
    if (strlen(text) > LENGTH_LIMIT) {
        error_set(error, ERROR_INPUT, "this is too long for a %s", kind == NOTATION_DATE ? "date" : "number");
        return NULL;
    }
    if (kind == NOTATION_DATE)
        return rewrite_date(notation, text, error);
    return kind == NOTATION_MONEY ? rewrite_money(notation, text, error) : rewrite_number(notation, text, error);
}
