/* check.c: reads a folder, and checks its files and each line in itself. */
#include "report/evidence/check.h"

#include "base/strings.h"
#include "format/bagit.h"
#include "format/csv_file.h"

#include <math.h>

enum { BAD_LINE_LIMIT = 10 };

bool member_window(const Folder *folder, const json_t *object, Window *window)
{
    const char *from = member_text(object, "from"), *to = member_text(object, "to");
    *window = ALL_TIME;
    return (*from == '\0' || calendar_parse_time(folder->utc, from, &window->from, NULL)) &&
           (*to == '\0' || calendar_parse_time(folder->utc, to, &window->to, NULL));
}

static bool parse_rate(const char *text, Decimal *rate)
{
    *rate = DECIMAL_NONE;
    return *text == '\0' || decimal_parse(text, rate);
}

static bool parse_count(const char *text, int64_t *count)
{
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT32 / 2, count, NULL);
}

static bool parse_factor(const char *text, Multiplier *multiplier)
{
    size_t whole = strcspn(text, ".");
    size_t places = text[whole] == '.' ? strlen(text + whole + 1) : 0;
    if (places > MULTIPLIER_PLACES)
        return false;
    g_autofree char *digits = g_strdup_printf("%.*s%s%.*s", (int)whole, text, text + strlen(text) - places,
                                              (int)(MULTIPLIER_PLACES - places), "000000000");
    return g_ascii_string_to_signed(digits, 10, 0, (Multiplier)MULTIPLIER_ONE * FACTOR_LIMIT * FACTOR_LIMIT, multiplier,
                                    NULL);
}

/* No real line comes near the limit, which keeps a made-up one from overflowing. */
static bool is_plausible(Quantity quantity, Decimal per_hour)
{
    return (double)quantity.seconds * (double)per_hour * (double)MAX(quantity.multiplier, MULTIPLIER_ONE) < 1e31;
}

const char *job_line_parse(const Folder *folder, const char *const *fields, JobLine *line)
{
    *line = (JobLine){.fields = fields};
    Quantity *quantity = &line->quantity;
    quantity->is_blocked = g_str_equal(fields[LINE_GRES], BLOCKED_GPU);
    while (!quantity->is_blocked && quantity->kind < TRES_KIND_COUNT &&
           !g_str_equal(fields[LINE_GRES], gres_kind_name(quantity->kind)))
        quantity->kind++;
    int64_t count = 0, least = 0, most = 0;
    if (quantity->kind == TRES_KIND_COUNT || !parse_factor(fields[LINE_FACTOR], &quantity->multiplier) ||
        !parse_count(fields[LINE_COUNT], &count) || !parse_count(fields[LINE_COUNT_MIN], &least) ||
        !parse_count(fields[LINE_COUNT_MAX], &most) || !parse_rate(fields[LINE_WEIGHT], &line->weight) ||
        !parse_rate(fields[LINE_PRICE], &line->price))
        return "its GRES, counts, weight, price or factor cannot be read";
    if (!calendar_parse_time(folder->utc, fields[LINE_SUBMIT], &line->submit, NULL) ||
        !calendar_parse_time(folder->utc, fields[LINE_FROM], &line->window.from, NULL) ||
        !calendar_parse_time(folder->utc, fields[LINE_TO], &line->window.to, NULL))
        return "one of its times cannot be read";
    quantity->seconds = count * window_seconds(line->window);
    if (window_seconds(line->window) == 0 ||
        window_overlap(line->window, folder->window) < window_seconds(line->window))
        return "its time is not within the statement's period";
    if (!g_str_has_prefix(fields[LINE_FROM], fields[LINE_MONTH]))
        return "its month is not that of its time";
    if (count < least || count > most)
        return "its count is outside its bounds";
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (!g_str_equal(
                fields[LINE_SECONDS + kind],
                text_decimal(kind == quantity->kind && !quantity->is_blocked ? quantity->seconds : 0, 0, false).text))
            return "its seconds are not its count times its duration";
    }
    if (!is_plausible(*quantity, MAX(line->weight, line->price)) ||
        !g_str_equal(fields[LINE_WEIGHTED_HOURS], line_amount(*quantity, line->weight).text) ||
        !g_str_equal(fields[LINE_COST], line_amount(*quantity, line->price).text))
        return "its weighted hours or cost do not follow from its seconds and its rate";
    return NULL;
}

typedef struct {
    const Folder *folder;
    LineSums *sums;
    LedgerComparison *comparison;       /* NULL without a ledger */
    size_t positions[LINE_FIELD_COUNT]; /* of each field in a row */
    size_t width;                       /* 0 until the header is read */
    int64_t lines, bad_lines;
} LineReader;

static bool read_header(LineReader *reader, const char *const *names, size_t count)
{
    for (size_t field = 0; field < LINE_FIELD_COUNT; field++) {
        size_t *position = &reader->positions[field];
        while (*position < count && !g_str_equal(names[*position], LINE_FIELD_NAMES[field]))
            ++*position;
        if (*position == count)
            return false;
    }
    reader->width = count;
    return true;
}

static const char *take_line(LineReader *reader, const char *const *row)
{
    const char *fields[LINE_FIELD_COUNT];
    for (size_t field = 0; field < LINE_FIELD_COUNT; field++)
        fields[field] = row[reader->positions[field]];
    JobLine line;
    const char *fault = job_line_parse(reader->folder, fields, &line);
    if (fault != NULL)
        return fault;
    if (reader->comparison != NULL)
        ledger_comparison_add(reader->comparison, &line);
    return line_sums_add(reader->sums, &line);
}

static bool read_row(const char *const *row, size_t count, void *context)
{
    LineReader *reader = context;
    if (reader->width == 0)
        return read_header(reader, row, count);
    reader->lines++;
    const char *fault = count == reader->width ? take_line(reader, row) : "it has other columns than the header";
    if (fault != NULL)
        strings_add(reader->folder->faults, "data/jobs.csv, row %s: %s", text_thousands(reader->lines + 1).text, fault);
    reader->bad_lines += fault != NULL;
    return reader->bad_lines < BAD_LINE_LIMIT;
}

/* Returns how many there are. */
static int64_t check_lines(const Folder *folder, const char *root, LedgerComparison *comparison)
{
    g_autofree char *path = g_build_filename(root, "data", "jobs.csv", NULL);
    g_autoptr(LineSums) sums = line_sums_new(folder);
    LineReader reader = {.folder = folder, .sums = sums, .comparison = comparison};
    g_autoptr(GError) failure = NULL;
    if (!csv_file_read(path, read_row, &reader, &failure))
        strings_add(folder->faults, "%s", failure->message);
    else if (reader.width == 0)
        strings_add(folder->faults, "data/jobs.csv lacks some of its columns");
    else if (reader.bad_lines == 0)
        line_sums_compare(sums);
    return reader.lines;
}

/* People read the page, and not the JSON. */
static void check_page(const Folder *folder, const char *root)
{
    static const struct {
        const char *member, *id;
    } figures[] = {{"gpu_hours", "gpu-hours"}, {"weighted_hours", "weighted-hours"}, {"cost", "cost"}};
    g_autofree char *path = g_build_filename(root, "data", "statement.html", NULL);
    g_autofree char *page = NULL;
    bool is_read = g_file_get_contents(path, &page, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const json_t *value = json_object_get(folder->statement, figures[i].member);
        NumberText shown = text_decimal(llround(json_number_value(value) * 100), 2, true);
        g_autofree char *expected = g_strdup_printf("id=\"%s\">%s<", figures[i].id, shown.text);
        if (json_is_number(value) && (!is_read || strstr(page, expected) == NULL))
            strings_add(folder->faults, "data/statement.html does not show the %s of statement.json, %s",
                        figures[i].member, shown.text);
    }
}

static json_t *read_json(const char *root, const char *name, const GPtrArray *payload, GPtrArray *faults)
{
    if (!g_ptr_array_find_with_equal_func((GPtrArray *)payload, name, g_str_equal, NULL)) {
        strings_add(faults, "data/%s is missing", name);
        return NULL;
    }
    g_autofree char *path = g_build_filename(root, "data", name, NULL);
    json_error_t failure;
    json_t *value = json_load_file(path, JSON_REJECT_DUPLICATES, &failure);
    if (value == NULL)
        strings_add(faults, "data/%s:%d: %s", name, failure.line, failure.text);
    return value;
}

/* Renewed manifests agree with any set of files. */
static void check_file_names(const Folder *folder, GPtrArray *payload)
{
    static const char *const always[] = {"README.txt", "jobs.csv", "statement.html", "statement.json", "terms.json"};
    g_autoptr(GPtrArray) expected = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        g_ptr_array_add(expected, (void *)always[i]);
    const json_t *rebuild_files = json_object_get(folder->terms, "rebuild_files");
    for (size_t i = 0; i < json_array_size(rebuild_files); i++) {
        if (json_is_string(json_array_get(rebuild_files, i)))
            g_ptr_array_add(expected, (void *)json_string_value(json_array_get(rebuild_files, i)));
    }
    FOR_EACH_POINTER (const char, name, expected) {
        if (!g_ptr_array_find_with_equal_func(payload, name, g_str_equal, NULL))
            strings_add(folder->faults, "data/%s is missing", name);
    }
    FOR_EACH_POINTER (const char, name, payload) {
        if (!g_ptr_array_find_with_equal_func(expected, name, g_str_equal, NULL))
            strings_add(folder->faults, "data/%s does not belong in the folder", name);
    }
}

static void check_digest(const Folder *folder, const char *digest)
{
    const json_t *closings = json_object_get(folder->statement, "closings");
    for (size_t i = 0; i < json_array_size(closings); i++) {
        if (g_ascii_strcasecmp(member_text(json_array_get(closings, i), "digest"), digest) == 0)
            return;
    }
    strings_add(folder->faults, "the statement names no closed period with the digest %s", digest);
}

/* Each step relies on those before it, so the first that finds faults is the last. */
bool evidence_check(const EvidenceCheckRequest *request, EvidenceCheck *result, GError **error)
{
    GPtrArray *faults = g_ptr_array_new_with_free_func(g_free);
    *result = (EvidenceCheck){.faults = faults};
    if (!bag_is_at(request->path))
        return error_set(error, ERROR_INPUT,
                         "%s is not an evidence folder, or cannot be read\n"
                         "hint: name one that `statement --evidence` wrote; it has bagit.txt at its top",
                         request->path);
    g_autoptr(GPtrArray) payload = bag_check(request->path, faults);
    if (faults->len > 0)
        return true;
    g_autoptr(json_t) statement = read_json(request->path, "statement.json", payload, faults);
    g_autoptr(json_t) terms = read_json(request->path, "terms.json", payload, faults);
    g_autoptr(Calendar) utc = calendar_new("UTC", error);
    if (utc == NULL || faults->len > 0)
        return utc != NULL;

    Folder folder = {statement, terms, NO_TIME, utc, faults};
    check_file_names(&folder, payload);
    if (!member_window(&folder, statement, &folder.window) || window_equal(folder.window, ALL_TIME))
        strings_add(faults, "data/statement.json has no period that can be read");
    if (faults->len > 0)
        return true;

    g_autoptr(LedgerComparison) comparison = request->ledger != NULL ? ledger_comparison_new(&folder) : NULL;
    result->files = payload->len;
    result->gpu_seconds = json_integer_value(json_object_get(statement, "gpu_seconds"));
    result->lines = check_lines(&folder, request->path, comparison);
    check_page(&folder, request->path);
    if (request->digest != NULL)
        check_digest(&folder, request->digest);
    result->is_compared = comparison != NULL && faults->len == 0;
    return !result->is_compared || ledger_comparison_finish(comparison, request, error);
}
