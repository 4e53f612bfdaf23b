/* document_save.c: a statement as text, JSON, CSV or a workbook. */
#include "format/output.h"
#include "report/statement/document.h"

#include <string.h>

enum { TEXT_WIDTH = 100, LABEL_WIDTH = 24 };

/* Breaks at spaces. The caller frees the lines. */
static char **wrap(const char *text, glong width)
{
    g_autofree char *safe = text_for_terminal(text);
    char *space = NULL;
    glong column = 0;
    for (char *next = safe; *next != '\0'; next = g_utf8_next_char(next)) {
        if (*next == ' ')
            space = next;
        if (++column > width && space != NULL) {
            column = g_utf8_pointer_to_offset(space, next);
            *space = '\n';
            space = NULL;
        }
    }
    return g_strsplit(safe, "\n", -1);
}

static void print_paragraph(FILE *stream, const char *lead, const char *text)
{
    glong indent = g_utf8_strlen(lead, -1);
    g_auto(GStrv) lines = wrap(text, TEXT_WIDTH - indent);
    for (char **line = lines; *line != NULL; line++)
        fprintf(stream, "%*s%s\n", (int)indent, line == lines ? lead : "", *line);
}

static char *describe_item_value(const LabelledValue *item)
{
    return g_strconcat(item->value, item->remark != NULL ? " (" : NULL, item->remark, ")", NULL);
}

static void print_items(FILE *stream, const GArray *items)
{
    fputc('\n', stream);
    FOR_EACH (const LabelledValue, item, items) {
        g_autofree char *label = text_for_terminal(item->label);
        g_autofree char *lead = g_strdup_printf("%-*s ", LABEL_WIDTH, label);
        g_autofree char *text = describe_item_value(item);
        print_paragraph(stream, lead, text);
    }
}

static void print_list(FILE *stream, const char *heading, const GPtrArray *sentences)
{
    if (sentences->len > 0)
        fprintf(stream, "\n%s\n", heading);
    for (guint i = 0; i < sentences->len; i++)
        print_paragraph(stream, "- ", sentences->pdata[i]);
}

static void print_text(const Document *document, FILE *stream)
{
    if (document->statement->settings->facility != NULL)
        print_paragraph(stream, "", document->statement->settings->facility);
    print_paragraph(stream, STATEMENT_TITLE ": ", document->subject);
    print_items(stream, document->particulars);
    print_items(stream, document->headline);
    fputc('\n', stream);
    print_paragraph(stream, "", document->assurance);
    if (document->presentation.contact != NULL)
        print_paragraph(stream, "", document->presentation.contact);
    print_list(stream, "Please note", document->cautions);
    FOR_EACH (const Section, section, document->sections) {
        if (!section->for_people)
            continue;
        fprintf(stream, "\n== %s ==\n", section->title);
        table_print_terminal(section->table, stream);
        if (section->note != NULL)
            print_paragraph(stream, "", section->note);
    }
    if (presentation_has_section(&document->presentation, "method"))
        print_list(stream, "== Method ==", document->method);
    fprintf(stream, "\n%s\n", document->footer);
}

static json_t *texts_to_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_string(texts->pdata[i]));
    return array;
}

json_t *document_to_json(const Document *document)
{
    json_t *totals = table_to_json(document->totals);
    json_t *root = json_incref(json_array_get(totals, 0));
    json_decref(totals);
    json_object_set_new(root, "clusters", texts_to_json(document->statement->clusters));
    json_object_set_new(root, "cautions", texts_to_json(document->cautions));
    FOR_EACH (const Section, section, document->sections)
        json_object_set_new(root, section->id, table_to_json(section->table));
    json_object_set_new(root, "method", texts_to_json(document->method));
    return root;
}

static void print_json(const Document *document, FILE *stream)
{
    json_t *root = document_to_json(document);
    json_dumpf(root, stream, TABLE_JSON_FLAGS | JSON_INDENT(1));
    fputc('\n', stream);
    json_decref(root);
}

static Table *sentences_table(const GPtrArray *sentences)
{
    static const Column column = {"text", "Text", .kind = COLUMN_TEXT};
    Table *table = table_new("", &column, 1, NULL);
    for (guint i = 0; i < sentences->len; i++)
        TABLE_ADD_ROW(table, cell_text(sentences->pdata[i]));
    return table;
}

static void print_csv(const Document *document, FILE *stream)
{
    g_autoptr(Table) cautions = sentences_table(document->cautions);
    g_autoptr(Table) method = sentences_table(document->method);
    size_t count = 0;
    g_autofree CsvSection *sections = g_new(CsvSection, document->sections->len + 3);
    sections[count++] = (CsvSection){"totals", document->totals};
    FOR_EACH (const Section, section, document->sections)
        sections[count++] = (CsvSection){section->id, section->table};
    sections[count++] = (CsvSection){"cautions", cautions};
    sections[count++] = (CsvSection){"method", method};
    sections_print_csv(sections, count, stream);
}

/* A spreadsheet shows a long cell as one line, far wider than the window. */
static void add_paragraph(Table *table, const char *label, const char *text)
{
    g_auto(GStrv) lines = wrap(text, TEXT_WIDTH);
    for (char **line = lines; *line != NULL; line++)
        TABLE_ADD_ROW(table, cell_text(line == lines ? label : NULL), cell_text(*line));
}

static Table *cover_sheet(const Document *document)
{
    static const Column columns[] = {{"item", "Item", .kind = COLUMN_TEXT}, {"text", "Detail", .kind = COLUMN_TEXT}};
    Table *table = table_new("Statement", columns, G_N_ELEMENTS(columns), NULL);
    add_paragraph(table, STATEMENT_TITLE, document->subject);
    if (document->statement->settings->facility != NULL)
        add_paragraph(table, "Facility", document->statement->settings->facility);
    FOR_EACH (const LabelledValue, item, document->particulars)
        add_paragraph(table, item->label, item->value);
    FOR_EACH (const LabelledValue, item, document->headline) {
        g_autofree char *text = describe_item_value(item);
        add_paragraph(table, item->label, text);
    }
    add_paragraph(table, "Check", document->assurance);
    if (document->presentation.contact != NULL)
        add_paragraph(table, "Contact", document->presentation.contact);
    for (guint i = 0; i < document->cautions->len; i++)
        add_paragraph(table, "Please note", document->cautions->pdata[i]);
    for (guint i = 0; presentation_has_section(&document->presentation, "method") && i < document->method->len; i++)
        add_paragraph(table, "Method", document->method->pdata[i]);
    FOR_EACH (const Section, section, document->sections) {
        if (section->for_people && section->note != NULL)
            add_paragraph(table, section->title, section->note);
    }
    add_paragraph(table, "Origin", document->footer);
    return table;
}

static bool save_workbook(const Document *document, TableTarget target, GError **error)
{
    g_autoptr(Table) cover = cover_sheet(document);
    g_autoptr(GPtrArray) sheets = g_ptr_array_new();
    g_ptr_array_add(sheets, cover);
    g_ptr_array_add(sheets, document->totals);
    FOR_EACH (const Section, section, document->sections) {
        if (section->for_people)
            g_ptr_array_add(sheets, section->table);
    }
    return tables_save_workbook((const Table *const *)sheets->pdata, sheets->len, target, error);
}

bool document_save(const Document *document, TableTarget target, GError **error)
{
    if (strcmp(target.format, "xlsx") == 0)
        return save_workbook(document, target, error);
    bool is_pdf = strcmp(target.format, "pdf") == 0;
    if (is_pdf || strcmp(target.format, "html") == 0) {
        g_autoptr(GString) page = document_to_html(document);
        return is_pdf ? pdf_save(document->statement->settings->pdf, page, target.path, error)
                      : output_save(target.path, page->str, page->len, error);
    }
    g_autoptr(Output) output = output_open(target.path, error);
    if (output == NULL)
        return false;
    if (strcmp(target.format, "json") == 0)
        print_json(document, output_stream(output));
    else if (strcmp(target.format, "csv") == 0)
        print_csv(document, output_stream(output));
    else
        print_text(document, output_stream(output));
    return output_finish(output, error);
}
