#include "model/capture.h"

#include "base/hostlist.h"
#include "model/node_lists.h"

#include <string.h>

static void capture_clear(void *capture)
{
    g_clear_pointer(&((Capture *)capture)->gres, g_array_unref);
}

GArray *captures_new(void)
{
    GArray *captures = g_array_new(FALSE, FALSE, sizeof(Capture));
    g_array_set_clear_func(captures, capture_clear);
    return captures;
}

void captures_add(GArray *captures, const Capture *capture)
{
    g_array_ref(capture->gres);
    g_array_append_vals(captures, capture, 1);
}

void captures_append(GArray *captures, const GArray *more)
{
    FOR_EACH (const Capture, capture, more)
        captures_add(captures, capture);
}

/* A user can put a whole forged record into a job's name, and scontrol prints it like a real one. Only the row shows
 * that. slurmdbd keeps just the first 255 bytes of a name, so one of nearly that length may hide a record too. */
static bool name_may_hold_record(const char *name)
{
    enum { CUT_NAME_LENGTH = 252 };
    return strlen(name) >= CUT_NAME_LENGTH || strstr(name, "\nJobId=") != NULL;
}

bool capture_fits_row(const char *nodelist, bool sealed, const JobRow *row)
{
    if (!sealed && name_may_hold_record(row->name))
        return false;
    if (g_strcmp0(nodelist, row->nodelist) == 0)
        return true;
    g_autofree char *canonical = hostlist_canonical(job_row_nodelist(row));
    return canonical != NULL && g_strcmp0(nodelist, canonical) == 0;
}

bool captured_gres_equal(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < a->len && i < b->len; i++) {
        const CapturedGres *x = &g_array_index(a, CapturedGres, i);
        const CapturedGres *y = &g_array_index(b, CapturedGres, i);
        if (x->node != y->node || x->type != y->type || x->indexes != y->indexes || x->kind != y->kind ||
            x->count != y->count)
            return false;
    }
    return a->len == b->len;
}
