#include "report/usage/notes.h"

#include "format/text.h"
#include "ledger/audit/closings.h"
#include "report/hardware_doubts.h"
#include "report/listing_doubts.h"

void report_notes_clear(ReportNotes *notes)
{
    json_decref(notes->members);
}

void report_notes_add(ReportNotes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(note, -1);
    json_array_append_new(notes->sentences, json_string(valid));
}

static void add_table(ReportNotes *notes, const char *member, const Table *table)
{
    json_object_set_new(notes->members, member, table_to_json(table));
}

static void add_gaps(ReportNotes *notes, const Selection *selection, const Calendar *calendar)
{
    static const Column columns[] = {
        {.name = "cluster"}, {.name = "from", .kind = COLUMN_TIME}, {.name = "to", .kind = COLUMN_TIME}};
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), calendar);
    FOR_EACH (const CoverageGap, gap, selection->gaps) {
        TABLE_ADD_ROW(table, cell_text(gap->cluster), cell_int(gap->window.from), cell_int(gap->window.to));
        report_notes_add(notes, "not covered: %s from %s to %s", gap->cluster,
                         calendar_format(calendar, gap->window.from).text,
                         calendar_format(calendar, gap->window.to).text);
    }
    add_table(notes, "not_covered", table);
}

static void add_closings(ReportNotes *notes, const Selection *selection, const Calendar *calendar, bool restated)
{
    static const Column columns[] = {
        {.name = "period"},
        {.name = "from", .kind = COLUMN_TIME},
        {.name = "to", .kind = COLUMN_TIME},
        {.name = "closed_at", .kind = COLUMN_TIME},
        {.name = "digest"},
        {.name = "reason"},
    };
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), calendar);
    g_autoptr(GArray) closings = ledger_closings(selection->ledger, selection->window);
    FOR_EACH (const Closing, closing, closings) {
        const char *reason = selection->pseudonyms == NULL ? closing->reason : NULL; /* it may name a user */
        TABLE_ADD_ROW(table, cell_text(closing->label), cell_int(closing->window.from), cell_int(closing->window.to),
                      cell_int(closing->closed_at), cell_text(closing->digest), cell_text(reason));
        report_notes_add(notes, "%s is closed with digest %s; its figures are %s", closing->label, closing->digest,
                         restated ? "restated" : "as closed");
    }
    add_table(notes, "closed_periods", table);
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(CoverageGap));
    selection_add_lost_since_closing(selection, selection->clusters, selection->window, lost);
    FOR_EACH (const CoverageGap, gap, lost)
        report_notes_add(notes,
                         "since the close, some jobs of %s from %s to %s were found to be missing, so the figures "
                         "for that time may be too low",
                         gap->cluster, calendar_format(calendar, gap->window.from).text,
                         calendar_format(calendar, gap->window.to).text);
    g_autoptr(GArray) reopenings = ledger_reopenings(selection->ledger, selection->window);
    FOR_EACH (const Closing, reopening, reopenings)
        report_notes_add(notes, "an earlier close of %s was reopened on %s; `gpuledger close --list` says why",
                         reopening->label, calendar_format_period(calendar, GRAIN_DAY, reopening->closed_at).text);
}

static bool concerns(const Correction *correction, const Selection *selection, const UsageFilter *filter)
{
    bool in_clusters = false;
    FOR_EACH (const Cluster, cluster, selection->todays_clusters)
        in_clusters |= cluster->name == correction->cluster;
    return in_clusters && usage_filter_takes_place(filter, correction->node, correction->type) &&
           (filter->with_subaccounts || name_set_takes(filter->accounts, correction->account)) &&
           name_set_takes(filter->users, correction->user);
}

static void add_corrections(ReportNotes *notes, const Selection *selection, const UsageQuery *query, bool restated)
{
    static const Column columns[] = {
        {.name = "found_at", .kind = COLUMN_TIME},
        {.name = "cluster"},
        {.name = "job"},
        {.name = "account"},
        {.name = "user"},
        {.name = "node"},
        {.name = "type"},
        {.name = "gres"},
        {.name = "from", .kind = COLUMN_TIME},
        {.name = "to", .kind = COLUMN_TIME},
        {.name = "seconds", .kind = COLUMN_INTEGER},
    };
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), query->calendar);
    g_autoptr(GArray) corrections = ledger_corrections(selection->ledger, selection->window);
    int64_t gpu_seconds = 0;
    size_t count = 0;
    FOR_EACH (const Correction, change, corrections) {
        if (!concerns(change, selection, &query->filter))
            continue;
        count++;
        gpu_seconds += change->kind == GRES_GPU ? change->seconds : 0;
        if (!selection_has_format(selection, "json"))
            continue;
        TABLE_ADD_ROW(table, cell_int(change->found_at), cell_text(change->cluster), cell_text(change->job),
                      cell_text(pseudonym_if_user(query->pseudonyms, change->account)),
                      cell_text(pseudonym_of_user(query->pseudonyms, change->user)), cell_text(change->node),
                      cell_text(change->type), cell_text(gres_kind_name(change->kind)), cell_int(change->window.from),
                      cell_int(change->window.to), cell_int(change->seconds));
    }
    add_table(notes, "corrections", table);
    if (count > 0)
        report_notes_add(
            notes, "corrections since closing: %zu, of %s GPU-seconds in all; %s; --format json lists them", count,
            text_thousands(gpu_seconds).text, restated ? "they are included" : "--restated includes them");
}

ReportNotes report_notes_new(const Selection *selection, const UsageQuery *query, bool restated)
{
    const Calendar *calendar = query->calendar;
    TimeText from = calendar_format(calendar, selection->window.from),
             to = calendar_format(calendar, selection->window.to);
    ReportNotes notes = {
        json_pack("{s:s, s:s, s:s, s:b}", "from", from.text, "to", to.text, "timezone", calendar_zone(calendar),
                  "restated", restated),
        json_array(),
    };
    json_object_set_new(notes.members, "notes", notes.sentences);
    add_gaps(&notes, selection, calendar);
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Cluster, cluster, selection->clusters)
        doubts_add_about_listings(doubts, selection->ledger, cluster, selection->window, restated,
                                  DOUBTS_OF_USAGE | (usage_query_has(query, KEY_STATE) ? doubt_bit(DOUBT_STATES) : 0) |
                                      (query->filter.with_subaccounts || query->priced ? doubt_bit(DOUBT_TREE) : 0));
    FOR_EACH_POINTER (const char, doubt, doubts)
        report_notes_add(&notes, "%s", doubt);
    add_closings(&notes, selection, calendar, restated);
    add_corrections(&notes, selection, query, restated);
    return notes;
}

static void list_append(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", item);
}

static void add_mig_shares(ReportNotes *notes, const GArray *types)
{
    json_t *shares = json_object();
    g_autoptr(GString) defaults = g_string_new(NULL);
    g_autoptr(GString) unknown = g_string_new(NULL);
    FOR_EACH (const TypeSeen, type, types) {
        if ((type->card_share == 1 && !type->share_is_configured) || json_object_get(shares, type->tres->type) != NULL)
            continue;
        bool is_known = type->card_share != SHARE_UNKNOWN;
        json_object_set_new(shares, type->tres->type,
                            json_pack("{s:o, s:b}", "share", is_known ? json_real(type->card_share) : json_null(),
                                      "configured", type->share_is_configured));
        if (!is_known)
            list_append(unknown, type->tres->type);
        if (type->share_is_configured || !is_known)
            continue;
        list_append(defaults, type->tres->type);
        g_string_append_printf(defaults, " as %s", text_real(type->card_share, 3, false).text);
    }
    json_object_set_new(notes->members, "mig_shares", shares);
    if (defaults->len > 0)
        report_notes_add(notes, "GPU equivalents count %s of a card, by default; mig_shares changes that",
                         defaults->str);
    if (unknown->len > 0)
        report_notes_add(notes,
                         "GPU equivalents leave out %s, since the name does not tell what share of a card that is; "
                         "give the share in mig_shares",
                         unknown->str);
}

static void add_types_without(ReportNotes *notes, const GArray *types, bool price)
{
    json_t *names = json_array();
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH (const TypeSeen, type, types) {
        if (price ? type->unpriced : type->unrated) {
            json_array_append_new(names, json_string(type->tres->name));
            list_append(list, type->tres->name);
        }
    }
    json_object_set_new(notes->members, price ? "without_price" : "without_rate", names);
    if (list->len > 0)
        report_notes_add(notes, "left out of the %s for some or all of the time: %s",
                         price ? "cost, having no price" : "weighted hours, having no rate", list->str);
}

/* Whole jobs have exact hours even if their types are estimated, so only this note shows that their cost is not. */
static void add_estimated_types(ReportNotes *notes, const GArray *types)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH (const TypeSeen, type, types)
        if (type->estimated)
            list_append(list, type->tres->name);
    json_object_set_new(notes->members, "charges_estimated", json_boolean(list->len > 0));
    if (list->len > 0)
        report_notes_add(
            notes,
            "weighted hours and cost rest on an estimate of the hours of %s; `gpuledger statement` gives their bounds",
            list->str);
}

void report_notes_add_types(ReportNotes *notes, Usage *usage, bool with_cost)
{
    g_autoptr(GArray) types = usage_types(usage);
    add_mig_shares(notes, types);
    int64_t unknown = usage_total(usage).unknown_share_seconds;
    FOR_EACH (const TypeSeen, type, types)
        unknown -= type->unknown_share_seconds;
    if (unknown > 0)
        report_notes_add(notes,
                         "GPU equivalents leave out %s shard- and MPS-hours whose share of a GPU is unknown; an "
                         "inventory of their nodes tells it",
                         text_hours(unknown).text);
    if (usage_query(usage)->priced) {
        add_estimated_types(notes, types);
        add_types_without(notes, types, false);
    }
    if (with_cost)
        add_types_without(notes, types, true);
}

void report_notes_add_hardware(ReportNotes *notes, const Selection *selection, const Usage *usage)
{
    const UsageQuery *query = usage_query(usage);
    bool depends_on_types = usage_query_has(query, KEY_TYPE) || query->filter.types != NULL || query->priced;
    g_autoptr(GArray) seen = usage_types(usage);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    FOR_EACH (const TypeSeen, type, seen) {
        if (depends_on_types)
            g_hash_table_add(types, (gpointer)type->tres->type);
    }
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    doubts_add_about_types(doubts, selection, selection->clusters, &query->filter, types);
    json_object_set_new(notes->members, "types_from_later_inventory", json_boolean(doubts->len > 0));
    FOR_EACH_POINTER (const char, doubt, doubts)
        report_notes_add(notes, "%s", doubt);
}
