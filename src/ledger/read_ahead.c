#include "ledger/read_ahead.h"

#include "ledger/job_reader.h"
#include "ledger/sqlite/connection.h"

struct ReadAhead {
    Ledger *ledger, *snapshot;
    JobReader *reader;
    GThread *thread; /* NULL between reads; while it runs, it alone touches the rest */
    Window window;
    GPtrArray *dropped, *jobs;
};

ReadAhead *read_ahead_new(Ledger *ledger, const Cluster *cluster, JobParts parts)
{
    Ledger *snapshot = ledger->failure == NULL ? ledger_open(ledger->path, LEDGER_READ, &ledger->failure) : NULL;
    if (snapshot == NULL)
        return NULL;
    ReadAhead *ahead = g_new(ReadAhead, 1);
    *ahead = (ReadAhead){.ledger = ledger, .snapshot = snapshot, .reader = job_reader_new(snapshot, cluster, 0, parts)};
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    if (ahead == NULL)
        return;
    read_ahead_take(ahead, NO_TIME, NULL);
    job_reader_free(ahead->reader);
    ledger_close(ahead->snapshot);
    g_free(ahead);
}

static gpointer read_window(gpointer data)
{
    ReadAhead *ahead = data;
    g_ptr_array_unref(ahead->dropped);
    ahead->jobs = jobs_new();
    job_reader_began(ahead->reader, ahead->window, ahead->jobs);
    return NULL;
}

void read_ahead_start(ReadAhead *ahead, Window window, GPtrArray *dropped)
{
    ahead->window = window;
    ahead->dropped = dropped;
    ahead->thread = g_thread_new("read-ahead", read_window, ahead);
}

bool read_ahead_take(ReadAhead *ahead, Window window, GPtrArray *jobs)
{
    if (ahead->thread == NULL)
        return false;
    g_thread_join(g_steal_pointer(&ahead->thread));
    g_autoptr(GPtrArray) read = ahead->jobs;
    if (ahead->ledger->failure == NULL)
        ahead->ledger->failure = g_steal_pointer(&ahead->snapshot->failure);
    if (window.from != ahead->window.from || window.to != ahead->window.to)
        return false;
    g_ptr_array_set_free_func(read, NULL);
    for (guint i = 0; i < read->len; i++)
        g_ptr_array_add(jobs, g_ptr_array_index(read, i));
    return true;
}
