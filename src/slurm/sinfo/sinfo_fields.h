/* sinfo_fields.h: the ways in which one line of sinfo's output can be cut into fields. The caller frees each row. */
#pragma once

#include "slurm/sinfo/sinfo_rows.h"

enum { COLUMN_LIMIT = 64 };

/* At every run of blanks, bars and semicolons, so that no field is empty. */
SinfoRow *fields_at_gaps(const char *line);
/* At each `delimiter` outside quotes, with blanks trimmed. Commas within a list of GRES or nodes separate nothing. */
SinfoRow *fields_at_delimiter(const char *line, char delimiter);
/* Where the header's titles start. `header` is from fields_at_gaps(). NULL if the line is not laid out like it. */
SinfoRow *fields_under_titles(const char *line, const SinfoRow *header);

bool field_looks_like_gres(const char *text);
/* Whether a column with this title holds free text. */
bool title_is_of_prose(const char *title);
