#include "config/config.h"
#include "ledger/ledger.h"
#include "support/text_cases.h"

#include <string.h>
#include <sys/stat.h>

#define LEDGER "ledger: l.db\n"

static Config *load(const char *text, GError **error)
{
    scratch_file_write("c.yaml", text);
    return config_load("c.yaml", NULL, ledger_peek_timezone, error);
}

static void assert_beside_the_file(const char *path, const char *name)
{
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *expected = g_build_filename(folder, name, NULL);
    assert_string_equal(path, expected);
}

static void assert_command(char **argv, const char *expected)
{
    g_autofree char *joined = g_strjoinv("|", argv);
    assert_string_equal(joined, expected);
}

static void test_defaults(void **state)
{
    (void)state;
    g_autoptr(Config) config = load("ledger: /l.db\n", NULL);
    assert_non_null(config);
    /* printf 'ledger: /l.db\n' | sha256sum */
    assert_string_equal(config->digest, "67790cc845bca3d1f125e8c421bcf9249d89f1327a35c36617d3315851f579d0");
    assert_false(config->has_source);
    assert_int_equal(config->clusters->len, 0);
    assert_null(config->timezone);
    assert_null(config->sreport_command);
    assert_command(config->scontrol_command, "scontrol");
    assert_int_equal(config->tolerance, 0);
    assert_int_equal(config->fail_on, SEVERITY_ERROR);
    assert_int_equal(config->runaway_after, 30 * 86400);
    assert_int_equal(config->fiscal_start.month, 1);
}

static void test_only_ascii_letters_of_a_cluster_are_lowered(void **state)
{
    (void)state;
    g_autoptr(Config) config = load(LEDGER "cluster: ZÜrich\n", NULL);
    assert_string_equal(config->clusters->pdata[0], "zÜrich");
}

static void test_every_key(void **state)
{
    (void)state;
    g_autoptr(Config) config = load(
        "\xef\xbb\xbf---\r\n"
        "source: {host: db, port: 3307, user: u, password_file: pw, database: d, tls_ca: /ca, read_timeout: 2m}\r\n"
        "cluster: [Dragon, wyvern, dragon]\ntimezone: Asia/Kolkata\n" LEDGER
        "inventory:\n- nodes.txt\n- &w {file: /w.conf, cluster: wyvern}\n- {<<: *w, file: /w2.conf}\n"
        "- {command: scontrol, cluster: dragon}\n- command: [bin/nodes, a b]\n"
        "scontrol_command: ssh head 'my scontrol'\nsreport_command: [sreport]\ncommand_timeout: 20\n"
        "tolerance: 1h\nfail_on: Warning\nrunaway_after: 2 days\nmig_shares: {3G.40gb: 3/7, half: 0.5}\n"
        "fiscal_start: 10-01\nmetrics_file: m.prom\nfacility: \"A: B\"\npseudonym_key_file:\n",
        NULL);
    assert_non_null(config);
    assert_string_equal(config->source.host, "db");
    assert_int_equal(config->source.port, 3307);
    assert_true(config->source.tls);
    assert_int_equal(config->source.read_timeout, 120);
    assert_beside_the_file(config->source.password_file, "pw");
    assert_int_equal(config->clusters->len, 2);
    assert_ptr_equal(config->clusters->pdata[0], g_intern_string("dragon"));
    assert_beside_the_file(config->ledger, "l.db");

    const InventoryEntry *entries = config->inventory.entries;
    assert_int_equal(config->inventory.count, 5);
    assert_int_equal(config->inventory.command_timeout, 20);
    assert_beside_the_file(entries[0].file, "nodes.txt");
    assert_string_equal(entries[2].file, "/w2.conf");
    assert_string_equal(entries[2].cluster, "wyvern");
    assert_command(entries[3].command, "ssh|head|my scontrol|--clusters=dragon|show|node");
    assert_beside_the_file(entries[4].command[0], "bin/nodes");
    assert_string_equal(entries[4].command[1], "a b");

    assert_int_equal(config->tolerance, 3600);
    assert_int_equal(config->fail_on, SEVERITY_WARNING);
    assert_int_equal(config->runaway_after, 172800);
    assert_true(*(double *)g_hash_table_lookup(config->mig_shares, g_intern_string("3g.40gb")) == 3.0 / 7);
    assert_int_equal(config->fiscal_start.month, 10);
    assert_string_equal(config->facility, "A: B");
    assert_null(config->pseudonym_key_file);
}

static char *ledger_name(const char *text, GError **error)
{
    g_autoptr(Config) config = load(text, error);
    if (config == NULL)
        assert_null(strstr((*error)->message, "hunter2"));
    return config != NULL ? g_path_get_basename(config->ledger) : NULL;
}

static void test_errors_name_their_line(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a near miss", LEDGER "\ntimzone: UTC\n", "!c.yaml:3: unknown key 'timzone'\nhint: did you mean 'timezone'?"},
        {"a plural", LEDGER "clusters: [a]\n", "!did you mean 'cluster'?"},
        {"a nested key", LEDGER "source:\n  Socket: s\n",
         "!c.yaml:3: unknown key 'Socket'\nhint: did you mean 'socket'?"},
        {"lost indentation", LEDGER "source:\nuser: u\n", "!c.yaml:3: unknown key 'user'\nhint: check its indentation"},
        {"twice", LEDGER "cluster: a\ncluster: b\n", "!c.yaml:3: 'cluster' is given twice, first on line 2"},
        {"no ledger", "cluster: a\n", "!'ledger' is missing"},
        {"empty", "# nothing\n", "!'ledger' is missing"},
        {"a list", "- a\n", "!expected 'key: value' pairs"},
        {"a tab", LEDGER "source:\n\tuser: u\n", "!c.yaml:3: bad YAML"},
        {"two documents", LEDGER "---\n" LEDGER, "!c.yaml:3: a second YAML document"},
        {"not UTF-8", LEDGER "facility: \xe9t\xe9\n", "!save the file as UTF-8"},
        {"a NUL", "ledger: \"a\\0b\"\n", "!NUL"},
        {"a list for a value", "ledger: [a]\n", "!takes a single value"},
        {"an empty item", LEDGER "inventory: [a, ~]\n", "!'inventory' has an empty value"},
        {"a zone", LEDGER "timezone: Europe/Berln\n", "!c.yaml:2: "},
        {"a port", LEDGER "source: {port: 70000}\n", "!from 1 to 65535"},
        {"a flag", LEDGER "source: {tls: maybe}\n", "!true or false"},
        {"dump and server", LEDGER "source:\n  dump: d\n  user: u\n", "!c.yaml:4: 'user' cannot go with 'dump'"},
        {"socket and host", LEDGER "source: {socket: s, host: h}\n", "!cannot go with 'socket'"},
        {"half a certificate", LEDGER "source: {tls_cert: c}\n", "!go together"},
        {"certificates without TLS", LEDGER "source: {tls: no, tls_ca: c}\n", "!'tls' is false"},
        {"clusters in one text", LEDGER "cluster: a, b\n", "!as a list"},
        {"an entry of neither kind", LEDGER "inventory: [{cluster: a}]\n", "!either 'file' or 'command'"},
        {"no command", LEDGER "sreport_command: []\n", "!must be a program"},
        {"a negative tolerance", LEDGER "tolerance: -1\n", "!'tolerance' must be from 0"},
        {"an unknown unit", LEDGER "runaway_after: 3months\n", "!as in 15m"},
        {"a severity", LEDGER "fail_on: never\n", "!error, warning or notice"},
        {"a leap day", LEDGER "fiscal_start: 02-29\n", "!a month and a day"},
        {"a share above 1", LEDGER "mig_shares: {a: 8/7}\n", "!at most 1"},
        {"a share of nothing", LEDGER "mig_shares: {a: 1/0}\n", "!above 0"},
        {"a share that is no number", LEDGER "mig_shares: {a: nan}\n", "!above 0"},
        {"a type in two spellings", LEDGER "mig_shares: {a: 1, A: 1}\n", "!given twice"},
    };
    TEXT_CASES_CHECK(cases, ledger_name);
}

static void test_a_password_is_refused_and_not_shown(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"under source", LEDGER "source:\n  password: hunter2\n",
         "!c.yaml:3: unknown key 'password': a password does not belong"},
        {"at the top", LEDGER "Password: hunter2\n", "!password_file"},
        {"with no space", LEDGER "source: {password:hunter2}\n", "!password_file"},
        {"misspelt, with no space", LEDGER "source: {pasword=hunter2}\n", "!starts 'pasword='"},
        {"twice", LEDGER "source: {pw=hunter2, pw=hunter2}\n", "!given twice"},
        {"in a URL", LEDGER "source: mysql://u:hunter2@db\n", "!pairs under source"},
        {"as an alias", LEDGER "source: {password: *hunter2}\n", "!no anchor"},
    };
    TEXT_CASES_CHECK(cases, ledger_name);
}

static void test_limits(void **state)
{
    (void)state;
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autofree char *large = g_strnfill((8 << 20) + 1, '#');
    g_autoptr(GString) aliases = g_string_new("a0: &a0 [x, x]\n");
    for (int i = 1; i < 64; i++)
        g_string_append_printf(aliases, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    const TextCase cases[] = {
        {"nesting", deep, "!nested more than 16 deep"},
        {"size", large, "!larger than 8 MiB"},
        {"aliases", aliases->str, "!more than 1000000 values"},
        {"an alias of itself", "a: &a [*a]\n", "!no anchor"},
    };
    TEXT_CASES_CHECK(cases, ledger_name);
}

static void test_the_file_is_found(void **state)
{
    (void)state;
    scratch_file_write("gpuledger.yaml", "ledger: /local\n");
    assert_int_equal(chmod("gpuledger.yaml", S_IRUSR | S_IWUSR), 0); /* whatever the umask */
    scratch_file_write("named.yaml", "ledger: /named\n");
    g_unsetenv("GPULEDGER_CONFIG");
    g_autoptr(Config) local = config_load(NULL, NULL, ledger_peek_timezone, NULL);
    assert_string_equal(local->ledger, "/local");
    g_setenv("GPULEDGER_CONFIG", "named.yaml", TRUE);
    g_autoptr(Config) named = config_load(NULL, NULL, ledger_peek_timezone, NULL);
    assert_string_equal(named->ledger, "/named");
    g_autoptr(GError) error = NULL;
    assert_null(config_load("gone.yaml", NULL, ledger_peek_timezone, &error));
    assert_non_null(strstr(error->message, "cannot read gone.yaml"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_every_key),
        cmocka_unit_test(test_only_ascii_letters_of_a_cluster_are_lowered),
        cmocka_unit_test(test_errors_name_their_line),
        cmocka_unit_test(test_a_password_is_refused_and_not_shown),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_the_file_is_found),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}
