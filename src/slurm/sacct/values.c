#include "slurm/sacct/values.h"

#include "model/job.h"

/* 2026-03-27T14:00 */
enum { MINUTE_LENGTH = 16, CACHED_MINUTES = 1024 };

typedef struct {
    char text[MINUTE_LENGTH];
    int64_t times[2];
} Minute;

struct ValueReader {
    const Calendar *calendar;
    bool saw_local_times;
    /* Caches, since looking a time up in its zone, or interning a set, costs more than the rest of a row. */
    Minute minutes[CACHED_MINUTES];
    GHashTable *sets; /* the GRES items as written, to their TresSet */
    GString *items;
};

ValueReader *value_reader_new(const Calendar *calendar)
{
    ValueReader *reader = g_new0(ValueReader, 1);
    reader->calendar = calendar;
    reader->sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->items = g_string_new("");
    return reader;
}

void value_reader_free(ValueReader *reader)
{
    g_hash_table_unref(reader->sets);
    g_string_free(reader->items, TRUE);
    g_free(reader);
}

bool value_reader_saw_local_times(const ValueReader *reader)
{
    return reader->saw_local_times;
}

/* Moves past at most 18 digits. AMOUNT_UNKNOWN if there are none, or more. */
static int64_t take_digits(const char **cursor)
{
    enum { MOST_DIGITS = 18 };
    int64_t number = 0;
    int count = 0;
    for (; g_ascii_isdigit(**cursor) && count < MOST_DIGITS; count++)
        number = number * 10 + (*(*cursor)++ - '0');
    return count == 0 || g_ascii_isdigit(**cursor) ? AMOUNT_UNKNOWN : number;
}

static bool read_local_time(ValueReader *reader, const char *text, int64_t times[2])
{
    const char *clock = text + MINUTE_LENGTH + 1;
    int64_t second = strlen(text) == MINUTE_LENGTH + 3 && clock[-1] == ':' ? take_digits(&clock) : AMOUNT_UNKNOWN;
    if (second < 0 || second >= 60 || *clock != '\0')
        return strchr(text, ':') != NULL && calendar_parse_slurm_time(reader->calendar, text, times, NULL);
    guint hash = 0;
    for (size_t i = 0; i < MINUTE_LENGTH; i++)
        hash = hash * 33 + (guchar)text[i];
    Minute *minute = &reader->minutes[hash % CACHED_MINUTES];
    if (memcmp(minute->text, text, MINUTE_LENGTH) != 0) {
        if (!calendar_parse_slurm_time(reader->calendar, text, times, NULL))
            return false;
        *minute = (Minute){.times = {times[0] - second, times[1] - second}};
        memcpy(minute->text, text, MINUTE_LENGTH);
    }
    times[0] = minute->times[0] + second;
    times[1] = minute->times[1] + second;
    return true;
}

bool value_read_time(ValueReader *reader, const char *text, int64_t times[2])
{
    const char *rest = text;
    times[0] = times[1] = take_digits(&rest);
    if (times[0] >= 0 && *rest == '\0')
        return times[0] < TIME_MAX;
    times[0] = times[1] = 0;
    if (*text == '\0' || g_ascii_strcasecmp(text, "Unknown") == 0 || g_ascii_strcasecmp(text, "None") == 0)
        return true;
    reader->saw_local_times = true;
    return read_local_time(reader, text, times);
}

/* `plain` is the place in K, M, G, T, P of the unit that the result is in, from 1; or 0 for ones. */
static int64_t take_amount(const char **cursor, int plain)
{
    static const char units[] = "KMGTP";
    const char *start = *cursor;
    int64_t whole = take_digits(cursor);
    if (whole < 0 || **cursor == ',' || **cursor == '\0')
        return whole;
    *cursor += strspn(*cursor, ".0123456789");
    const char *unit = **cursor != '\0' ? strchr(units, g_ascii_toupper(**cursor)) : NULL;
    if (unit == NULL)
        return AMOUNT_UNKNOWN;
    double amount = (*cursor)[-1] == '.' || memchr(start, '.', (size_t)(*cursor - start)) != NULL
                        ? g_ascii_strtod(start, NULL)
                        : (double)whole;
    (*cursor)++;
    for (int place = (int)(unit - units) + 1; place != plain; place += place < plain ? 1 : -1)
        amount *= place < plain ? 1.0 / 1024 : 1024;
    return amount < 1e18 ? (int64_t)(amount + 0.5) : AMOUNT_UNKNOWN;
}

int64_t value_count(const char *text)
{
    int64_t count = text != NULL ? take_amount(&text, 0) : AMOUNT_UNKNOWN;
    return count >= 0 && *text == '\0' ? count : AMOUNT_UNKNOWN;
}

static int compare_counts(const void *a, const void *b)
{
    return tres_compare(((const TresCount *)a)->tres, ((const TresCount *)b)->tres);
}

/* sacct sorts by name, which puts a type before its total. NULL if a count is unreadable or given with two values. */
static const TresSet *set_of_items(const char *text)
{
    enum { ITEM_LIMIT = 1000 };
    g_auto(GStrv) items = g_strsplit(text, ",", ITEM_LIMIT);
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(TresCount));
    for (char **item = items; *item != NULL && **item != '\0'; item++) {
        char *equals = strchr(*item, '=');
        *equals = '\0';
        TresCount count = {g_utf8_validate(*item, -1, NULL) ? tres_from_name(*item) : NULL, value_count(equals + 1)};
        if (count.tres == NULL)
            continue;
        guint before = counts->len;
        TresCount *entry = array_element_for(counts, count.tres);
        if (count.count < 0 || count.count > GRES_COUNT_LIMIT || (counts->len == before && entry->count != count.count))
            return NULL;
        *entry = count;
    }
    g_array_sort(counts, compare_counts);
    return tres_set_get((const void *)counts->data, counts->len);
}

static bool starts_with(const char *text, const char *prefix)
{
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* NULL for any other TRES. */
static int64_t *amount_of_item(const char *item, TresAmounts *amounts)
{
    return starts_with(item, "cpu=")       ? &amounts->cpus
           : starts_with(item, "mem=")     ? &amounts->memory_mb
           : starts_with(item, "node=")    ? &amounts->nodes
           : starts_with(item, "billing=") ? &amounts->billing
                                           : NULL;
}

bool value_read_tres(ValueReader *reader, const char *text, TresAmounts *amounts)
{
    enum { MEGABYTES = 2 };
    *amounts = (TresAmounts){0};
    g_string_truncate(reader->items, 0);
    for (const char *end = NULL; *text != '\0'; text = *end == ',' ? end + 1 : end) {
        end = strchrnul(text, ',');
        const char *count = memchr(text, '=', (size_t)(end - text));
        if (count == NULL)
            return false;
        count++;
        int64_t *amount = amount_of_item(text, amounts);
        if (amount != NULL) {
            int64_t read = take_amount(&count, amount == &amounts->memory_mb ? MEGABYTES : 0);
            *amount = MAX(read, 0);
        } else if (starts_with(text, "gres/") && !starts_with(text, "gres/gpumem=") &&
                   !starts_with(text, "gres/gpuutil=")) {
            g_string_append_c(g_string_append_len(reader->items, text, end - text), ',');
        }
    }
    amounts->gres = g_hash_table_lookup(reader->sets, reader->items->str);
    if (amounts->gres == NULL && (amounts->gres = set_of_items(reader->items->str)) != NULL)
        g_hash_table_insert(reader->sets, g_strdup(reader->items->str), (gpointer)amounts->gres);
    return amounts->gres != NULL;
}

int64_t value_seconds(const char *text)
{
    enum { MOST_PARTS = 4 };
    int64_t seconds = 0;
    for (int part = 0; text != NULL && part < MOST_PARTS; part++) {
        int64_t number = take_digits(&text);
        if (number < 0 || number > UINT32_MAX)
            break;
        seconds += number;
        if (*text == '\0' || *text == '.')
            return seconds;
        seconds *= *text++ == '-' ? 24 : 60;
    }
    return AMOUNT_UNKNOWN;
}

/* JSON lists PENDING before the states that are stored alone, so the last word counts. */
uint32_t value_job_state(const char *text)
{
    static const uint32_t states[] = {
        JOB_STATE_REQUEUED, JOB_STATE_RESIZING, JOB_STATE_REVOKED, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const char *comma = text != NULL ? strrchr(text, ',') : NULL;
    const char *word = comma != NULL ? comma + 1 : text;
    size_t length = word != NULL ? strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz") : 0;
    for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(states); i++) {
        if (g_ascii_strncasecmp(word, job_state_name(states[i]), length) == 0)
            return states[i];
    }
    return 0;
}

typedef struct {
    const char *name;
    uint32_t bit;
} Flag;

static uint32_t flags_of(const char *text, const Flag *known)
{
    uint32_t bits = 0;
    while (text != NULL && *text != '\0') {
        size_t length = strcspn(text, ",");
        for (const Flag *flag = known; flag->name != NULL; flag++)
            bits |= strlen(flag->name) == length && g_ascii_strncasecmp(text, flag->name, length) == 0 ? flag->bit : 0;
        text += length + (text[length] == ',');
    }
    return bits;
}

uint32_t value_job_flags(const char *text)
{
    static const Flag flags[] = {{"SchedNotSet", 1},
                                 {"SchedSubmit", 2},
                                 {"STARTED_ON_SUBMIT", 2},
                                 {"SchedMain", 4},
                                 {"STARTED_ON_SCHEDULE", 4},
                                 {"SchedBackfill", 8},
                                 {"STARTED_ON_BACKFILL", 8},
                                 {"StartReceived", JOB_FLAG_START_RECEIVED},
                                 {"StartRecieved", JOB_FLAG_START_RECEIVED},
                                 {"START_RECEIVED", JOB_FLAG_START_RECEIVED},
                                 {NULL, 0}};
    return flags_of(text, flags);
}

uint64_t value_reservation_flags(const char *text)
{
    static const Flag flags[] = {{"MAINT", 0x1}, {"IGNORE_JOBS", 0x40}, {NULL, 0}};
    return flags_of(text, flags);
}

/* NULL if the bytes are UTF-8 already. */
static char *recoded(const char *bytes)
{
    return g_utf8_validate(bytes, -1, NULL) ? NULL : g_convert(bytes, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}

const char *value_text(const char *bytes, GStringChunk *chunk)
{
    if (bytes == NULL || *bytes == '\0')
        return bytes != NULL ? "" : NULL;
    g_autofree char *utf8 = recoded(bytes);
    return g_string_chunk_insert(chunk, utf8 != NULL ? utf8 : bytes);
}

const char *value_name(const char *bytes)
{
    if (bytes == NULL || *bytes == '\0')
        return NULL;
    g_autofree char *utf8 = recoded(bytes);
    return g_intern_string(utf8 != NULL ? utf8 : bytes);
}

const char *value_nodes(const char *bytes, GStringChunk *chunk)
{
    bool has_none = bytes == NULL || *bytes == '(' || g_ascii_strcasecmp(bytes, "None assigned") == 0;
    return has_none ? "" : value_text(bytes, chunk);
}
