/* sorted_groups.h: a sum's groups in natural order, for sums with more of them than memory holds. */
#pragma once

#include "usage/usage.h"

SortedGroups *sorted_groups_new(const UsageQuery *query);
void sorted_groups_free(SortedGroups *sorted);

/* Adds a piece of a group; pieces with the same values are added up. With KEY_JOB, `row` is the job row that the piece
 * is from, and a row that has no piece still comes with NULL, since it can link two others. Else `row` is NULL. */
void sorted_groups_add(SortedGroups *sorted, const JobIdentity *row, const UsageGroup *piece);

bool sorted_groups_are_none(const SortedGroups *sorted);
/* Whether the bounds of any group differ. */
bool sorted_groups_have_estimates(const SortedGroups *sorted, GresKind kind);

/* `group` and its JobIdentity last for the call only. */
typedef void (*GroupVisitor)(const UsageGroup *group, void *context);
/* It can be called more than once, and fails as sorter_check() does. */
bool sorted_groups_visit(SortedGroups *sorted, GroupVisitor visit, void *context,
                         GError **error) G_GNUC_WARN_UNUSED_RESULT;
