#include "source/server/connection.h"

#include "base/error.h"
#include "embedded.h"
#include "source/server/login.h"

#include <errmsg.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The library's headers have no name for this error of MySQL's. */
enum { INSECURE_TRANSPORT_REFUSED = 3159 };

struct Connection {
    MYSQL *mysql;
    /* A duplicate: the library closes its own on failure, which another thread cannot safely wait for. */
    int socket;
    char *description, *grant;
};

SqlNumber sql_number(uint64_t number)
{
    SqlNumber sql;
    g_snprintf(sql.text, sizeof sql.text, "%" PRIu64, number);
    return sql;
}

char *sql_identifier(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "`", -1);
    g_autofree char *doubled = g_strjoinv("``", parts);
    return g_strconcat("`", doubled, "`", NULL);
}

static bool connection_fail(const Connection *connection, const char *action, GError **error)
{
    const char *hint = "see the server's error log";
    g_autofree char *grant_hint =
        g_strconcat("check source.database, then have an administrator run ", connection->grant, NULL);
    switch (mysql_errno(connection->mysql)) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
        hint = "check source.user and the password in source.password_file, and that the user may connect from this "
               "host, with or without TLS";
        break;
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
        hint = "have an administrator run ALTER USER with a new password, and put that in source.password_file";
        break;
    case INSECURE_TRANSPORT_REFUSED:
        hint = "set source.tls to true, or source.tls_ca to the authority that signed the server's certificate";
        break;
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
        hint = grant_hint;
        break;
    case ER_BAD_DB_ERROR:
        hint = "set source.database to the StorageLoc of slurmdbd.conf";
        break;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
        hint = "check that the server is running, and source.socket, or source.host and source.port";
        break;
    case CR_SSL_CONNECTION_ERROR:
        hint = "the server must offer TLS, with a certificate for source.host that source.tls_ca has signed";
        break;
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
        hint = "the server went away, or was silent for longer than source.connect_timeout or source.read_timeout; "
               "run again once it is back";
        break;
    default:
        break;
    }
    return error_set(error, ERROR_SOURCE, "cannot %s %s: %s\nhint: %s", action, connection->description,
                     mysql_error(connection->mysql), hint);
}

static void options_set(MYSQL *mysql, const Login *login, bool over_tcp)
{
    const unsigned off = 0;
    const my_bool tls = login->tls ? 1 : 0;
    const unsigned protocol = over_tcp ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &login->connect_timeout);
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &login->read_timeout);
    mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &login->read_timeout);
    /* Set either way, because Connector/C 3.4 demands verified TLS by default, even on a socket. */
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &tls);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls);
    if (login->tls)
        mysql_ssl_set(mysql, login->tls_key, login->tls_cert, login->tls_ca, login->tls_ca_path, login->tls_cipher);
}

Connection *connection_open(const SourceSettings *settings, GError **error)
{
    g_auto(Login) login = {0};
    if (!login_resolve(settings, &login, error))
        return NULL;
    /* As for slurmdbd, localhost means the default socket, unless our own settings ask for a port or TLS. */
    bool over_tcp =
        login.socket == NULL && (strcmp(login.host, "localhost") != 0 || settings->port != 0 || settings->tls);
    g_autofree char *address = over_tcp ? g_strdup_printf("%s:%" PRIu32, login.host, login.port)
                                        : g_strdup(login.socket != NULL ? login.socket : login.host);
    g_autofree char *database = sql_identifier(login.database);

    g_autoptr(Connection) connection = g_new(Connection, 1);
    *connection = (Connection){mysql_init(NULL), -1, g_strdup_printf("database %s at %s", login.database, address),
                               g_strdup_printf("GRANT SELECT ON %s.* TO '%s'@'%s'", database, login.user,
                                               over_tcp ? g_get_host_name() : "localhost")};
    options_set(connection->mysql, &login, over_tcp);
    /* An empty password, not NULL, so that MYSQL_PWD has no say. */
    if (mysql_real_connect(connection->mysql, login.host, login.user, login.password != NULL ? login.password : "",
                           login.database, login.port, login.socket, 0) == NULL) {
        connection_fail(connection, "connect to", error);
        return NULL;
    }
    connection->socket = fcntl(mysql_get_socket(connection->mysql), F_DUPFD_CLOEXEC, 0);
    if (!connection_run(connection, sql_slurmdbd_session, NULL, NULL, NULL, error) ||
        !connection_run(connection, sql_slurmdbd_isolation, NULL, NULL, NULL, error))
        return NULL;
    return g_steal_pointer(&connection);
}

void connection_close(Connection *connection)
{
    if (connection == NULL)
        return;
    mysql_close(connection->mysql);
    if (connection->socket >= 0)
        close(connection->socket);
    g_free(connection->description);
    g_free(connection->grant);
    g_free(connection);
}

const char *connection_description(const Connection *connection)
{
    return connection->description;
}

const char *connection_grant(const Connection *connection)
{
    return connection->grant;
}

void connection_interrupt(Connection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
}

/* The statement with the bindings in place. */
static GString *statement_expand(const char *statement, const Binding *bindings)
{
    GString *sql = g_string_new("");
    for (const char *colon = strchr(statement, ':'); colon != NULL; colon = strchr(statement, ':')) {
        size_t length = strspn(colon + 1, "abcdefghijklmnopqrstuvwxyz_");
        const Binding *binding = bindings;
        g_assert(binding != NULL);
        while (strlen(binding->name) != length || strncmp(binding->name, colon + 1, length) != 0)
            binding++;
        g_string_append(g_string_append_len(sql, statement, colon - statement), binding->sql);
        statement = colon + 1 + length;
    }
    return g_string_append(sql, statement);
}

bool connection_run(Connection *connection, const char *statement, const Binding *bindings, RowVisitor visit,
                    void *context, GError **error)
{
    g_autoptr(GString) sql = statement_expand(statement, bindings);
    if (mysql_real_query(connection->mysql, sql->str, sql->len) != 0)
        return connection_fail(connection, "read", error);
    if (visit == NULL)
        return true;
    MYSQL_RES *result = mysql_use_result(connection->mysql);
    if (result == NULL)
        return connection_fail(connection, "read", error);

    bool succeeded = true;
    for (MYSQL_ROW row = NULL; succeeded && (row = mysql_fetch_row(result)) != NULL;)
        succeeded = visit(context, (Fields)row, error);
    if (succeeded && mysql_errno(connection->mysql) != 0)
        succeeded = connection_fail(connection, "read", error);
    mysql_free_result(result);
    return succeeded;
}
