/* Only this process reads the file, so the structs are written as they are, with their pointers to interned values. */
#include "source/sacct/spool.h"

#include "base/temporary_file.h"

#include <stdio.h>

struct Spool {
    FILE *file;
    int64_t size, offset;
    GString *text;
    GArray *steps;
};

typedef struct {
    SacctJob job;
    size_t text_size;
} Header;

Spool *spool_new(GError **error)
{
    FILE *file = temporary_file_open(error);
    if (file == NULL)
        return NULL;
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){file, .text = g_string_new(""), .steps = g_array_new(FALSE, FALSE, sizeof(StepRow))};
    return spool;
}

void spool_free(Spool *spool)
{
    if (spool == NULL)
        return;
    (void)fclose(spool->file);
    g_string_free(spool->text, TRUE);
    g_array_unref(spool->steps);
    g_free(spool);
}

/* Calls `move` for each text that is not interned and not NULL. */
static void each_text(SacctJob *job, StepRow *steps, void (*move)(const char **text, void *context), void *context)
{
    const char **texts[] = {&job->row.nodelist, &job->row.name, &job->row.wckey, &job->row.comment,
                            &job->admin_comment};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (*texts[i] != NULL)
            move(texts[i], context);
    }
    for (uint32_t i = 0; i < job->listed.step_count; i++)
        move(&steps[i].nodelist, context);
}

static void pack_text(const char **text, void *packed)
{
    g_string_append_len(packed, *text, (gssize)strlen(*text) + 1);
}

static void unpack_text(const char **text, void *context)
{
    const char **next = context;
    *text = *next;
    *next += strlen(*next) + 1;
}

static int64_t record_size(const Header *header)
{
    return (int64_t)(sizeof *header + header->job.listed.step_count * sizeof(StepRow) + header->text_size);
}

bool spool_write(Spool *spool, const SacctJob *job, GError **error)
{
    Header header = {*job, 0};
    size_t steps = job->listed.step_count;
    each_text(&header.job, (StepRow *)job->steps, pack_text, g_string_truncate(spool->text, 0));
    header.text_size = spool->text->len;
    spool->size += record_size(&header);
    return (fwrite(&header, sizeof header, 1, spool->file) == 1 &&
            (steps == 0 || fwrite(job->steps, sizeof(StepRow), steps, spool->file) == steps) &&
            fwrite(spool->text->str, header.text_size, 1, spool->file) == 1) ||
           temporary_file_fail(error);
}

int64_t spool_size(const Spool *spool)
{
    return spool->size;
}

bool spool_seek(Spool *spool, int64_t offset, GError **error)
{
    spool->offset = offset;
    return fseeko(spool->file, offset, SEEK_SET) == 0 || temporary_file_fail(error);
}

int64_t spool_offset(const Spool *spool)
{
    return spool->offset;
}

bool spool_read(Spool *spool, SacctJob *job, GError **error)
{
    Header header;
    if (fread(&header, sizeof header, 1, spool->file) != 1)
        return temporary_file_fail(error);
    guint count = header.job.listed.step_count;
    StepRow *steps = (void *)g_array_set_size(spool->steps, count)->data;
    g_string_set_size(spool->text, header.text_size);
    if ((count > 0 && fread(steps, sizeof *steps, count, spool->file) != count) ||
        fread(spool->text->str, header.text_size, 1, spool->file) != 1)
        return temporary_file_fail(error);
    spool->offset += record_size(&header);
    *job = header.job;
    job->steps = steps;
    const char *next = spool->text->str;
    each_text(job, steps, unpack_text, (void *)&next);
    return true;
}
