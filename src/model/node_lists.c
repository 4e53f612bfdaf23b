#include "model/node_lists.h"

#include "base/hostlist.h"

/* A list of up to twice the count and this many more does no harm, and may be the part of the row that is right. */
enum { SPARE_NODES = 16 };

static bool is_overlong(const char *nodelist, int64_t node_count)
{
    return strpbrk(nodelist, "[, ") != NULL && (hostlist_count(nodelist) - SPARE_NODES + 1) / 2 > node_count;
}

static int64_t row_node_count(const JobRow *row)
{
    return row->node_count > 0 ? row->node_count : tres_set_total(row->tres, GRES_GPU);
}

const char *job_row_nodelist(const JobRow *row)
{
    return is_overlong(row->nodelist, row_node_count(row)) ? "" : row->nodelist;
}

static int64_t job_largest_node_count(const Job *job)
{
    int64_t largest = row_node_count(&job->row);
    for (size_t i = 0; i <= job->earlier_size_count; i++) {
        const JobSize *size = i < job->earlier_size_count ? &job->earlier_sizes[i] : &job->later_size;
        int64_t count = size->tres != NULL ? hostlist_count(size->nodelist) : 0;
        largest = MAX(largest, count);
    }
    return largest;
}

const char *step_nodelist(const Job *job, const StepRow *step)
{
    bool fits = !is_overlong(step->nodelist, row_node_count(&job->row)) ||
                !is_overlong(step->nodelist, job_largest_node_count(job));
    return fits ? step->nodelist : "";
}

static const char *nodelist_of_cpus(const char *nodelist, int64_t cpus)
{
    return cpus > 0 && is_overlong(nodelist, cpus) ? "" : nodelist;
}

const char *registration_nodelist(const EventRow *registration)
{
    return nodelist_of_cpus(registration->cluster_nodes, registration->counts.cpus);
}

const char *reservation_nodelist(const ReservationRow *reservation)
{
    return nodelist_of_cpus(reservation->nodelist, reservation->cpus);
}
