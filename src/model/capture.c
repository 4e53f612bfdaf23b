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

/* Moves `*position` past the next item that holds something. NULL if there is none. */
static const CapturedGres *next_held(const GArray *gres, guint *position)
{
    while (*position < gres->len) {
        const CapturedGres *item = &g_array_index(gres, CapturedGres, (*position)++);
        if (item->count != 0)
            return item;
    }
    return NULL;
}

bool captured_gres_equal(const GArray *a, const GArray *b)
{
    for (guint in_a = 0, in_b = 0;;) {
        const CapturedGres *x = next_held(a, &in_a);
        const CapturedGres *y = next_held(b, &in_b);
        if (x == NULL || y == NULL)
            return x == y;
        if (x->node != y->node || x->type != y->type || x->indexes != y->indexes || x->kind != y->kind ||
            x->count != y->count)
            return false;
    }
}

int captured_detail_count(const GArray *gres)
{
    bool has_cpu_ids = false;
    bool has_memory = false;
    FOR_EACH (const CapturedGres, item, gres) {
        has_cpu_ids |= item->cpu_ids != NULL;
        has_memory |= item->memory_mb > 0;
    }
    return has_cpu_ids + has_memory;
}

int64_t index_list_count(const char *text)
{
    enum { INDEX_LIMIT = 65535 };
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    int64_t count = 0;
    int64_t high = -1;
    for (char **range = ranges; *range != NULL; range++) {
        char *dash = strchr(*range, '-');
        int64_t low = 0;
        if (dash != NULL)
            *dash = '\0';
        if (!g_ascii_string_to_signed(*range, 10, 0, INDEX_LIMIT, &low, NULL) || low <= high ||
            !g_ascii_string_to_signed(dash != NULL ? dash + 1 : *range, 10, low, INDEX_LIMIT, &high, NULL))
            return -1;
        count += high - low + 1;
    }
    return count;
}
