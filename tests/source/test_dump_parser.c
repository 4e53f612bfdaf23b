#include "source/dump/dump_parser.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    const char *text;
    size_t length, step;
} Feed;

static gssize feed_read(void *context, char *buffer, size_t size, GError **error)
{
    (void)error;
    Feed *feed = context;
    size_t count = MIN(MIN(size, feed->step), feed->length);
    memcpy(buffer, feed->text, count);
    feed->text += count;
    feed->length -= count;
    return (gssize)count;
}

static void log_names(GString *log, const char *database, const char *table, const GPtrArray *columns)
{
    g_string_append_printf(log, "%s.%s", database, table);
    for (guint i = 0; columns != NULL && i < columns->len; i++)
        g_string_append_printf(log, " %s", (const char *)columns->pdata[i]);
}

static bool log_table(void *log, const char *database, const char *table, const GPtrArray *columns, GError **error)
{
    (void)error;
    log_names(g_string_append(log, "table "), database, table, columns);
    g_string_append(log, ";");
    return true;
}

static bool log_insert(void *log, const char *database, const char *table, const GPtrArray *columns, size_t *width,
                       GError **error)
{
    (void)error;
    log_names(log, database, table, columns);
    *width = 2;
    return true;
}

static bool log_row(void *log, const DumpValue *values, GError **error)
{
    (void)error;
    for (size_t i = 0; i < 2; i++) {
        const char *text = dump_value_text(&values[i]);
        g_string_append_printf(log, "<%s>", text != NULL ? text : "null");
    }
    return true;
}

/* What the parser saw, or its error. The text arrives `step` bytes at a time. */
static char *parse(const char *text, size_t length, size_t step)
{
    g_autoptr(GString) log = g_string_new("");
    g_autoptr(GError) error = NULL;
    bool has_ending = false;
    bool parsed = dump_parse(feed_read, &(Feed){text, length, step},
                             &(DumpVisitor){log_table, log_insert, log_row, log}, &has_ending, &error);
    return parsed ? g_strdup(log->str) : g_strndup(error->message, strcspn(error->message, "\n"));
}

static void test_statements(void **state)
{
    static const struct {
        const char *name, *text, *seen;
    } cases[] = {
        {"MySQL's rows", "INSERT INTO `t` VALUES (1,'a'),(-2,NULL);", ".t<1><a><-2><null>"},
        {"MariaDB's rows, CRLF", "INSERT INTO `t` VALUES\r\n(1,'a'),\r\n(1.5e-7,'');\r\n", ".t<1><a><1.5e-7><>"},
        {"named columns", "REPLACE INTO `t` (`b`, `values`) VALUES (1, 2);", ".t b values<1><2>"},
        {"escapes", "INSERT IGNORE INTO t VALUES ('it\\'s\\n\\\\','a''b),(;');", ".t<it's\n\\><a'b),(;>"},
        {"binary", "INSERT INTO t VALUES (_binary 'x',0x4142);", ".t<x><AB>"},
        {"a database", "\xef\xbb\xbfUSE `a``b`;\nINSERT INTO \"t\" VALUES (1,2);", "a`b.t<1><2>"},
        {"a table",
         "CREATE TABLE `t` (\n `key` decimal(4,2) DEFAULT ';',\n `b` text COMMENT 'x,)',\n PRIMARY KEY (`b`(42)),\n"
         " KEY `k` (`key`,`b`)\n) ENGINE=InnoDB;",
         "table .t key b;"},
        {"routines",
         "DELIMITER ;;\nCREATE PROCEDURE p()\nBEGIN\nINSERT INTO t VALUES (1,2);\nEND ;;\nDELIMITER ;\n"
         "INSERT INTO u VALUES (3,4);",
         ".u<3><4>"},
        {"MySQL's GTIDs", "SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'a:1-5,\nb:1';\n", ""},
        {"a redirected warning", "mysqldump: [Warning] Using a password is insecure.\n-- x\n", ""},
        {"too few values", "\nINSERT INTO t VALUES (1,2),\n(3);",
         "line 3, byte 30, in table t: the dump is corrupt: a row has 1 value for 2 columns"},
        {"a damaged number", "INSERT INTO t VALUES (1x2,2);\n",
         "line 1, byte 23, in table t: the dump is corrupt: a value is malformed"},
        {"a lost quote", "INSERT INTO t VALUES (1,'a),\n(2,'b');",
         "line 1, byte 28, in table t: the dump is corrupt: a value is malformed"},
        {"a lost semicolon", "LOCK TABLES t WRITE\nINSERT INTO t VALUES (1,2);",
         "line 1, byte 19: the dump is corrupt: the statement before this INSERT has no end"},
        {"rows without their INSERT", "(1,2),\n(3,4);",
         "line 1, byte 0: the dump is corrupt: this is not a statement that mysqldump writes"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (size_t step = 1; step <= strlen(cases[i].text); step++) {
            g_autofree char *got = parse(cases[i].text, strlen(cases[i].text), step);
            if (strcmp(got, cases[i].seen) != 0)
                fail_msg("%s, %zu bytes at a time: got '%s'", cases[i].name, step, got);
        }
    }
}

static const char whole[] =
    "-- MySQL dump 10.13\n/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE */;\nCREATE TABLE t (a int, b text);\n"
    "INSERT INTO t VALUES (-1,'x\\'y'),(NULL,0x41),(2,_binary 'z');\nUNLOCK TABLES;\n"
    "/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;\n-- Dump completed";

static void test_every_cut_is_a_truncation(void **state)
{
    (void)state;
    for (size_t length = strlen("-- MySQL dump"); length <= strlen(whole); length++) {
        g_autofree char *got = parse(whole, length, 7);
        if ((strstr(got, "the dump is truncated") != NULL) != (length < strlen(whole)))
            fail_msg("cut at %zu: got '%s'", length, got);
    }
}

static void test_every_nul_is_refused(void **state)
{
    (void)state;
    for (size_t at = 0; at < strlen(whole); at++) {
        g_autofree char *damaged = g_strdup(whole);
        damaged[at] = '\0';
        g_autofree char *got = parse(damaged, strlen(whole), 1000);
        if (strstr(got, "the dump is corrupt") == NULL)
            fail_msg("NUL at %zu: got '%s'", at, got);
    }
}

static void test_row_longer_than_the_buffer(void **state)
{
    (void)state;
    g_autofree char *script = g_strnfill(3 << 20, 'x');
    g_autofree char *text = g_strdup_printf("INSERT INTO t VALUES (1,'%s'),(2,'y');", script);
    g_autofree char *want = g_strdup_printf(".t<1><%s><2><y>", script);
    g_autofree char *got = parse(text, strlen(text), 4096);
    assert_true(strcmp(got, want) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_statements), cmocka_unit_test(test_every_cut_is_a_truncation),
        cmocka_unit_test(test_every_nul_is_refused), cmocka_unit_test(test_row_longer_than_the_buffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
