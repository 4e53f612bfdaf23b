#include "base/error.h"
#include "config/billing.h"
#include "config/billing_csv.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#include <glib/gstdio.h>

typedef struct {
    const char *name, *csv, *expected;
} Case;

static void describe(GString *text, const YamlValue *value)
{
    if (value->kind == YAML_KIND_TEXT) {
        g_string_append(text, value->text);
        return;
    }
    bool is_map = value->kind == YAML_KIND_MAP;
    g_string_append_c(text, is_map ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        g_string_append_printf(text, "%s%s%s", i > 0 ? "|" : "", is_map ? value->items[i]->key : "", is_map ? "=" : "");
        describe(text, value->items[i]);
    }
    g_string_append_c(text, is_map ? '}' : ']');
}

/* The entries as [{key=value|...}|...], or the error's message. */
static char *outcome(BillingCsvKind kind, const char *csv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(YamlFile) file = billing_csv_parse("f.csv", csv, strlen(csv), kind, "EUR", &error);
    if (file == NULL) {
        assert_int_equal(error->code, ERROR_INPUT);
        return g_strdup(error->message);
    }
    GString *text = g_string_new(NULL);
    describe(text, file->root);
    return g_string_free(text, FALSE);
}

static void check(BillingCsvKind kind, const char *name, const char *csv, const char *expected_start)
{
    g_autofree char *got = outcome(kind, csv);
    if (!g_str_has_prefix(got, expected_start))
        fail_msg("%s: got\n%s\nwant\n%s", name, got, expected_start);
}

static void test_every_layout_gives_the_same_entries(void **state)
{
    static const char *const files[][2] = {
        {"commas", "id,accounts,last_day\nA,\"x,y\",2026-12-31\n"},
        {"semicolons, no last line end", "id;accounts;last_day\nA;x,y;2026-12-31"},
        {"tabs", "id\taccounts\t\tlast_day\nA\tx;y\t\t2026-12-31\n"},
        {"bars", "id|accounts|last_day\nA|x, y|2026-12-31\n"},
        {"a byte order mark before a quote", "\xEF\xBB\xBF\"id\";\"accounts\";\"end\"\r\n\"A\";\"x;y\";2026-12-31\r\n"},
        {"CR alone", "id,accounts,end\rA,x;y,2026-12-31\r"},
        {"a separator line", "sep=;\nid;accounts;end\nA;x,y;2026-12-31\n"},
        {"titles", "Awards, by id;;\nTitle;Ours;\n;;\nid;accounts;end\nA;x,y;2026-12-31\n"},
        {"empty rows and columns", "\n,,,,\n,ID,Account,END DATE,\n,,,,\n,A,x;y,2026-12-31,\n\n , ,\n"},
        {"blanks", " Id , Accounts , Last  Day \n A\xC2\xA0, \"x , y,\" , 2026-12-31 \n"},
        {"line breaks in cells", "id,accounts,\"Last\nday\"\nA,\"x\r\ny\",2026-12-31\n"},
        {"brackets", "id;accounts;last-day\nA;[x, y];2026-12-31\n"},
        {"a repeated header", "id,accounts,end\nA,x;y,2026-12-31\nid,accounts,end\n"},
        {"unseen characters", "id,accounts,end,budget\nA,x;y\xE2\x80\x8B,2026-12-31,\v\n"},
        {"empty and missing cells", "id,accounts,end,budget,site\nA,x;y,2026-12-31,\"\"\n"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        check(BILLING_CSV_AWARDS, files[i][0], files[i][1], "[{id=A|accounts=[x|y]|last_day=2026-12-31}]");
}

static void test_other_columns_are_labels(void **state)
{
    (void)state;
    check(BILLING_CSV_AWARDS, "labels", "ID;Field of  Science;Accounts;GPU-hours;Größe\nA;1.500;x;7;03/04/2026\n",
          "[{id=A|accounts=[x]|gpu_hours=7|labels={field of science=1.500|größe=03/04/2026}}]");
    check(BILLING_CSV_AWARDS, "remarks", "Award ID;Accounts;Comments\nA;x;renewed in May\n",
          "f.csv:2: column C (Comments): this may be a remark");
    check(BILLING_CSV_AWARDS, "comments", "id;accounts;Comments\nA;x;p1, p2\n",
          "[{id=A|accounts=[x]|comments=[p1|p2]}]");
    check(BILLING_CSV_AWARDS, "job comments", "id;accounts;Job comments\nA;x;p 1\n",
          "[{id=A|accounts=[x]|comments=[p 1]}]");
    check(BILLING_CSV_RATES, "notes", "Type,Notes,Price\na100,new,2\n", "[{type=a100|price=2}]");
}

/* A cell, another in the same file, and what the first then means or the start of the message. */
typedef struct {
    const char *cell, *other, *expected;
} CellCase;

static void check_cells(const char *key, const CellCase *cases, size_t count)
{
    for (const CellCase *test = cases; test < cases + count; test++) {
        g_autofree char *csv = g_strdup_printf("%s;type;gres\n%s;a;gpu\n%s;b;gpu\n", key, test->cell, test->other);
        g_autofree char *expected = g_ascii_isdigit(test->expected[0])
                                        ? g_strdup_printf("[{%s=%s|", key, test->expected)
                                        : g_strdup_printf("f.csv:2: column A (%s): %s", key, test->expected);
        check(BILLING_CSV_RATES, test->cell, csv, expected);
    }
}

static void test_dates(void **state)
{
    static const CellCase cases[] = {
        {"31.12.2026", "", "2026-12-31"},
        {"31. 12. 2026", "", "2026-12-31"},
        {"12/31/26", "", "2026-12-31"},
        {"46387", "", "'46387' is a spreadsheet's number for a day"},
        {"12/31/2026 12:00:00 AM", "", "2026-12-31"},
        {"2026-12-31 00:00:00", "", "2026-12-31"},
        {"31-12-2026 14:30", "", "2026-12-31 14:30"},
        {"31-Dec-26", "", "31-Dec-2026"},
        {"Thursday, 31 December 2026", "", "31 December 2026"},
        {"04/04/2026", "", "2026-04-04"},
        {"03/04/2026", "13/04/2026", "2026-04-03"},
        {"3/4/26", "4/13/26", "2026-03-04"},
        {"26-03-27", "", "26-03-27"},
        {"03/04/2026", "05/06/2026", "day and month are ambiguous in '03/04/2026', and no other date"},
        {"03/04/2026", "04/04/2026", "day and month are ambiguous"},
        {"03/04/2026", "2026-12-31", "day and month are ambiguous"},
        {"03/04/2026", "31.12.2026", "day and month are ambiguous"},
        {"03/04/2026", "13/04/2026;c;gpu\n04/13/2026",
         "day and month are ambiguous in '03/04/2026', and the file has both"},
    };
    (void)state;
    check_cells("from", cases, G_N_ELEMENTS(cases));
}

static void test_numbers(void **state)
{
    static const CellCase cases[] = {
        {"1.500,50", "", "1500.50"},
        {"1,500.50", "", "1500.50"},
        {"1\xE2\x80\xAF"
         "500,5",
         "", "1500.5"},
        {"1’500.5", "", "1500.5"},
        {"1 500", "", "1500"},
        {"1.500.000", "", "1500000"},
        {"1,50,000", "", "150000"},
        {"0,003", "", "0.003"},
        {"1234,500", "", "1234.500"},
        {"1.500", "0,5", "1500"},
        {"1.500", "0.5", "1.500"},
        {"1,500", "2.000.000", "1.500"},
        {"1.500", "2,50 €", "1500"},
        {"€1,500.00", "", "1500.00"},
        {"EUR 12", "", "12"},
        {"1,2,3", "", "1,2,3"},
        {"1,5E+07", "", "1,5E+07"},
        {"1.500", "200", "'1.500' is ambiguous, since its point may mark thousands or decimals, and no other"},
        {"1,500", "0,5;c;gpu\n0.5",
         "'1,500' is ambiguous, since its comma may mark thousands or decimals, and the file"},
        {"$12", "", "'$12' is in $, but the configuration's `currency` is EUR"},
        {"12 CHF", "", "'12 CHF' is in CHF"},
    };
    (void)state;
    check_cells("price", cases, G_N_ELEMENTS(cases));
}

static void test_mistakes_are_named_with_their_line_and_column(void **state)
{
    static const Case cases[] = {
        {"nothing", "", "f.csv has no header"},
        {"no header", "A,x\n", "f.csv has no header"},
        {"no ids", "\ntitle,accounts\n", "f.csv:2: the header has no column `id`"},
        {"twice", "id,accounts,End,last day\n", "f.csv:1: column D (last day): this means the same as column C (End)"},
        {"a unit", "id,accounts,Budget (kEUR)\n", "f.csv:1: column C (Budget (kEUR)): this heading has more than"},
        {"a total, after a cell of two lines", "id,accounts,budget\r\nA,\"x\r\ny\",1\r\n\r\nTotal,,1\r\n",
         "f.csv:5: column B (accounts): this cell is empty"},
        {"a bare decimal comma", "id,accounts,budget,\nA,x,1,50\n", "f.csv:2: column D: this cell has no heading"},
        {"dollars", "id,accounts,currency\nA,x,eur\nB,y,USD\n", "f.csv:3: column C (currency): USD is not the"},
        {"a misspelt grant", "id,accounts,Budgte\nA,x,1\n", "f.csv:1: column C (Budgte): this would be only a label"},
        {"an expiry", "id,accounts,Expires\nA,x,2026-12-31\n", "f.csv:1: column C (Expires): this would be only a"},
        {"an open quote", "id,accounts\nA,\"x\nB,y\n", "f.csv:2: column B: a quote is out of place"},
        {"Latin-1", "id,accounts\r\nA,x\r\n\xFC,y\r\n", "f.csv:3: this is not UTF-8"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(BILLING_CSV_AWARDS, cases[i].name, cases[i].csv, cases[i].expected);
    check(BILLING_CSV_RATES, "a footnote", "type,price\nt4,1\nWithout tax\n", "f.csv:3: column A (type): the rest of");
    check(BILLING_CSV_RATES, "a total", "type,price\nt4,1\nTotal,1\n", "f.csv:3: column A (type): a total is not");
    check(BILLING_CSV_RATES, "misspelt", "type,weight,Prise\n", "f.csv:1: column C (Prise): a rate has no such key");
}

static void test_awards_as_a_german_excel_saves_them(void **state)
{
    enum { OCTOBER_2026 = 1790812800, JANUARY_2027 = 1798761600 };
    static const char csv[] = "\xEF\xBB\xBF"
                              "Awards 2026;;;;;;\r\n\r\n"
                              "ID;Title;Accounts;Start;End;Budget;Field of science\r\n"
                              "A-1;\"Ice; and water\";physics;01.10.2026;31.12.2026;1.500,50;Physik\r\n"
                              "A-2;Zellen für alle;\"biology, ml\";15.10.2026;14.10.2027;200;Biologie\r\n"
                              ";;;;;;\r\n";
    (void)state;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "awards.csv", NULL);
    assert_true(g_file_set_contents(path, csv, -1, NULL));
    g_autofree char *yaml = g_strdup_printf("awards: '%s'", path);
    g_autoptr(YamlFile) config = yaml_file_parse("gpuledger.yaml", yaml, strlen(yaml), NULL);
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(Billing) billing = billing_read(config->root, calendar, NULL, NULL);
    assert_int_equal(g_remove(path) + g_remove(folder), 0);

    assert_non_null(billing);
    assert_int_equal(billing->awards->len, 2);
    const Award *first = billing_find_award(billing, "A-1");
    assert_string_equal(first->title, "Ice; and water");
    assert_int_equal(first->unit, UNIT_MONEY);
    assert_int_equal(first->granted, 1500500000);
    assert_int_equal(first->window.from, OCTOBER_2026);
    assert_int_equal(first->window.to, JANUARY_2027);
    assert_string_equal(award_label(first, label_name("field of science")), "Physik");
    const Award *second = billing_find_award(billing, "A-2");
    assert_int_equal(second->accounts->len, 2);
    assert_string_equal(second->accounts->pdata[0], "biology");
    assert_string_equal(second->accounts->pdata[1], "ml");
    assert_string_equal(award_label(second, label_name("field of science")), "Biologie");
}

static void test_limits(void **state)
{
    (void)state;
    g_autofree char *commas = g_strnfill(16383, ',');
    g_autofree char *padded = g_strdup_printf("id,accounts%s\nA,x%s\n", commas, commas);
    check(BILLING_CSV_AWARDS, "empty columns do not count", padded, "[{id=A|accounts=[x]}]");
    g_autofree char *wide = g_strdup_printf("id,accounts%.255sx\n", commas);
    check(BILLING_CSV_AWARDS, "too wide", wide, "f.csv:1: the header has more than 256 columns");
    g_autofree char *stray = g_strdup_printf("id,accounts\nA%sx\n", commas);
    check(BILLING_CSV_AWARDS, "Excel's last column", stray, "f.csv:2: column XFD: this cell has no heading");
    g_autofree char *crowded = g_strdup_printf("id;accounts\nA;%s\n", commas);
    check(BILLING_CSV_AWARDS, "too many names", crowded, "f.csv:2: column B (accounts): this cell has more than 10000");
    g_autoptr(GString) full = g_string_new("id,accounts\n");
    for (int row = 0; row < 50000; row++)
        g_string_append(full, "x,x,x,x,x,x,x,x,x,x\n");
    check(BILLING_CSV_AWARDS, "too many cells", full->str, "f.csv has more than 500000 filled cells");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_layout_gives_the_same_entries),
        cmocka_unit_test(test_other_columns_are_labels),
        cmocka_unit_test(test_dates),
        cmocka_unit_test(test_numbers),
        cmocka_unit_test(test_mistakes_are_named_with_their_line_and_column),
        cmocka_unit_test(test_awards_as_a_german_excel_saves_them),
        cmocka_unit_test(test_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
