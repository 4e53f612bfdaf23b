/* evidence.c: writes the folder. */
#include "report/evidence/evidence.h"

#include "format/csv_file.h"
#include "report/evidence/job_lines.h"
#include "report/evidence/rebuild.h"

enum { SPREADSHEET_ROWS = 1048576 };

static const char HOW_TO_CHECK[] = "statement.html   the statement, to read\n"
                                   "statement.json   the same, with exact seconds\n"
                                   "jobs.csv         the job lines behind it\n"
                                   "terms.json       the awards, rates, rules and adjustments that were used\n"
                                   "\n"
                                   "CHECK THE FILES\n\n"
                                   "In the folder above this one, which is a BagIt bag (RFC 8493), run:\n\n"
                                   "    sha256sum -c manifest-sha256.txt tagmanifest-sha256.txt\n\n"
                                   "That shows damage. To know that nobody changed the files on purpose, ask the\n"
                                   "facility for its signature of tagmanifest-sha256.txt.\n\n"
                                   "CHECK THE SUMS\n\n"
                                   "Open jobs.csv in a spreadsheet, as UTF-8. A line is what one job held of one\n"
                                   "type on one node, in a time with one award, one month and one rate. Its\n"
                                   "seconds are `count` times the seconds between `from` and `to`. `source_row` is\n"
                                   "the key of the job's row in Slurm's accounting database. Where `basis` is\n"
                                   "\"estimated\", the true count lies between `count_min` and `count_max`. Text that\n"
                                   "a spreadsheet would take for a formula has an apostrophe before it.\n\n"
                                   "The column gpu_seconds adds up exactly to the statement's GPU-seconds, in all\n"
                                   "and by type, award, month, account and user. A GPU-hour is 3,600 of them.\n\n"
                                   "A line whose `gres` is blocked_gpu, cpu, mem or billing is charged, but has no\n"
                                   "GPU-seconds. Memory is counted in MiB, and its price is for 1,024 of them.\n"
                                   "`factor` is the product of the line's `rules`, which terms.json lists.\n"
                                   "Adjustments have no lines; they are added to the cost to give what is due.\n\n"
                                   "A line's cost is `count` times its hours, its price and its factor, to nine\n"
                                   "decimals. The statement rounds once, at the end: add the column up, and round\n"
                                   "the sum to two decimals with halves going up. Only a sum that lies a hair from\n"
                                   "half a hundredth can go the other way. Weighted hours work alike. The rows of\n"
                                   "the statement's tables can be 0.01 off, so that they add up to its total.\n\n"
                                   "`gpuledger verify FOLDER` checks the files and all these sums. A grant's use\n"
                                   "before this period, the period before, capacity, waits, job sizes, end states\n"
                                   "and the comparison with Slurm's own totals do not follow from the lines.\n";

static const char HOW_TO_REBUILD[] = "\nREBUILD THE FIGURES\n\n"
                                     "The folder `rebuild` has what a dump of Slurm's database lacks: the history of\n"
                                     "the nodes and of the account tree, the captures of running jobs, and the awards\n"
                                     "and rates. Copy it to a place outside this bag, and put the dump in the copy as\n"
                                     "dump.sql, gzipped or not. The dump must still have this period's jobs. Set BAG\n"
                                     "to the bag's path, and run these commands in the copy:\n\n";

static const char AFTER_REBUILD[] = "    gpuledger verify --config gpuledger.yaml --rebuilt \"$BAG\"\n\n"
                                    "`run` exits with 1 if it has findings, and the ledger is then built all the\n"
                                    "same. The last command compares every line with that ledger. They will differ\n"
                                    "where the records changed later, as the statement's corrections show for a\n"
                                    "closed period, and where the dump has time that the statement does not cover.\n"
                                    "A grant's use to date agrees only if the dump goes back to the award's start.\n";

static const char REBUILD_WITH_PSEUDONYMS[] =
    "\nAn account that is named after a user has a pseudonym in these files too, so\n"
    "its usage may come out under another award. Likewise, awards and rules that name\n"
    "a user, a wckey or a comment match nothing. Ask for a folder with names if so.\n";

typedef struct {
    FILE *stream;
    GString *text;
    int64_t rows;
} LineWriter;

static void write_line(const char *const *fields, void *context)
{
    LineWriter *writer = context;
    if (ferror(writer->stream))
        return;
    g_string_truncate(writer->text, 0);
    for (size_t i = 0; i < LINE_FIELD_COUNT; i++) {
        csv_append_text(writer->text, fields[i]);
        g_string_append(writer->text, i + 1 < LINE_FIELD_COUNT ? "," : "\r\n");
    }
    (void)fputs(writer->text->str, writer->stream);
    writer->rows++;
}

static bool save_lines(const Selection *selection, const Statement *statement, Bag *bag, GString *readme,
                       GError **error)
{
    g_autoptr(Output) output = output_open(bag_add(bag, "jobs.csv"), error);
    if (output == NULL)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    LineWriter writer = {output_stream(output), text, 0};
    write_line(LINE_FIELD_NAMES, &writer);
    job_lines_visit(selection, statement, write_line, &writer);
    if (writer.rows > SPREADSHEET_ROWS)
        g_string_append_printf(readme,
                               "\njobs.csv has %s rows, which is more than a spreadsheet loads. Use a\n"
                               "database or `gpuledger verify`.\n",
                               text_thousands(writer.rows).text);
    return output_finish(output, error);
}

static bool save_statement(const Document *document, Bag *bag, const char *format, GError **error)
{
    g_autofree char *name = g_strconcat("statement.", format, NULL);
    return document_save(document, (TableTarget){.format = format, .path = bag_add(bag, name)}, error);
}

static bool save_rebuild(const Selection *selection, const Statement *statement, Bag *bag, json_t *terms,
                         GString *readme, GError **error)
{
    json_t *files = json_array();
    json_object_set_new(terms, "rebuild_files", files);
    if (!rebuild_save(selection, statement, bag, files, g_string_append(readme, HOW_TO_REBUILD), error))
        return false;
    g_string_append(readme, AFTER_REBUILD);
    if (statement->pseudonyms != NULL)
        g_string_append(readme, REBUILD_WITH_PSEUDONYMS);
    return true;
}

static bool save_terms(const json_t *terms, Bag *bag, GError **error)
{
    g_autoptr(Output) output = output_open(bag_add(bag, "terms.json"), error);
    if (output == NULL)
        return false;
    json_dumpf(terms, output_stream(output), TABLE_JSON_FLAGS | JSON_INDENT(1));
    (void)fputc('\n', output_stream(output));
    return output_finish(output, error);
}

bool evidence_save(const Selection *selection, const Document *document, const char *path, GError **error)
{
    const Statement *statement = document->statement;
    g_autoptr(Bag) bag = bag_new(path, error);
    if (bag == NULL)
        return false;
    SpanText period = describe_span(statement->calendar, statement->window);
    g_autoptr(GString) readme = g_string_new("EVIDENCE FOR A GPU USAGE STATEMENT\n\n");
    text_add_line(readme, "%s, %s", document->subject, period.text);
    g_string_append_printf(readme, "\n%s", HOW_TO_CHECK);

    g_autoptr(GString) info = g_string_new("Bag-Software-Agent: gpuledger " GPULEDGER_VERSION "\n");
    text_add_line(info, "Bagging-Date: %s",
                  calendar_format_period(statement->calendar, GRAIN_DAY, statement->settings->now).text);
    if (statement->settings->facility != NULL)
        text_add_line(info, "Source-Organization: %s", statement->settings->facility);
    text_add_line(info, "External-Description: " STATEMENT_TITLE ": %s, %s", document->subject, period.text);

    g_autoptr(json_t) terms = terms_of(statement);
    return save_statement(document, bag, "html", error) && save_statement(document, bag, "json", error) &&
           save_lines(selection, statement, bag, readme, error) &&
           (!statement_is_for_facility(statement) || save_rebuild(selection, statement, bag, terms, readme, error)) &&
           save_terms(terms, bag, error) && output_save(bag_add(bag, "README.txt"), readme->str, readme->len, error) &&
           ledger_check(selection->ledger, error) && bag_finish(bag, info->str, error);
}
