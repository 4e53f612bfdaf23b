/* dump_file.h: the text of a dump, plain or compressed, as often as it is needed. */
#pragma once

#include "source/dump/dump_parser.h"

typedef struct DumpFile DumpFile;

DumpFile *dump_file_open(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void dump_file_close(DumpFile *file);

/* dump_parse() from the start of the file. Fails if the file has changed since it was opened. */
bool dump_file_parse(DumpFile *file, const DumpVisitor *visitor, bool *has_ending, GError **error);
/* How far that has got, from 0 to 1. */
double dump_file_progress(const DumpFile *file);
