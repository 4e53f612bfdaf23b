/* Reads the capture in one body of `scontrol -d show job`, and checks it against the body's own totals. */
#include "slurm/job_records.h"

#include "base/hostlist.h"
#include "model/cpus.h"
#include "slurm/gres_string.h"

#include <string.h>

/* Slurm prints indexes into a buffer of 128 characters, so a list near that length may be cut. */
enum { CUT_INDEXES_LENGTH = 120, INDEXES_BUFFER_LENGTH = 128 };

static const char bad_gres[] = "a GRES= list cannot be read";
static const char bad_groups[] = "its Nodes= groups do not match its NodeList";
static const char too_large[] = "the text has too many nodes; split it";

/* Since 23.11.2 shards and MPS show held/configured for each GPU of the node: 0/8,4/8 is index 1. */
static const char *indexes_from_shares(const char *text)
{
    g_auto(GStrv) shares = g_strsplit(text, ",", -1);
    g_autoptr(GString) indexes = g_string_new("");
    for (guint i = 0; shares[i] != NULL; i++) {
        guint first = i;
        if (g_ascii_strtoll(shares[i], NULL, 10) <= 0)
            continue;
        while (shares[i + 1] != NULL && g_ascii_strtoll(shares[i + 1], NULL, 10) > 0)
            i++;
        g_string_append_printf(indexes, "%s%u", indexes->len > 0 ? "," : "", first);
        if (i > first)
            g_string_append_printf(indexes, "-%u", i);
    }
    return indexes->len > 0 ? g_intern_string(indexes->str) : NULL;
}

/* Before 20.02 there is no count, so the number in gpu:2080(IDX:0-1) is a type. */
static bool indexes_read(const char *list, bool shows_counts, CapturedGres *gres)
{
    int64_t listed = strcmp(list, "N/A") == 0 ? 0 : index_list_count(list);
    if (strlen(list) >= CUT_INDEXES_LENGTH)
        return gres->count >= 0;
    if (listed < 0)
        return false;
    gres->indexes = listed > 0 ? g_intern_string(list) : NULL;
    if (gres->kind != GRES_GPU)
        return true;
    if (!shows_counts && gres->type == NULL && gres->count >= 0 && gres->count != listed) {
        g_autofree char *type = g_strdup_printf("%d", gres->count);
        gres->type = g_intern_string(type);
        gres->count = -1;
    }
    if (gres->count < 0)
        gres->count = (int32_t)listed;
    return listed == 0 || listed == gres->count;
}

static bool item_read(const GresItem *item, bool shows_counts, CapturedGres *gres)
{
    *gres = (CapturedGres){.type = item->tres->type, .kind = item->tres->kind, .count = (int32_t)item->count};
    g_autofree char *detail = g_strndup(item->detail != NULL ? item->detail : "", item->detail_length);
    if (g_str_has_prefix(detail, "IDX:"))
        return indexes_read(detail + strlen("IDX:"), shows_counts, gres);
    if (g_str_has_prefix(detail, "CNT:")) {
        int64_t count = 0;
        bool read = g_ascii_string_to_signed(detail + strlen("CNT:"), 10, 0, GRES_COUNT_LIMIT, &count, NULL);
        gres->count = (int32_t)count;
        return read;
    }
    if (strchr(detail, '/') != NULL)
        gres->indexes = indexes_from_shares(detail);
    return gres->count >= 0;
}

static bool budget_spend(size_t *budget, size_t amount)
{
    *budget -= MIN(*budget, amount);
    return *budget > 0;
}

/* CPUs and memory place no GPU, so a value that cannot be read is only left out. */
static CapturedGres cpus_read(const JobBody *body, const NodeGres *group)
{
    CapturedGres item = {.kind = GRES_GPU};
    size_t length = group->cpu_ids != NULL ? strlen(group->cpu_ids) : 0;
    bool may_be_cut = !body->is_json && length >= CUT_INDEXES_LENGTH && length < INDEXES_BUFFER_LENGTH;
    if (length > 0 && !may_be_cut && index_list_count(group->cpu_ids) > 0)
        item.cpu_ids = g_intern_string(group->cpu_ids);
    if (group->memory == NULL ||
        !g_ascii_string_to_signed(group->memory, 10, 0, CPU_COUNT_LIMIT, &item.memory_mb, NULL))
        item.memory_mb = 0;
    return item;
}

/* A group's GRES, CPUs and memory are those of each of its nodes. */
static const char *group_read(const JobBody *body, const NodeGres *group, size_t *budget, GPtrArray *nodes,
                              GArray *gres)
{
    g_autoptr(GArray) items = gres_string_parse(group->gres != NULL ? group->gres : "", NULL);
    guint first = nodes->len;
    if (items == NULL)
        return bad_gres;
    if (!hostlist_expand(group->nodes, nodes, NULL) || nodes->len > HOSTLIST_NODE_LIMIT)
        return bad_groups;
    if (!budget_spend(budget, (size_t)(nodes->len - first) * MAX(items->len, 1)))
        return too_large;

    CapturedGres held[GRES_ITEM_LIMIT];
    size_t held_count = 0;
    FOR_EACH (const GresItem, item, items) {
        if (!item_read(item, body->shows_counts, &held[held_count]))
            return bad_gres;
        held_count += held[held_count].count != 0 ? 1 : 0;
    }
    CapturedGres cpus = cpus_read(body, group);
    if (held_count == 0 && (cpus.cpu_ids != NULL || cpus.memory_mb > 0))
        held[held_count++] = cpus;
    for (guint node = first; node < nodes->len; node++) {
        for (size_t i = 0; i < held_count; i++) {
            held[i].node = nodes->pdata[node];
            held[i].cpu_ids = cpus.cpu_ids;
            held[i].memory_mb = cpus.memory_mb;
            g_array_append_val(gres, held[i]);
        }
    }
    return NULL;
}

/* The canonical NodeList, interned, if `nodes` are each of its nodes once; else NULL. */
static const char *nodelist_match(const char *nodelist, GPtrArray *nodes, size_t *budget)
{
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    if (!hostlist_expand(nodelist, listed, NULL) || !budget_spend(budget, listed->len) || listed->len != nodes->len)
        return NULL;
    hostlist_sort((const char **)listed->pdata, listed->len);
    hostlist_sort((const char **)nodes->pdata, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        if (nodes->pdata[i] != listed->pdata[i] || (i > 0 && nodes->pdata[i] == nodes->pdata[i - 1]))
            return NULL;
    }
    g_autofree char *canonical = hostlist_compress((const char *const *)nodes->pdata, nodes->len);
    return g_intern_string(canonical);
}

/* A kind's total from the TRES, else from JOB_GRES, which also has what Slurm does not track. -1 if neither has it. */
static int64_t body_total(const JobBody *body, GresKind kind)
{
    g_auto(GStrv) entries = g_strsplit(body->tres != NULL ? body->tres : "", ",", -1);
    for (char **entry = entries; *entry != NULL; entry++) {
        char *equals = strchr(*entry, '=');
        int64_t total = 0;
        if (equals == NULL || !g_str_has_prefix(*entry, "gres/"))
            continue;
        *equals = '\0';
        if (strcmp(*entry + strlen("gres/"), gres_kind_name(kind)) == 0 &&
            g_ascii_string_to_signed(equals + 1, 10, 0, GRES_COUNT_LIMIT, &total, NULL))
            return total;
    }
    const TresSet *totals = body->job_gres != NULL ? gres_string_capacity(body->job_gres, NULL) : NULL;
    int64_t total = 0;
    for (size_t i = 0; totals != NULL && i < totals->length; i++)
        total += totals->items[i].tres->kind == kind ? totals->items[i].count : 0;
    return totals != NULL ? total : -1;
}

static bool totals_match(const JobBody *body, const GArray *gres)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        int64_t total = body_total(body, kind);
        int64_t sum = 0;
        FOR_EACH (const CapturedGres, item, gres) {
            if (item->kind == kind && item->count < 0)
                total = -1;
            sum += item->kind == kind ? item->count : 0;
        }
        /* Old releases show a job that has given up nodes with its old totals. */
        if (total >= 0 && (body->resize != NULL ? sum > total : sum != total))
            return false;
    }
    return true;
}

/* Moves `latest` up to the time in `text`. It has two values, because a local time can occur twice in autumn. */
static bool time_raise(const Calendar *calendar, const char *text, const char *seal, int64_t latest[2])
{
    if (text == NULL || !g_str_has_suffix(text, seal))
        return false;
    g_autofree char *bare = g_strndup(text, strlen(text) - strlen(seal));
    int64_t times[2] = {0};
    if (g_ascii_string_to_signed(bare, 10, 1, TIME_MAX, &times[0], NULL))
        times[1] = times[0];
    else if (!calendar_parse_slurm_time(calendar, bare, times, NULL))
        return false;
    latest[0] = MAX(latest[0], times[0]);
    latest[1] = MAX(latest[1], times[1]);
    return true;
}

static bool times_read(const JobBody *body, const Calendar *calendar, const char *seal, Capture *capture)
{
    if (!time_raise(calendar, body->submit, seal, capture->submit) ||
        (body->resize != NULL && !time_raise(calendar, body->resize, seal, capture->submit)))
        return false;
    memcpy(capture->began, capture->submit, sizeof capture->began);
    return time_raise(calendar, body->start, seal, capture->began);
}

const char *job_body_read(const JobBody *body, const Calendar *calendar, const char *seal, size_t *budget,
                          Capture *capture)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GArray) gres = g_array_new(FALSE, FALSE, sizeof(CapturedGres));
    for (guint i = 0; i < body->groups->len; i++) {
        const char *fault =
            *budget > 0 ? group_read(body, &g_array_index(body->groups, NodeGres, i), budget, nodes, gres) : too_large;
        if (fault != NULL)
            return fault;
    }
    bool holds_any = false;
    FOR_EACH (const CapturedGres, item, gres)
        holds_any |= item->count != 0;
    if (!holds_any)
        return NULL;
    capture->nodelist = nodelist_match(body->nodelist, nodes, budget);
    if (capture->nodelist == NULL)
        return bad_groups;
    if (!totals_match(body, gres))
        return "its Nodes= groups do not add up to its totals";
    if (!times_read(body, calendar, seal, capture))
        return "its times cannot be read; save the text with SLURM_TIME_FORMAT unset, or set to %s";
    capture->gres = g_steal_pointer(&gres);
    return NULL;
}
