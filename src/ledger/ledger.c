#include "base/error.h"
#include "ledger/lock.h"
#include "ledger/migrations.h"
#include "ledger/sqlite/connection.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

enum { BUSY_WAIT_MS = 3000, FIRST_FORMAT_WITH_KEY = 2 };

void ledger_fail(Ledger *ledger, const char *format, ...)
{
    if (ledger->failure != NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(&ledger->failure, ERROR_LEDGER, "ledger %s: %s", ledger->path, cause);
}

void ledger_take_failure(Ledger *ledger, const GError *failure)
{
    if (failure != NULL && ledger->failure == NULL)
        ledger->failure = g_error_copy(failure);
}

static const char *hint_for(int code)
{
    switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "\nhint: check the free space and quota of its folder; the ledger is as the last commit left it";
    case SQLITE_CORRUPT:
        return "\nhint: restore it from a backup";
    case SQLITE_NOTADB:
        return "\nhint: `ledger` in the configuration must name a ledger, or a file that does not exist yet";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return "\nhint: check the permissions of the file, of its -wal and -shm files and of its folder";
    default:
        return "";
    }
}

void ledger_fail_in_sqlite(Ledger *ledger)
{
    int code = sqlite3_errcode(ledger->database);
    if (code == SQLITE_BUSY && ledger->failure == NULL)
        error_set(&ledger->failure, ERROR_BUSY,
                  "another program is writing to the ledger %s\nhint: try again when it has ended", ledger->path);
    ledger_fail(ledger, "%s%s", sqlite3_errmsg(ledger->database), hint_for(code));
}

/* SQLite reads a ledger through its -wal and -shm files, and cannot make them in a folder that is read-only. */
static bool is_read_only_copy(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    return g_access(folder, W_OK) != 0 && !g_file_test(log, G_FILE_TEST_EXISTS);
}

static void connect_to_file(Ledger *ledger)
{
    bool reading = ledger->access == LEDGER_READ;
    g_autofree char *escaped = g_uri_escape_string(ledger->path, "/", FALSE);
    g_autofree char *uri =
        g_strconcat("file:", escaped, reading && is_read_only_copy(ledger->path) ? "?immutable=1" : NULL, NULL);
    int flags = reading ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

    /* The statistics take a lock on every allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (sqlite3_open_v2(uri, &ledger->database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        ledger_fail_in_sqlite(ledger);
        return;
    }
    ledger_define_functions(ledger);
    sqlite3_busy_timeout(ledger->database, BUSY_WAIT_MS);
    /* Left in place for readers who may not create files beside the ledger. */
    int keep_log_files = 1;
    sqlite3_file_control(ledger->database, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log_files);
}

/* The file's format, 0 if it is empty. Refuses what this release must not touch. */
static int64_t read_format(Ledger *ledger)
{
    Query *query = query_start(ledger, sql_ledger_identify, NULL, NULL);
    if (!query_next(query, NULL))
        return 0;
    bool is_ledger = query_int(query, "application_id") == LEDGER_APPLICATION_ID;
    int64_t format = query_int(query, "format");
    bool is_empty = query_int(query, "objects") == 0 && format == 0;
    query_stop(query);

    if (!is_empty && (!is_ledger || format < 1))
        ledger_fail(ledger, "this SQLite file is not a ledger%s", hint_for(SQLITE_NOTADB));
    else if (format > LEDGER_FORMAT)
        ledger_fail(ledger,
                    "a newer gpuledger wrote it, in format %" PRId64 "; this one reads up to format %d\n"
                    "hint: upgrade gpuledger",
                    format, LEDGER_FORMAT);
    return format;
}

static void fail_as_missing(Ledger *ledger)
{
    ledger_fail(ledger, "there is no ledger here yet\nhint: `gpuledger run` creates it");
}

/* Reading never changes the file, and may not be allowed to. So an older ledger is read through an upgraded copy, and
 * the rest of the program knows only one format. SQLite gives the copy no name, so it goes when the process does. */
static void read_upgraded_copy(Ledger *ledger, int64_t format)
{
    g_hash_table_remove_all(ledger->queries);
    sqlite3 *original = g_steal_pointer(&ledger->database);
    int result = sqlite3_open_v2("", &ledger->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_backup *backup =
        result == SQLITE_OK ? sqlite3_backup_init(ledger->database, "main", original, "main") : NULL;
    result = backup != NULL ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(ledger->database);
    sqlite3_backup_finish(backup);
    sqlite3_close(original);
    if (result != SQLITE_DONE)
        ledger_fail(ledger,
                    "cannot make the temporary copy through which format %" PRId64 " is read: %s\n"
                    "hint: set SQLITE_TMPDIR to a folder with room for the ledger, or let `gpuledger run` upgrade it",
                    format, sqlite3_errstr(result));
    g_clear_pointer(&ledger->twin, ledger_close);
    ledger_define_functions(ledger);
    ledger->access = LEDGER_AMEND;
    query_script(ledger, "BEGIN");
    ledger_upgrade(ledger, format);
    /* A key that the upgrade made would go with the copy, and its pseudonyms would never come again. */
    if (format < FIRST_FORMAT_WITH_KEY)
        query_script(ledger, sql_ledger_drop_pseudonym_key);
    ledger->access = LEDGER_READ;
}

static void begin_writing(Ledger *ledger)
{
    ledger->is_new = !g_file_test(ledger->path, G_FILE_TEST_EXISTS);
    connect_to_file(ledger);
    int64_t format = read_format(ledger);
    if (format == 0 && ledger->access == LEDGER_AMEND)
        fail_as_missing(ledger);
    query_script(ledger, sql_ledger_prepare_to_write);
    query_script(ledger, "BEGIN IMMEDIATE");
    ledger_upgrade(ledger, format);
}

static Ledger *ledger_new(const char *path, LedgerAccess access)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .path = g_strdup(path),
        .access = access,
        .lock_file = -1,
        .queries = queries_new(),
        .inserters = g_hash_table_new_full(NULL, NULL, NULL, inserter_free),
        .tres_by_name = g_hash_table_new(NULL, NULL),
    };
    if ((access == LEDGER_READ || access == LEDGER_AMEND) && !g_file_test(path, G_FILE_TEST_EXISTS))
        fail_as_missing(ledger);
    return ledger;
}

/* Returns the file's format. */
static int64_t begin_reading(Ledger *ledger)
{
    connect_to_file(ledger);
    query_script(ledger, "BEGIN");
    int64_t format = read_format(ledger);
    if (format == 0)
        fail_as_missing(ledger);
    return format;
}

static int64_t data_version(Ledger *ledger)
{
    return query_number(ledger, "PRAGMA data_version", NULL, -1);
}

/* It is opened before the ledger begins to read. So if it later finds that nothing has been committed since, the two
 * see the same. */
static Ledger *twin_new(const char *path)
{
    Ledger *twin = ledger_new(path, LEDGER_READ);
    connect_to_file(twin);
    twin->data_version = data_version(twin);
    return twin;
}

Ledger *ledger_borrow_twin(Ledger *ledger)
{
    Ledger *twin = g_steal_pointer(&ledger->twin);
    if (twin != NULL && twin->failure == NULL && sqlite3_get_autocommit(twin->database))
        query_script(twin, "BEGIN");
    if (twin != NULL && data_version(twin) == twin->data_version && twin->failure == NULL)
        return twin;
    ledger_close(twin);
    return NULL;
}

void ledger_return_twin(Ledger *ledger, Ledger *twin)
{
    ledger_take_failure(ledger, twin->failure);
    ledger->twin = twin;
}

Ledger *ledger_open(const char *path, LedgerAccess access, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_new(path, access);
    if (access == LEDGER_READ) {
        ledger->twin = twin_new(path);
        int64_t format = begin_reading(ledger);
        if (ledger->failure == NULL && format < LEDGER_FORMAT)
            read_upgraded_copy(ledger, format);
    } else if (ledger->failure == NULL) {
        ledger->lock_file = ledger_lock(path, access, error);
        if (ledger->lock_file < 0)
            return NULL;
        begin_writing(ledger);
    }
    return ledger_check(ledger, error) ? g_steal_pointer(&ledger) : NULL;
}

bool ledger_peek_timezone(const char *path, const char **zone, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_new(path, LEDGER_READ);
    begin_reading(ledger);
    *zone = ledger_timezone(ledger);
    return ledger_check(ledger, error);
}

static void remove_files(const Ledger *ledger)
{
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(ledger->path, suffixes[i], NULL);
        g_unlink(path);
    }
}

void ledger_close(Ledger *ledger)
{
    if (ledger == NULL)
        return;
    ledger_close(ledger->twin);
    ledger->waiting = NULL;
    g_hash_table_unref(ledger->inserters);
    g_hash_table_unref(ledger->queries);
    if (ledger->database != NULL && ledger->access != LEDGER_READ) {
        /* Closing does this too, but not while a report is reading; a copy of the one file would then be behind. */
        query_script(ledger, "ROLLBACK; PRAGMA wal_checkpoint(PASSIVE)");
    }
    sqlite3_close(ledger->database);
    if (ledger->is_new)
        remove_files(ledger);
    if (ledger->lock_file >= 0)
        close(ledger->lock_file);
    dictionary_clear(&ledger->names);
    dictionary_clear(&ledger->tres_sets);
    g_hash_table_unref(ledger->tres_by_name);
    g_clear_pointer(&ledger->calendar, calendar_free);
    g_clear_error(&ledger->failure);
    g_free(ledger->path);
    g_free(ledger);
}

bool ledger_was_upgraded(const Ledger *ledger)
{
    return ledger->was_upgraded;
}

bool ledger_check(Ledger *ledger, GError **error)
{
    if (ledger->failure == NULL)
        return true;
    g_propagate_error(error, g_error_copy(ledger->failure));
    return false;
}

bool ledger_commit(Ledger *ledger, GError **error)
{
    query_script(ledger, "COMMIT");
    if (ledger->failure == NULL)
        ledger->is_new = false;
    query_script(ledger, "BEGIN IMMEDIATE");
    return ledger_check(ledger, error);
}

const char *ledger_timezone(Ledger *ledger)
{
    Query *query = query_start(ledger, sql_ledger_timezone, NULL, NULL);
    const char *zone = query_next(query, NULL) ? g_intern_string(query_text(query, "value")) : NULL;
    query_stop(query);
    return zone;
}

void ledger_set_timezone(Ledger *ledger, const char *zone)
{
    query_change(ledger, sql_ledger_set_timezone, WITH(TEXT("zone", zone)));
    g_clear_pointer(&ledger->calendar, calendar_free);
}

char *ledger_pseudonym_key(Ledger *ledger)
{
    Query *query = query_start(ledger, sql_ledger_pseudonym_key, NULL, NULL);
    char *key = query_next(query, NULL) ? g_strdup(query_text(query, "value")) : NULL;
    query_stop(query);
    return key;
}

const Calendar *ledger_calendar(Ledger *ledger)
{
    if (ledger->calendar == NULL) {
        const char *zone = ledger_timezone(ledger);
        ledger->calendar = calendar_new(zone != NULL ? zone : "UTC", NULL);
    }
    if (ledger->calendar == NULL) {
        ledger_fail(ledger, "its time zone is unknown on this machine\nhint: install or update tzdata");
        ledger->calendar = calendar_new("UTC", NULL);
    }
    return ledger->calendar;
}

GPtrArray *ledger_faults(Ledger *ledger)
{
    GPtrArray *faults = g_ptr_array_new_with_free_func(g_free);
    for (Query *query = query_start(ledger, sql_ledger_faults, NULL, NULL); query_next(query, NULL);)
        g_ptr_array_add(faults, g_strdup(query_text(query, "fault")));
    return faults;
}
