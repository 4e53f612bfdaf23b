/* listing.h: what the targets for sacct's text and JSON share. */
#pragma once

#include "fuzz/fuzz.h"
#include "model/job.h"
#include "slurm/sacct/listing.h"

static inline gssize fuzz_read(void *context, void *buffer, size_t size, G_GNUC_UNUSED GError **error)
{
    enum { BLOCK_BYTES = 301 }; /* so that values straddle blocks */
    const char **rest = context;
    size_t count = strnlen(*rest, MIN(size, BLOCK_BYTES));
    memcpy(buffer, *rest, count);
    *rest += count;
    return (gssize)count;
}

static inline bool fuzz_check_job(G_GNUC_UNUSED void *context, const SacctJob *job, G_GNUC_UNUSED GError **error)
{
    const JobRow *row = &job->row;
    g_assert(job_row_holds_gres(row) && tres_set_from_text(row->tres->text) == row->tres);
    g_assert(row->start > 0 && row->start < TIME_MAX && (row->end == 0 || row->end >= row->start));
    g_assert(g_utf8_validate(row->name, -1, NULL) && g_utf8_validate(row->nodelist, -1, NULL));
    for (uint32_t i = 0; i < job->listed.step_count; i++)
        g_assert(job->steps[i].tres != NULL && g_utf8_validate(job->steps[i].nodelist, -1, NULL));
    return true;
}

static inline void fuzz_listing(const char *text, const char *fields)
{
    static Calendar *calendar;
    if (calendar == NULL)
        calendar = calendar_new("Europe/Berlin", NULL);
    g_autoptr(TresDecoder) tres = tres_decoder_new();
    g_autoptr(GString) buffer = g_string_new("");
    g_autoptr(GError) error = NULL;
    Stream stream = {fuzz_read, (void *)&text, "input", ERROR_INPUT, .buffer = buffer};
    g_autoptr(Listing) listing =
        listing_read(&stream, &(ListingRequest){calendar, fields, tres, fuzz_check_job, NULL, true}, &error);
    fuzz_check_outcome(listing != NULL, error);
}
