#include "reconcile/replay/worksheet.h"

#include <string.h>

enum { NAMED_SUBJECTS = 10 };

void entries_add(GArray *entries, size_t tres, FindingCode cause, EntrySubject subject, int64_t amount)
{
    if (amount != 0)
        g_array_append_vals(entries, &(Entry){tres, cause, subject, {.allocated = amount}}, 1);
}

HourCause entry_to_cause(const Worksheet *sheet, const Hour *hour, const Entry *entry, GStringChunk *text)
{
    const char *id = g_intern_static_string(finding_kind(entry->cause)->id);
    const char *subject = subject_text(&entry->subject, text);
    return (HourCause){hour->window.from, sheet->tres[entry->tres], COLUMN_ALLOCATED, id,
                       subject,           entry->change.allocated};
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    const Entry *first = a;
    const Entry *second = b;
    if (first->tres != second->tres)
        return COMPARE(first->tres, second->tres);
    if (first->cause != second->cause)
        return COMPARE(first->cause, second->cause);
    return subject_compare(&first->subject, &second->subject);
}

void entries_merge(GArray *entries)
{
    if (entries->len < 2)
        return;
    g_array_sort(entries, compare_entries);
    guint kept = 0;
    FOR_EACH (Entry, entry, entries) {
        Entry *last = kept > 0 ? &g_array_index(entries, Entry, kept - 1) : NULL;
        if (last != NULL && compare_entries(last, entry) == 0)
            last->change = figures_add(last->change, entry->change, 1);
        else
            g_array_index(entries, Entry, kept++) = *entry;
    }
    g_array_set_size(entries, kept);
}

static int64_t entry_size(const Entry *entry)
{
    const Figures *change = &entry->change;
    return ABS(change->allocated) + ABS(change->down) + ABS(change->planned_down) + ABS(change->capacity);
}

/* The entries of one TRES and cause. */
typedef struct {
    Entry largest[NAMED_SUBJECTS + 1];
    size_t count;
    Entry rest;
} Ranking;

static void rank(Ranking *ranking, const Entry *entry)
{
    if (entry->subject.kind != SUBJECT_NONE && entry_size(entry) > 0) {
        size_t place = ranking->count;
        for (; place > 0 && entry_size(&ranking->largest[place - 1]) < entry_size(entry); place--)
            ranking->largest[place] = ranking->largest[place - 1];
        ranking->largest[place] = *entry;
        if (ranking->count < NAMED_SUBJECTS) {
            ranking->count++;
            return;
        }
        entry = &ranking->largest[NAMED_SUBJECTS];
    }
    ranking->rest.change = figures_add(ranking->rest.change, entry->change, 1);
}

void entries_keep_largest(GArray *entries)
{
    guint kept = 0;
    for (guint next = 0; next < entries->len;) {
        const Entry *first = &g_array_index(entries, Entry, next);
        Ranking ranking = {.rest = {first->tres, first->cause, NO_SUBJECT, {0}}};
        for (; next < entries->len; next++) {
            const Entry *entry = &g_array_index(entries, Entry, next);
            if (entry->tres != ranking.rest.tres || entry->cause != ranking.rest.cause)
                break;
            rank(&ranking, entry);
        }
        if (entry_size(&ranking.rest) > 0)
            ranking.largest[ranking.count++] = ranking.rest;
        memcpy(&g_array_index(entries, Entry, kept), ranking.largest, ranking.count * sizeof(Entry));
        kept += (guint)ranking.count;
    }
    g_array_set_size(entries, kept);
}

void entries_drop_tres(GArray *entries, size_t tres)
{
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        if (g_array_index(entries, Entry, i).tres != tres)
            g_array_index(entries, Entry, kept++) = g_array_index(entries, Entry, i);
    }
    g_array_set_size(entries, kept);
}
