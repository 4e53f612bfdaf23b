#include "format/table.h"

#include "base/error.h"
#include "format/text.h"

#include <stdlib.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static char *printed(const Table *table, TableFormat format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (format == FORMAT_JSON)
        table_print_json(table, NULL, stream);
    else if (format == FORMAT_CSV)
        table_print_csv(table, stream);
    else
        table_print_terminal(table, stream);
    assert_int_equal(fclose(stream), 0);
    return text;
}

static void expect(const char *name, const Table *table, TableFormat format, const char *want)
{
    g_autofree char *got = printed(table, format);
    if (!g_str_equal(got, want))
        fail_msg("%s: got\n%s\nwant\n%s", name, got, want);
}

static void expect_cell(const char *name, Column column, Cell cell, const char *const want[3])
{
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    column.name = "v";
    g_autoptr(Table) table = table_new(NULL, &column, 1, calendar);
    TABLE_ADD_ROW(table, cell);
    g_autofree char *terminal = printed(table, FORMAT_TABLE);
    g_auto(GStrv) lines = g_strsplit(terminal, "\n", -1);
    if (g_strv_length(lines) != 3 || !g_str_equal(g_strstrip(lines[1]), want[0]))
        fail_msg("%s: got\n%s\nwant %s", name, terminal, want[0]);
    g_autofree char *csv = g_strconcat("v\r\n", want[1], "\r\n", NULL);
    expect(name, table, FORMAT_CSV, csv);
    g_autofree char *json = g_strconcat("{\"rows\": [\n  {\"v\": ", want[2], "}\n ]}\n", NULL);
    expect(name, table, FORMAT_JSON, json);
}

static void test_each_kind_in_each_format(void **state)
{
    const int64_t second_two_oclock = 1792890000;
    const struct {
        const char *name;
        ColumnKind kind;
        int places;
        Cell cell;
        const char *want[3];
    } cases[] = {
        {"null", COLUMN_SECONDS, 0, cell_null(), {"-", "", "null"}},
        {"id", COLUMN_ID, 0, cell_int(1234567), {"1234567", "1234567", "1234567"}},
        {"a negative number is no formula", COLUMN_INTEGER, 0, cell_int(-61200), {"-61,200", "-61200", "-61200"}},
        {"seconds", COLUMN_SECONDS, 0, cell_int(9132270), {"2,536.74", "9132270", "9132270"}},
        {"more digits than a double",
         COLUMN_DECIMAL,
         2,
         cell_int(900719925474099301),
         {"9,007,199,254,740,993.01", "9007199254740993.01", "9007199254740993.01"}},
        {"real", COLUMN_REAL, 3, cell_real(1.0 / 7), {"0.143", "0.143", "0.143"}},
        {"not a number", COLUMN_REAL, 1, cell_real(strtod("nan", NULL)), {"-", "", "null"}},
        {"percent", COLUMN_PERCENT, 1, cell_real(25), {"25.0%", "25.0", "25.0"}},
        {"time",
         COLUMN_TIME,
         0,
         cell_int(second_two_oclock),
         {"2026-10-25T02:00:00+01:00", "2026-10-25T02:00:00+01:00", "\"2026-10-25T02:00:00+01:00\""}},
        {"day", COLUMN_DAY, 0, cell_int(second_two_oclock), {"2026-10-25", "2026-10-25", "\"2026-10-25\""}},
        {"month", COLUMN_MONTH, 0, cell_int(second_two_oclock), {"2026-10", "2026-10", "\"2026-10\""}},
        {"boolean", COLUMN_BOOLEAN, 0, cell_bool(false), {"no", "false", "false"}},
        {"nested",
         COLUMN_JSON,
         0,
         cell_json(json_pack("{s:i}", "a", 1)),
         {"{\"a\":1}", "\"{\"\"a\"\":1}\"", "{\"a\":1}"}},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_cell(cases[i].name, (Column){.kind = cases[i].kind, .places = cases[i].places}, cases[i].cell,
                    cases[i].want);
}

static void test_names_stay_text(void **state)
{
    static const struct {
        const char *text, *want[3];
    } cases[] = {
        {"=1+1", {"=1+1", "'=1+1", "\"=1+1\""}},
        {"+1", {"+1", "'+1", "\"+1\""}},
        {"-1", {"-1", "'-1", "\"-1\""}},
        {"@a,b", {"@a,b", "\"'@a,b\"", "\"@a,b\""}},
        {"\t=1", {"\\t=1", "\"'\t=1\"", "\"\\t=1\""}},
        {"\r=1", {"\\r=1", "\"'\r=1\"", "\"\\r=1\""}},
        {"a;=1", {"a;=1", "\"a;=1\"", "\"a;=1\""}},
        {"a|b\n\"c\"", {"a|b\\n\"c\"", "\"a|b\n\"\"c\"\"\"", "\"a|b\\n\\\"c\\\"\""}},
        {"\033[2J", {"\\x1b[2J", "\033[2J", "\"\\u001B[2J\""}},
        {"résumé", {"résumé", "résumé", "\"résumé\""}},
        {"2080", {"2080", "2080", "\"2080\""}},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_cell(cases[i].text, (Column){.kind = COLUMN_TEXT}, cell_text(cases[i].text), cases[i].want);
}

static void test_people_and_programs_get_their_own_columns(void **state)
{
    static const Column columns[] = {
        {.name = "user", .heading = "User", .if_null = "(none)"},
        {.name = "uid", .kind = COLUMN_ID, .formats = FORMATS_FOR_PROGRAMS},
        {.name = "seconds", .heading = "Hours", .kind = COLUMN_SECONDS},
    };
    (void)state;
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), NULL);
    expect("no rows", table, FORMAT_JSON, "{\"rows\": []}\n");
    TABLE_ADD_ROW(table, cell_text("zoë"), cell_int(7), cell_int(36000));
    TABLE_ADD_ROW(table, cell_null(), cell_int(8), cell_int(1800));
    table_set_total(table, (Cell[]){cell_null(), cell_null(), cell_int(37800)}, 3);
    expect("terminal", table, FORMAT_TABLE,
           "User    Hours\n"
           "zoë     10.00\n"
           "(none)   0.50\n"
           "Total   10.50\n");
    expect("csv", table, FORMAT_CSV, "user,uid,seconds\r\nzoë,7,36000\r\n,8,1800\r\n");

    json_t *tree = table_to_json(table);
    json_t *want = json_pack("[{s:s,s:i,s:i},{s:n,s:i,s:i}]", "user", "zoë", "uid", 7, "seconds", 36000, "user", "uid",
                             8, "seconds", 1800);
    assert_true(json_equal(tree, want));
    json_decref(tree);
    json_decref(want);
}

typedef struct {
    int64_t row_count;
    bool fails;
    bool are_null; /* which is quick to write */
} Numbers;

static bool add_numbers(Table *table, void *context, GError **error)
{
    const Numbers *numbers = context;
    for (int64_t row = 0; row < numbers->row_count; row++)
        TABLE_ADD_ROW(table, numbers->are_null ? cell_null() : cell_int(row));
    table_set_total(table, (Cell[]){cell_int(-1)}, 1);
    return !numbers->fails || error_set(error, ERROR_LEDGER, "the source failed");
}

/* What saving leaves in a file that held "before". */
static char *saved_numbers(Numbers numbers, const char *format, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "table", NULL);
    assert_true(g_file_set_contents(path, "before", -1, NULL));
    g_autoptr(Table) table = table_new(NULL, &(Column){.name = "n", .kind = COLUMN_ID}, 1, NULL);
    table_set_source(table, add_numbers, &numbers);
    assert_int_equal(table_save(table, NULL, (TableTarget){format, path, 1}, error), error == NULL);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_int_equal(remove(path), 0);
    assert_int_equal(remove(folder), 0);
    return text;
}

static void test_a_source_gives_the_rows(void **state)
{
    (void)state;
    g_autofree char *csv = saved_numbers((Numbers){2}, "csv", NULL);
    assert_string_equal(csv, "n\r\n0\r\n1\r\n");
    g_autofree char *json = saved_numbers((Numbers){2}, "json", NULL);
    assert_string_equal(json, "{\"rows\": [\n  {\"n\": 0},\n  {\"n\": 1}\n ]}\n");
}

static void test_a_terminal_says_that_it_leaves_rows_out(void **state)
{
    (void)state;
    g_autofree char *whole = saved_numbers((Numbers){10000}, "table", NULL);
    assert_true(g_str_has_suffix(whole, "9999\n  -1\n"));
    g_autofree char *cut = saved_numbers((Numbers){10001}, "table", NULL);
    assert_non_null(g_strrstr(cut, "9999\n  -1\nOnly the first 10,000 of 10,001 rows are shown"));
}

static void test_a_source_that_fails_leaves_the_file_as_it_was(void **state)
{
    static const char *const formats[] = {"table", "csv", "json", "xlsx"};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = saved_numbers((Numbers){5000, true}, formats[i], &error);
        assert_string_equal(text, "before");
    }
}

static void test_a_workbook_is_refused_past_the_row_limit(void **state)
{
    (void)state;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = saved_numbers((Numbers){1048575, .are_null = true}, "xlsx", &error);
    assert_string_equal(text, "before");
    assert_int_equal(error->code, ERROR_INPUT);
    assert_non_null(g_strrstr(error->message, "hint: use --format csv"));
}

static void test_hours_round_halves_away_from_zero(void **state)
{
    static const struct {
        int64_t seconds;
        const char *hours;
    } cases[] = {{0, "0.00"},
                 {17, "0.00"},
                 {18, "0.01"},
                 {-17, "0.00"},
                 {-18, "-0.01"},
                 {3599999, "1,000.00"},
                 {INT64_MIN, "-2,562,047,788,015,215.50"}};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(text_hours(cases[i].seconds).text, cases[i].hours);
}

static void test_terminal_text_has_no_controls(void **state)
{
    static const char *const cases[][2] = {
        {"日本語", "日本語"},
        {"a\x7f", "a\\x7f"},
        {"\xc2\x9b", "\\x9b"},
        {"\xff!", "\\xff!"},
        {"cut \xe2\x82", "cut \\xe2\\x82"},
        {"\xe2\x80\xaeup\xe2\x80\xac", "\\u202eup\\u202c"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *safe = text_for_terminal(cases[i][0]);
        assert_string_equal(safe, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_kind_in_each_format),
        cmocka_unit_test(test_names_stay_text),
        cmocka_unit_test(test_people_and_programs_get_their_own_columns),
        cmocka_unit_test(test_a_source_gives_the_rows),
        cmocka_unit_test(test_a_terminal_says_that_it_leaves_rows_out),
        cmocka_unit_test(test_a_source_that_fails_leaves_the_file_as_it_was),
        cmocka_unit_test(test_a_workbook_is_refused_past_the_row_limit),
        cmocka_unit_test(test_hours_round_halves_away_from_zero),
        cmocka_unit_test(test_terminal_text_has_no_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
