/* row.h: typed values out of a row's text. Reading goes on after a bad value; the first one is remembered. */
#pragma once

#include "base/window.h"
#include "source/database/tables.h"

typedef struct {
    Fields fields;
    const char *flaw; /* NULL, or what is wrong with `flawed_field` */
    int flawed_field;
} Row;

void row_reject(Row *row, int field, const char *flaw);

/* NULL reads as 0. A negative number wraps around, as in C. */
uint64_t row_u64(Row *row, int field);
uint32_t row_u32(Row *row, int field);
/* A time past TIME_MAX is a flaw, and reads as TIME_MAX - 1 so that it still falls in open-ended windows. */
int64_t row_time(Row *row, int field);
/* For a time at which a huge value means "never": reads as TIME_MAX. */
int64_t row_time_or_never(Row *row, int field);
/* An end is 0 or not before the start. */
Window row_span(Row *row, int start_field, int end_field);
/* A sum of seconds. slurmdbd's unsigned subtractions can wrap around; those read as negative. */
int64_t row_amount(Row *row, int field);

/* As it is, but "" for NULL. */
const char *row_bytes(const Row *row, int field);
/* A copy in `text` as UTF-8; "" for NULL. */
const char *row_text(const Row *row, int field, GStringChunk *text);
/* Interned as UTF-8; NULL if empty. */
const char *row_name(const Row *row, int field);

/* When a job row was last written: its mod_time, else its end or start. 0 if that is no possible time. */
int64_t job_fields_changed(Fields fields);
