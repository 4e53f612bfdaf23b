/* hostlist.h: Slurm's lists of node names, such as a[01-04],gpu7. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Interned names are never freed, so a fuzzer would fill its memory with the real limit. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { HOSTLIST_NODE_LIMIT = 256 };
#else
enum { HOSTLIST_NODE_LIMIT = 262144 };
#endif

/* Appends the names, interned, in the list's order and with its duplicates. "", "(null)" and "None assigned" hold
 * none. A malformed list, or one past the limit, is an ERROR_INPUT and appends nothing. */
bool hostlist_expand(const char *text, GPtrArray *names, GError **error);

/* How many names that would append, or -1 for a malformed list. Past the limit, it is some larger number. The time
 * depends only on the length of the text. */
int64_t hostlist_count(const char *text);

/* The shortest usual form of `names`, in their order. The caller frees it. */
char *hostlist_compress(const char *const *names, size_t count);

/* Natural order, n2 before n10. NULL comes last. */
int node_name_compare(const char *a, const char *b);
/* Puts names in that order. */
void hostlist_sort(const char **names, size_t count);
/* One spelling for a set of nodes: sorted, then compressed. NULL for a malformed list. The caller frees it. */
char *hostlist_canonical(const char *text);
/* The same for the keys of a hash table. */
char *hostlist_of_set(GHashTable *names);
