#include "base/hostlist.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LIMIT = 255, DIGIT_LIMIT = 18, BRACKET_LIMIT = 8, QUOTED_LIMIT = 60 };

static const char separators[] = ", \t\r\n";

typedef struct {
    uint64_t low, high;
    int width;
} Range;

static bool is_name_character(char c)
{
    return (unsigned char)c > ' ' && (unsigned char)c < 0x7f && c != ',' && c != '[' && c != ']' && c != '=' &&
           c != '(';
}

static size_t name_span(const char *text)
{
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    return length;
}

static bool number_read(const char **cursor, uint64_t *value, int *width)
{
    *value = 0;
    for (*width = 0; g_ascii_isdigit(**cursor); (*cursor)++) {
        if (++*width > DIGIT_LIMIT)
            return false;
        *value = *value * 10 + (uint64_t)(**cursor - '0');
    }
    return *width > 0;
}

/* Reads 7 or 01-04, which must end at a comma or the closing bracket. As in Slurm, the low number sets the width. */
static bool range_read(const char **cursor, Range *range)
{
    if (!number_read(cursor, &range->low, &range->width))
        return false;
    range->high = range->low;
    if (**cursor == '-') {
        int high_width = 0;
        (*cursor)++;
        if (!number_read(cursor, &range->high, &high_width))
            return false;
    }
    return range->low <= range->high && (**cursor == ',' || **cursor == ']');
}

/* Counts stop just past the limit, so that no product overflows. */
static uint64_t saturate(uint64_t count)
{
    return MIN(count, (uint64_t)HOSTLIST_NODE_LIMIT + 1);
}

/* Checks one name with its brackets and moves past it. Returns what is wrong with it, or NULL. */
static const char *pattern_measure(const char **cursor, uint64_t *count)
{
    size_t length = 0;
    *count = 1;
    for (int brackets = 0;; brackets++) {
        size_t literal = name_span(*cursor);
        *cursor += literal;
        length += literal + (brackets > 0 ? DIGIT_LIMIT : 0);
        if (length > NAME_LIMIT)
            return "a name is too long";
        if (**cursor != '[')
            break;
        if (brackets == BRACKET_LIMIT)
            return "a name has too many brackets";
        uint64_t choices = 0;
        do {
            Range range;
            (*cursor)++;
            if (!range_read(cursor, &range))
                return "brackets must hold rising ranges of numbers, as in [01-04,7]";
            choices = saturate(choices + (range.high - range.low + 1));
        } while (**cursor == ',');
        (*cursor)++;
        *count = saturate(*count * choices);
    }
    return strchr(separators, **cursor) != NULL ? NULL : "it has a character that no node name has";
}

static size_t number_write(char *out, uint64_t value, int width)
{
    char reversed[DIGIT_LIMIT];
    size_t length = 0;
    do {
        reversed[length++] = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0 || length < (size_t)width);
    for (size_t i = 0; i < length; i++)
        out[i] = reversed[length - 1 - i];
    return length;
}

/* Appends the names of a checked pattern, after the `length` characters already in `name`. Returns its end. */
static const char *pattern_expand(const char *pattern, char *name, size_t length, GPtrArray *names)
{
    size_t literal = name_span(pattern);
    memcpy(name + length, pattern, literal);
    length += literal;
    pattern += literal;
    if (*pattern != '[') {
        name[length] = '\0';
        g_ptr_array_add(names, (gpointer)g_intern_string(name));
        return pattern;
    }
    const char *rest = strchr(pattern, ']') + 1;
    const char *end = rest;
    do {
        Range range = {0};
        pattern++;
        range_read(&pattern, &range);
        for (uint64_t value = range.low; value <= range.high; value++)
            end = pattern_expand(rest, name, length + number_write(name + length, value, range.width), names);
    } while (*pattern == ',');
    return end;
}

static bool hostlist_refuse(const char *text, const char *reason, GError **error)
{
    g_autofree char *start = g_strndup(text, QUOTED_LIMIT);
    g_autofree char *quoted = g_strescape(start, NULL);
    return error_set(error, ERROR_INPUT, "bad node list '%s%s': %s", quoted, text[strlen(start)] != '\0' ? "..." : "",
                     reason);
}

static bool means_no_nodes(const char *text)
{
    return strcmp(text, "(null)") == 0 || strcmp(text, "None assigned") == 0;
}

/* Returns what is wrong with the list, or NULL. */
static const char *hostlist_measure(const char *text, uint64_t *total)
{
    *total = 0;
    for (const char *cursor = text; *(cursor += strspn(cursor, separators)) != '\0';) {
        uint64_t count = 0;
        const char *fault = pattern_measure(&cursor, &count);
        if (fault != NULL)
            return fault;
        *total += count;
    }
    return NULL;
}

int64_t hostlist_count(const char *text)
{
    uint64_t total = 0;
    return means_no_nodes(text) || hostlist_measure(text, &total) == NULL ? (int64_t)total : -1;
}

bool hostlist_expand(const char *text, GPtrArray *names, GError **error)
{
    if (means_no_nodes(text))
        return true;
    size_t plain = name_span(text);
    if (text[plain] == '\0' && plain > 0 && plain <= NAME_LIMIT) {
        g_ptr_array_add(names, (gpointer)g_intern_string(text));
        return true;
    }

    uint64_t total = 0;
    const char *fault = hostlist_measure(text, &total);
    if (fault != NULL)
        return hostlist_refuse(text, fault, error);
    if (total > HOSTLIST_NODE_LIMIT) {
        g_autofree char *reason = g_strdup_printf("it has more than %d nodes", HOSTLIST_NODE_LIMIT);
        return hostlist_refuse(text, reason, error);
    }

    char name[NAME_LIMIT + 1];
    for (const char *cursor = text; *(cursor += strspn(cursor, separators)) != '\0';)
        cursor = pattern_expand(cursor, name, 0, names);
    return true;
}

/* A name as a prefix and the number that ends it. The width is 0 if there is none. */
typedef struct {
    size_t prefix_length;
    uint64_t number;
    int width;
} NumberedName;

static NumberedName name_split(const char *name)
{
    NumberedName split = {.prefix_length = strlen(name)};
    while (split.prefix_length > 0 && g_ascii_isdigit(name[split.prefix_length - 1]))
        split.prefix_length--;
    const char *digits = name + split.prefix_length;
    if (split.prefix_length + DIGIT_LIMIT > NAME_LIMIT || !number_read(&digits, &split.number, &split.width))
        split.width = 0;
    return split;
}

/* How many names at the start of `names` are the same prefix followed by a number. It is at least 1. */
static size_t count_same_prefix(const char *const *names, size_t count)
{
    NumberedName first = name_split(names[0]);
    size_t length = 1;
    for (; first.width > 0 && length < count; length++) {
        NumberedName next = name_split(names[length]);
        if (next.width == 0 || next.prefix_length != first.prefix_length ||
            strncmp(names[length], names[0], first.prefix_length) != 0)
            break;
    }
    return length;
}

/* Appends the first run of consecutive numbers in `names`, and returns how many names it covers. */
static size_t range_append(GString *text, const char *const *names, size_t count)
{
    NumberedName first = name_split(names[0]);
    size_t length = 1;
    for (; length < count; length++) {
        char expected[DIGIT_LIMIT + 3];
        g_snprintf(expected, sizeof expected, "%0*" PRIu64, first.width, first.number + length);
        if (strcmp(names[length] + first.prefix_length, expected) != 0)
            break;
    }
    g_string_append(text, names[0] + first.prefix_length);
    if (length > 1)
        g_string_append_printf(text, "-%s", names[length - 1] + first.prefix_length);
    return length;
}

char *hostlist_compress(const char *const *names, size_t count)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < count;) {
        size_t end = i + count_same_prefix(names + i, count - i);
        if (i > 0)
            g_string_append_c(text, ',');
        if (end == i + 1) {
            g_string_append(text, names[i++]);
            continue;
        }
        g_string_append_len(text, names[i], (gssize)name_split(names[i]).prefix_length);
        for (char before = '['; i < end; before = ',') {
            g_string_append_c(text, before);
            i += range_append(text, names + i, end - i);
        }
        g_string_append_c(text, ']');
    }
    return g_string_free(text, FALSE);
}

/* Compares the numbers at both cursors and moves past them. Any length is safe, since nothing is converted. */
static int compare_numbers(const char **a, const char **b)
{
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    int order = 0;
    for (; g_ascii_isdigit(**a) && g_ascii_isdigit(**b); ++*a, ++*b) {
        if (order == 0)
            order = **a - **b;
    }
    int longer = g_ascii_isdigit(**a) - g_ascii_isdigit(**b);
    return longer != 0 ? longer : order;
}

int node_name_compare(const char *a, const char *b)
{
    if (a == b)
        return 0;
    if (a == NULL || b == NULL)
        return a == NULL ? 1 : -1;
    const char *left = a, *right = b;
    while (*left != '\0' || *right != '\0') {
        int order = g_ascii_isdigit(*left) && g_ascii_isdigit(*right) ? compare_numbers(&left, &right)
                                                                      : (guchar)*left++ - (guchar)*right++;
        if (order != 0)
            return order;
    }
    return strcmp(a, b); /* n01 and n1 are different nodes */
}

static int name_compare(const void *a, const void *b)
{
    return node_name_compare(*(const char *const *)a, *(const char *const *)b);
}

void hostlist_sort(const char **names, size_t count)
{
    if (count > 1)
        qsort((void *)names, count, sizeof *names, name_compare);
}

char *hostlist_canonical(const char *text)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!hostlist_expand(text, names, NULL))
        return NULL;
    hostlist_sort((const char **)names->pdata, names->len);
    return hostlist_compress((const char *const *)names->pdata, names->len);
}

char *hostlist_of_set(GHashTable *names)
{
    guint count = 0;
    g_autofree const char **sorted = (const char **)g_hash_table_get_keys_as_array(names, &count);
    hostlist_sort(sorted, count);
    return hostlist_compress(sorted, count);
}
