/* dump.h: slurmdbd's database in a dump. Opening it is a whole pass, so that damage is found before any row is used. */
#pragma once

#include "source/database/catalog.h"

typedef struct Dump Dump;

/* `database` chooses among several, and may be NULL. */
Dump *dump_open(const char *path, const char *database, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void dump_close(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_close)

const char *dump_description(const Dump *dump);
Catalog *dump_catalog(const Dump *dump);

/* Gives each Collector the rows of its cluster. */
bool dump_read(Dump *dump, const GPtrArray *collectors, GError **error);
