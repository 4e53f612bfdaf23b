/* group_bounds.h: the bounds of a part of one job's holdings. Adding up the holdings' own bounds would be true but
 * loose: two nodes with 1 to 7 GPUs each hold exactly 8 if that is the job's total. */
#pragma once

#include "model/job.h"

typedef struct {
    const Holding *holding;
    /* Members that agree in these four are one group: */
    const char *node, *type;
    Basis basis;
    bool selected;

    /* Added up over a group's members, these are the group's bounds. Alone they mean nothing. */
    int64_t min, max;

    /* For group_bounds_set() only: */
    size_t group;
    const char *part;
} GroupMember;

/* `members` are all the holdings of one GRES of a job or step. Sets `min` and `max`, and may reorder them. */
void group_bounds_set(GroupMember *members, size_t count);
