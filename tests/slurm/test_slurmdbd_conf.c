#include "slurm/slurmdbd_conf.h"
#include "support/text_cases.h"

#include <string.h>

static void test_settings_are_read(void **state)
{
    (void)state;
    scratch_file_write("secret.conf", "StoragePass=\"two words=\\#1\"\n");
    scratch_file_write("slurmdbd.conf", "AuthType=auth/munge\nstoragehost = db1 # primary\nStoragePort=3307\n"
                                        "StorageUser=old\nStorageUser=slurm\nInclude secret.conf\nStorageLoc=acct\n"
                                        "StorageParameters=ssl_ca=/ca.pem,SSL_CAPATH=/certs,token_duration=5\n"
                                        "PurgeJobAfter=2\nPurgeStepAfter=3days\nPurgeEventAfter=12hours\n"
                                        "PurgeUsageAfter=NONE\n");
    g_auto(SlurmdbdConf) conf = {0};
    assert_true(slurmdbd_conf_read("slurmdbd.conf", &conf, NULL));
    assert_string_equal(conf.host, "db1");
    assert_int_equal(conf.port, 3307);
    assert_string_equal(conf.user, "slurm");
    assert_string_equal(conf.password, "two words=#1");
    assert_string_equal(conf.database, "acct");
    assert_string_equal(conf.tls_ca, "/ca.pem");
    assert_string_equal(conf.tls_ca_path, "/certs");
    assert_null(conf.tls_cert);
    assert_int_equal(conf.purges[PURGE_JOBS].seconds, 2 * 28 * 86400);
    assert_int_equal(conf.purges[PURGE_STEPS].seconds, 3 * 86400);
    assert_int_equal(conf.purges[PURGE_EVENTS].seconds, 12 * 3600);
    assert_null(conf.purges[PURGE_USAGE].text);
    assert_string_equal(conf.purges[PURGE_USAGE].key, "PurgeUsageAfter");
}

static char *socket_of(const char *text, GError **error)
{
    scratch_file_write("slurmdbd.conf", text);
    g_auto(SlurmdbdConf) conf = {0};
    if (slurmdbd_conf_read("slurmdbd.conf", &conf, error))
        return conf.host == NULL ? g_strdup(conf.socket) : NULL;
    assert_null(strstr((*error)->message, "hunter2"));
    return NULL;
}

static void test_sockets_and_errors(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a socket", "StorageHost=unix:/run/db.sock\n", "/run/db.sock"},
        {"a password with a space", "\nStoragePass=my hunter2\n", "!slurmdbd.conf:2: StoragePass is followed by stray"},
        {"a bad port", "StoragePort=hunter2\n", "!slurmdbd.conf:1: StoragePort is not a port"},
        {"another file", "ClusterName=hunter2\n", "!has no Storage settings"},
    };
    TEXT_CASES_CHECK(cases, socket_of);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_settings_are_read),
        cmocka_unit_test(test_sockets_and_errors),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}
