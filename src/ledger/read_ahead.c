#include "ledger/read_ahead.h"

#include "base/worker.h"
#include "ledger/job_reader.h"
#include "ledger/sqlite/connection.h"

struct ReadAhead {
    Ledger *ledger, *snapshot;
    JobReader *reader;
    Worker *worker; /* while it reads, it alone touches the rest */
    Window window;
    GPtrArray *dropped, *jobs; /* `jobs` is NULL once they have been taken */
};

ReadAhead *read_ahead_new(Ledger *ledger, const Cluster *cluster, JobParts parts)
{
    Ledger *snapshot = ledger->failure == NULL ? ledger_open(ledger->path, LEDGER_READ, &ledger->failure) : NULL;
    if (snapshot == NULL)
        return NULL;
    ReadAhead *ahead = g_new(ReadAhead, 1);
    *ahead =
        (ReadAhead){ledger, snapshot, job_reader_new(snapshot, cluster, 0, parts), .worker = worker_new("read-ahead")};
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    if (ahead == NULL)
        return;
    read_ahead_take(ahead, NO_TIME, NULL);
    worker_free(ahead->worker);
    job_reader_free(ahead->reader);
    ledger_close(ahead->snapshot);
    g_free(ahead);
}

static void read_window(void *data)
{
    ReadAhead *ahead = data;
    g_ptr_array_unref(ahead->dropped);
    ahead->jobs = jobs_new();
    job_reader_began(ahead->reader, ahead->window, ahead->jobs);
}

void read_ahead_start(ReadAhead *ahead, Window window, GPtrArray *dropped)
{
    ahead->window = window;
    ahead->dropped = dropped;
    worker_start(ahead->worker, read_window, ahead);
}

bool read_ahead_take(ReadAhead *ahead, Window window, GPtrArray *jobs)
{
    worker_wait(ahead->worker);
    g_autoptr(GPtrArray) read = g_steal_pointer(&ahead->jobs);
    if (read == NULL)
        return false;
    if (ahead->ledger->failure == NULL)
        ahead->ledger->failure = g_steal_pointer(&ahead->snapshot->failure);
    if (window.from != ahead->window.from || window.to != ahead->window.to)
        return false;
    g_ptr_array_set_free_func(read, NULL);
    for (guint i = 0; i < read->len; i++)
        g_ptr_array_add(jobs, g_ptr_array_index(read, i));
    return true;
}
