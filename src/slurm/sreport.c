#include "slurm/sreport.h"

#include <string.h>

#include "base/error.h"
#include "slurm/saved_text.h"

enum { FIELD_LIMIT = 64, QUOTE_LIMIT = 60 };

/* Far above any cluster's figures, and safe to multiply by a unit and to add up. */
#define FIGURE_LIMIT INT64_C(100000000000000)
/* The same in seconds of memory. */
#define CPU_FIGURE_LIMIT INT64_C(400000000000000000)

/* The figures' fields are their UsageColumn. */
enum { FIELD_CLUSTER = COLUMN_COUNT, FIELD_TRES, FIELD_ACCOUNT, FIELD_LOGIN, FIELD_PLANNED, FIELD_COUNT };

typedef struct {
    PrintedReport *report;
    const Calendar *calendar;
    char *rest;
    unsigned line;

    size_t field_count;
    int place[FIELD_COUNT];                        /* among the fields; -1 if the header lacks it */
    size_t starts[FIELD_LIMIT], ends[FIELD_LIMIT]; /* of the fixed-width layout */
    const char *last_cluster;
} Reader;

static const char *const titles[] = {"Cluster Utilization ", "Cluster/Account/User Utilization "};

const char *sreport_report_name(ReportKind kind)
{
    return kind == REPORT_ACCOUNTS ? "AccountUtilizationByUser" : "utilization";
}

static bool refuse(const Reader *reader, GError **error, const char *problem, const char *text)
{
    error_set(error, ERROR_INPUT,
              "%s, line %u: %s%s%.*s%s\nhint: save the whole output of: sreport -P -t seconds -T gres/gpu cluster %s "
              "start=... end=...",
              reader->report->name, reader->line, problem, text != NULL ? " '" : "", QUOTE_LIMIT,
              text != NULL ? text : "", text != NULL ? "'" : "", sreport_report_name(reader->report->kind));
    return false;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* What follows `prefix`, in any case, at the start of the line; or NULL. */
static const char *after_prefix(const char *line, const char *prefix)
{
    line = after_blanks(line);
    return g_ascii_strncasecmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

static bool is_rule(const char *line)
{
    return line[strspn(line, "- ")] == '\0';
}

/* The next line that is not blank, without its trailing blanks; or NULL. */
static char *next_line(Reader *reader)
{
    for (char *line = NULL; (line = saved_text_next_line(&reader->rest)) != NULL;) {
        reader->line++;
        if (*g_strchomp(line) != '\0')
            return line;
    }
    return NULL;
}

static char *next_text_line(Reader *reader)
{
    char *line = next_line(reader);
    while (line != NULL && is_rule(line))
        line = next_line(reader);
    return line;
}

static bool read_banner_time(const Reader *reader, const char *text, int64_t times[2], GError **error)
{
    if (calendar_parse_slurm_time(reader->calendar, text, times, error))
        return true;
    g_prefix_error(error, "%s, line %u: ", reader->report->name, reader->line);
    return false;
}

/* S - E, perhaps with "(N secs)", where E is the window's last second. */
static bool read_window(Reader *reader, const char *text, GError **error)
{
    PrintedReport *report = reader->report;
    g_autofree char *copy = g_strndup(text, strcspn(text, "("));
    char *dash = strstr(copy, " - ");
    if (dash == NULL)
        return refuse(reader, error, "the title gives no window:", text);
    *dash = '\0';
    if (!read_banner_time(reader, copy, report->from, error) ||
        !read_banner_time(reader, dash + strlen(" - "), report->to, error))
        return false;
    report->to[0]++;
    report->to[1]++;
    if (report->to[1] <= report->from[0])
        return refuse(reader, error, "the window ends before it starts:", text);
    if (calendar_period(reader->calendar, GRAIN_HOUR, report->from[0]).from != report->from[0] ||
        calendar_period(reader->calendar, GRAIN_HOUR, report->to[0]).from != report->to[0])
        return refuse(reader, error, "the window is not of whole hours, as sreport's are:", text);
    return true;
}

static bool read_title(Reader *reader, GError **error)
{
    ReportKind kind = reader->report->kind;
    bool saw_other = false;
    for (const char *line = NULL; (line = next_line(reader)) != NULL;) {
        const char *window = after_prefix(line, titles[kind]);
        if (window != NULL && strpbrk(window, "0123456789") != NULL)
            return read_window(reader, window, error);
        saw_other |= after_prefix(line, titles[kind == REPORT_ACCOUNTS ? REPORT_UTILIZATION : REPORT_ACCOUNTS]) != NULL;
    }
    if (saw_other)
        return error_set(error, ERROR_INPUT, "%s holds sreport's %s report\nhint: %s --accounts", reader->report->name,
                         kind == REPORT_ACCOUNTS ? "utilization" : "account",
                         kind == REPORT_ACCOUNTS ? "leave out" : "add");
    return error_set(error, ERROR_INPUT,
                     "%s has no banner '%s...', which gives the window and the unit\nhint: save the whole output of "
                     "`sreport -T gres/gpu cluster %s`, without -n",
                     reader->report->name, titles[kind], sreport_report_name(kind));
}

static bool read_unit(Reader *reader, GError **error)
{
    static const struct {
        const char *word;
        int64_t unit;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", HOUR_SECONDS}, {"percentage", UNIT_PERCENT}};
    const char *line = next_text_line(reader);

    const char *words = line != NULL ? strcasestr(line, " reported in ") : NULL;
    for (size_t i = 0; words != NULL && i < G_N_ELEMENTS(units); i++) {
        if (strcasestr(words, units[i].word) != NULL) {
            reader->report->unit = units[i].unit;
            return true;
        }
    }
    return refuse(reader, error, "the banner does not give the unit:", line != NULL ? line : "");
}

/* Cuts `line` into trimmed fields. Returns how many, or 0 if it does not fit the layout. */
static size_t split_parsable(char *line, char *fields[FIELD_LIMIT])
{
    if (g_str_has_suffix(line, "|"))
        line[strlen(line) - 1] = '\0';
    size_t count = 0;
    while (line != NULL && count < FIELD_LIMIT)
        fields[count++] = g_strstrip(strsep(&line, "|"));
    return line == NULL ? count : 0;
}

static size_t split_fixed(const Reader *reader, char *line, char *fields[FIELD_LIMIT])
{
    size_t length = strlen(line);
    size_t last = reader->field_count - 1;
    if (length <= reader->starts[last] || length > reader->ends[last] || strspn(line, " ") < reader->starts[0])
        return 0;
    for (size_t i = 0; i < last; i++) {
        if (line[reader->ends[i]] != ' ')
            return 0;
    }
    for (size_t i = 0; i <= last; i++) {
        line[MIN(reader->ends[i], length)] = '\0';
        fields[i] = g_strstrip(line + (i == 0 ? 0 : reader->ends[i - 1] + 1));
    }
    return reader->field_count;
}

static size_t split(const Reader *reader, char *line, char *fields[FIELD_LIMIT])
{
    return reader->report->cuts_names ? split_fixed(reader, line, fields) : split_parsable(line, fields);
}

/* The dashes under a fixed-width header mark its columns. */
static bool read_rule(Reader *reader, GError **error)
{
    const char *rule = next_line(reader);
    if (rule == NULL || !is_rule(rule))
        return refuse(reader, error, "the header has neither | between its fields nor dashes under it", NULL);
    for (size_t at = strspn(rule, " "); rule[at] != '\0'; at += strspn(rule + at, " ")) {
        if (reader->field_count == FIELD_LIMIT)
            return refuse(reader, error, "the table has more than 64 columns", NULL);
        reader->starts[reader->field_count] = at;
        at += strspn(rule + at, "-");
        reader->ends[reader->field_count++] = at;
    }
    reader->report->cuts_names = true;
    return true;
}

/* Headings are cut to their column's width, which is at least 8 unless the user narrows it. */
static int field_for_heading(const char *heading)
{
    static const struct {
        const char *heading;
        int field;
    } known[] = {{"Cluster", FIELD_CLUSTER},    {"TRES Name", FIELD_TRES},          {"Account", FIELD_ACCOUNT},
                 {"Login", FIELD_LOGIN},        {"Used", COLUMN_ALLOCATED},         {"Allocated", COLUMN_ALLOCATED},
                 {"Down", COLUMN_DOWN},         {"PLND Down", COLUMN_PLANNED_DOWN}, {"Idle", COLUMN_IDLE},
                 {"Reported", COLUMN_REPORTED}, {"Planned", FIELD_PLANNED},         {"Reserved", FIELD_PLANNED}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        size_t compared = strlen(heading) >= strlen("PLND Dow") ? strlen(heading) : strlen(known[i].heading) + 1;
        if (g_ascii_strncasecmp(heading, known[i].heading, compared) == 0)
            return known[i].field;
    }
    return -1;
}

static bool check_header(const Reader *reader, GError **error)
{
    PrintedReport *report = reader->report;
    bool has_figures = false;
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        report->has_column[column] = reader->place[column] >= 0;
        has_figures |= report->has_column[column];
    }
    if (reader->place[FIELD_TRES] < 0)
        return refuse(reader, error, "there is no column TRES Name; without -T, sreport reports on CPUs", NULL);
    if (reader->place[FIELD_CLUSTER] < 0)
        return refuse(reader, error, "there is no column Cluster", NULL);
    if (report->kind == REPORT_ACCOUNTS && (reader->place[FIELD_ACCOUNT] < 0 || reader->place[FIELD_LOGIN] < 0))
        return refuse(reader, error, "the columns Account and Login are both needed", NULL);
    return has_figures || refuse(reader, error, "there is no column of usage, such as Allocated or Used", NULL);
}

static bool read_header(Reader *reader, GError **error)
{
    char *header = next_text_line(reader);
    if (header == NULL)
        return refuse(reader, error, "the report ends after its banner", NULL);
    if (strchr(header, '|') == NULL && !read_rule(reader, error))
        return false;
    char *fields[FIELD_LIMIT];
    reader->field_count = split(reader, header, fields);
    if (reader->field_count == 0)
        return refuse(reader, error, "cannot tell the header's columns apart", NULL);

    for (size_t i = 0; i < FIELD_COUNT; i++)
        reader->place[i] = -1;
    bool planned_twice = false;
    for (size_t i = 0; i < reader->field_count; i++) {
        int field = field_for_heading(fields[i]);
        planned_twice |= field == FIELD_PLANNED && reader->place[field] >= 0;
        if (field >= 0)
            reader->place[field] = (int)i;
    }
    reader->report->hides_planned_down = planned_twice && reader->place[COLUMN_PLANNED_DOWN] < 0;
    reader->report->has_planned = reader->place[FIELD_PLANNED] >= 0;
    return check_header(reader, error);
}

/* 123, 123(4.56%) or 4.56% */
static bool read_figure(const char *text, int64_t unit, int64_t limit, int64_t *figure)
{
    size_t digits = strspn(text, "0123456789");
    *figure = g_ascii_strtoll(text, NULL, 10);
    if (digits == 0 || *figure > limit)
        return false;
    const char *rest = text + digits;
    if (unit != UNIT_PERCENT)
        return *rest == '\0' || (*rest == '(' && g_str_has_suffix(rest, "%)"));
    if (rest[0] != '.' || !g_ascii_isdigit(rest[1]) || !g_ascii_isdigit(rest[2]) || strcmp(rest + 3, "%") != 0)
        return false;
    *figure = *figure * 100 + g_ascii_strtoll(rest + 1, NULL, 10);
    return true;
}

static const char *field_text(const Reader *reader, char *const *fields, int field)
{
    int place = reader->place[field];
    return g_string_chunk_insert_const(reader->report->text, place >= 0 ? fields[place] : "");
}

static bool may_name_gpus(const char *tres)
{
    return tres_from_name(tres) != NULL || (g_str_has_suffix(tres, "+") && after_prefix(tres, "gres/") != NULL);
}

/* sreport often cuts the figures of memory short. That must not keep the GPUs' rows from being read. */
static void read_cpu_row(Reader *reader, char *const *fields, PrintedRow row)
{
    int64_t unit = reader->report->unit;
    int64_t limit = unit == UNIT_PERCENT ? FIGURE_LIMIT : CPU_FIGURE_LIMIT / unit;
    for (int field = 0; field < FIELD_COUNT; field++) {
        int64_t figure = 0;
        if (reader->place[field] < 0 || (field >= COLUMN_COUNT && field != FIELD_PLANNED))
            continue;
        if (!read_figure(fields[reader->place[field]], unit, limit, &figure))
            return;
        row.figures[field == FIELD_PLANNED ? COLUMN_IDLE : field] += figure;
    }
    g_array_append_val(reader->report->cpu_rows, row);
}

static bool read_row(Reader *reader, char *const *fields, GError **error)
{
    PrintedRow row = {.cluster = field_text(reader, fields, FIELD_CLUSTER),
                      .tres = field_text(reader, fields, FIELD_TRES),
                      .account = field_text(reader, fields, FIELD_ACCOUNT),
                      .login = field_text(reader, fields, FIELD_LOGIN),
                      .line = reader->line};
    reader->last_cluster = row.cluster;
    if (!may_name_gpus(row.tres)) {
        if (tres_from_any_name(row.tres) != NULL)
            read_cpu_row(reader, fields, row);
        return true;
    }
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        const char *text = reader->place[column] >= 0 ? fields[reader->place[column]] : NULL;
        if (text != NULL && !read_figure(text, reader->report->unit, FIGURE_LIMIT, &row.figures[column]))
            return refuse(reader, error,
                          g_str_has_suffix(text, "+") ? "sreport cut a figure short:" : "cannot read the figure", text);
    }
    g_array_append_val(reader->report->rows, row);
    return true;
}

/* Figures are right-aligned, so one that stops before its column does has lost digits. */
static bool is_cut_short(const Reader *reader, const char *line)
{
    size_t length = strlen(line);
    return reader->report->cuts_names && g_ascii_isdigit(line[length - 1]) &&
           length < reader->ends[reader->field_count - 1];
}

static bool starts_like_a_row(const Reader *reader, const char *line)
{
    const char *rest = reader->last_cluster != NULL ? after_prefix(line, reader->last_cluster) : NULL;
    return (rest != NULL && (*rest == '|' || *rest == ' ')) ||
           (strstr(line, "gres/") != NULL && strstr(line, "sreport") == NULL);
}

/* A prompt or another report may follow the table, but a row that does not fit must not be passed over. */
static bool read_rows(Reader *reader, GError **error)
{
    unsigned ended_at = 0;
    bool in_other_report = false;
    for (char *line = NULL; (line = next_text_line(reader)) != NULL;) {
        if (after_prefix(line, titles[reader->report->kind]) != NULL)
            return refuse(reader, error, "a second report begins; keep one in each file", NULL);
        in_other_report |= after_prefix(line, titles[REPORT_UTILIZATION]) != NULL ||
                           after_prefix(line, titles[REPORT_ACCOUNTS]) != NULL;
        if (in_other_report)
            continue;
        g_autofree char *copy = g_strdup(line);
        char *fields[FIELD_LIMIT];
        bool fits = split(reader, copy, fields) == reader->field_count && !is_cut_short(reader, line);
        if (!fits && starts_like_a_row(reader, line))
            return refuse(reader, error, "the row does not fit the header:", line);
        if (fits && ended_at != 0) {
            reader->line = ended_at;
            return refuse(reader, error, "the line is not a row of the table", NULL);
        }
        if (fits && !read_row(reader, fields, error))
            return false;
        if (!fits && ended_at == 0)
            ended_at = reader->line;
    }
    return true;
}

PrintedReport *sreport_parse(const char *text, const char *name, ReportKind kind, const Calendar *calendar,
                             GError **error)
{
    /* A table that is copied from a mail or a web page is spaced with no-break spaces. */
    g_auto(GStrv) pieces = g_strsplit(text, "\xc2\xa0", -1);
    g_autofree char *copy = g_strjoinv(" ", pieces);
    saved_text_tidy(copy);
    g_autoptr(PrintedReport) report = g_new0(PrintedReport, 1);
    report->text = g_string_chunk_new(1024);
    report->name = g_string_chunk_insert(report->text, name);
    report->kind = kind;
    report->rows = g_array_new(FALSE, FALSE, sizeof(PrintedRow));
    report->cpu_rows = g_array_new(FALSE, FALSE, sizeof(PrintedRow));
    Reader reader = {.report = report, .calendar = calendar, .rest = copy};
    if (!read_title(&reader, error) || !read_unit(&reader, error) || !read_header(&reader, error) ||
        !read_rows(&reader, error))
        return NULL;
    return g_steal_pointer(&report);
}
