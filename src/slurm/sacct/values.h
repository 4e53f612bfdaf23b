/* values.h: the notations of sacct and sacctmgr. A reader belongs to one thread at a time. */
#pragma once

#include "model/facts.h"
#include "slurm/tres_string.h"

typedef struct ValueReader ValueReader;

/* `calendar` is that of the local times, and is borrowed. */
ValueReader *value_reader_new(const Calendar *calendar);
void value_reader_free(ValueReader *reader);

/* An epoch or a local time. `times` gets both readings of a repeated hour; 0 for "not yet". */
bool value_read_time(ValueReader *reader, const char *text, int64_t times[2]);
/* Whether any time so far depended on the calendar. */
bool value_reader_saw_local_times(const ValueReader *reader);
/* cpu=4,gres/gpu:a100=2,mem=2.50G. False as in tres_decoder_read(). */
bool value_read_tres(ValueReader *reader, const char *text, TresAmounts *amounts);

/* For these two `text` may be NULL. They give AMOUNT_UNKNOWN for it, and for anything unreadable. */
/* Digits, or a converted count such as 1.50K. */
int64_t value_count(const char *text);
/* [D-][HH:]MM:SS */
int64_t value_seconds(const char *text);
/* 0 if it is none of Slurm's states. */
uint32_t value_job_state(const char *text);
uint32_t value_job_flags(const char *text);
/* Only the flags that the rollup goes by. */
uint64_t value_reservation_flags(const char *text);

/* As UTF-8, which lasts as long as `chunk`. Other bytes are taken as Latin-1, as in the database. NULL for NULL. */
const char *value_text(const char *bytes, GStringChunk *chunk);
/* The same, but interned. NULL if it is empty. */
const char *value_name(const char *bytes);
/* As value_text(), but "" for no nodes. */
const char *value_nodes(const char *bytes, GStringChunk *chunk);
