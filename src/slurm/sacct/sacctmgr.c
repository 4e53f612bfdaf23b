/* sacctmgr.c: sacctmgr's records as events, reservations, associations and TRES. */
#include "slurm/sacct/listing.h"

/* What events and reservations have in common. False, with a finding, if the record is flawed. */
static bool read_stretch(ListingReader *reader, const ListingFields fields, size_t line, Window *span,
                         TresAmounts *amounts)
{
    int64_t start[2], end[2];
    ListingField flawed = !value_read_time(reader->values, fields[FIELD_START], start) || start[0] == 0 ? FIELD_START
                          : !value_read_time(reader->values, fields[FIELD_END], end)                    ? FIELD_END
                          : !value_read_tres(reader->values, fields[FIELD_TRES], amounts)               ? FIELD_TRES
                                                                                                        : FIELD_UNUSED;
    if (flawed != FIELD_UNUSED) {
        listing_reject(reader, fields, line, flawed);
        return false;
    }
    /* Slurm itself writes events that end before they start. */
    *span = (Window){start[0], end[0] == 0 ? 0 : MAX(start[0], end[end[0] < start[0]])};
    bool is_settled = (start[0] == start[1] && end[0] == end[1]) || (end[0] != 0 && end[0] < start[0]);
    if (!is_settled) {
        g_autofree char *subject = g_strdup_printf("%s, line %zu", reader->stream->name, line);
        int64_t time = start[0] != start[1] ? start[0] : end[0];
        listing_note_repeated_hour(reader, listing_cluster(reader, fields[FIELD_CLUSTER]), subject,
                                   (Window){time, time + HOUR_SECONDS});
    }
    return true;
}

static const char *text_or_empty(const char *bytes, GStringChunk *chunk)
{
    return bytes != NULL ? value_text(bytes, chunk) : "";
}

static void add_event(ListingReader *reader, const ListingFields fields, size_t line)
{
    Window span;
    TresAmounts amounts;
    int64_t state = *fields[FIELD_STATE_RAW] != '\0' ? value_count(fields[FIELD_STATE_RAW]) : 0;
    if (state < 0 || state > UINT32_MAX) {
        listing_reject(reader, fields, line, FIELD_STATE_RAW);
        return;
    }
    if (!read_stretch(reader, fields, line, &span, &amounts))
        return;
    ListedCluster *cluster = listing_cluster(reader, fields[FIELD_CLUSTER]);
    GStringChunk *text = cluster->rest->text;
    EventRow event = {span.from,
                      span.to,
                      value_name(fields[FIELD_NODE_NAME]),
                      value_nodes(fields[FIELD_CLUSTER_NODES], text),
                      text_or_empty(fields[FIELD_REASON], text),
                      amounts.gres,
                      .state = (uint32_t)state,
                      .counts = {amounts.cpus, amounts.memory_mb, amounts.billing}};
    g_array_append_val(cluster->rest->events, event);
    cluster->has_gpus |= amounts.gres->length > 0;
}

static void add_reservation(ListingReader *reader, const ListingFields fields, size_t line)
{
    Window span;
    TresAmounts amounts;
    int64_t id = value_count(fields[FIELD_ID]);
    if (id < 0 || id > UINT32_MAX) {
        listing_reject(reader, fields, line, FIELD_ID);
        return;
    }
    if (!read_stretch(reader, fields, line, &span, &amounts))
        return;
    FactBatch *rest = listing_cluster(reader, fields[FIELD_CLUSTER])->rest;
    ReservationRow row = {.start = span.from,
                          .end = span.to != 0 ? span.to : TIME_MAX,
                          .flags = value_reservation_flags(fields[FIELD_FLAGS]),
                          .name = value_text(fields[FIELD_NAME], rest->text),
                          .nodelist = value_nodes(fields[FIELD_NODE_NAME], rest->text),
                          .associations = text_or_empty(fields[FIELD_ASSOCIATIONS], rest->text),
                          .tres = amounts.gres,
                          .id = (uint32_t)id,
                          .cpus = amounts.cpus};
    g_array_append_val(rest->reservations, row);
}

static void add_association(ListingReader *reader, const ListingFields fields, size_t line)
{
    int64_t id = fields[FIELD_ID] != NULL ? value_count(fields[FIELD_ID]) : 0;
    AssociationRow row = {(uint32_t)id, value_name(fields[FIELD_ACCOUNT]), value_name(fields[FIELD_USER]),
                          .partition = value_name(fields[FIELD_PARTITION])};
    row.parent = row.user == NULL ? value_name(fields[FIELD_PARENT]) : NULL;
    if (id < 0 || id > INT32_MAX || row.account == NULL)
        listing_reject(reader, fields, line, row.account == NULL ? FIELD_ACCOUNT : FIELD_ID);
    else
        g_array_append_val(listing_cluster(reader, fields[FIELD_CLUSTER])->rest->associations, row);
}

void sacctmgr_add_record(ListingReader *reader, const ListingFields fields, size_t line)
{
    int64_t id = value_count(fields[FIELD_ID]);
    if (reader->kind == FIELD_NODE_NAME)
        add_event(reader, fields, line);
    else if (reader->kind == FIELD_NAME)
        add_reservation(reader, fields, line);
    else if (reader->kind == FIELD_PARENT)
        add_association(reader, fields, line);
    else if (id > 0 && id <= UINT32_MAX && g_utf8_validate(fields[FIELD_NAME], -1, NULL))
        tres_decoder_define(reader->request->tres, (uint32_t)id, fields[FIELD_TYPE], fields[FIELD_NAME]);
}
