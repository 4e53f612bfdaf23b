#include "usage/group_bounds.h"

#include <stdlib.h>

typedef struct {
    int64_t min, max;
} Range;

typedef struct {
    int64_t count;
    Range range;
    /* From one way of cutting the job into parts: */
    Range inside;
    Range outside_change; /* the rest of the job, less the whole job */
} Group;

static Range range_of(Bounds bounds)
{
    return (Range){bounds.min, bounds.max};
}

static Range plus(Range a, Range b)
{
    return (Range){a.min + b.min, a.max + b.max};
}

/* The inverse of plus(). */
static Range without(Range sum, Range term)
{
    return (Range){sum.min - term.min, sum.max - term.max};
}

static Range meet(Range a, Range b)
{
    return (Range){MAX(a.min, b.min), MIN(a.max, b.max)};
}

/* What is left of `whole` once `taken` is gone. */
static Range rest_of(Range whole, Range taken)
{
    return (Range){whole.min - taken.max, whole.max - taken.min};
}

static int by_group(const void *left, const void *right)
{
    const GroupMember *a = left, *b = right;
    if (a->selected != b->selected)
        return COMPARE(a->selected, b->selected);
    if (a->node != b->node)
        return COMPARE((uintptr_t)a->node, (uintptr_t)b->node);
    return a->type != b->type ? COMPARE((uintptr_t)a->type, (uintptr_t)b->type) : COMPARE(a->basis, b->basis);
}

static int by_part(const void *left, const void *right)
{
    const GroupMember *a = left, *b = right;
    return a->part != b->part ? COMPARE((uintptr_t)a->part, (uintptr_t)b->part) : COMPARE(a->group, b->group);
}

static size_t number_groups(GroupMember *members, size_t count)
{
    qsort(members, count, sizeof *members, by_group);
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        last += i > 0 && by_group(&members[i - 1], &members[i]) != 0;
        members[i].group = last;
    }
    return last + 1;
}

/* Takes in one node or one type, whose own bounds are `known`. Returns the part's range. */
static Range add_part(const GroupMember *members, size_t count, Range known, Group *groups)
{
    Range all = {0, 0};
    for (size_t i = 0; i < count; i++)
        all = plus(all, range_of(members[i].holding->bounds));
    Range whole = meet(all, known);

    Range own = {0, 0};
    for (size_t i = 0; i < count; i++) {
        own = plus(own, range_of(members[i].holding->bounds));
        if (i + 1 < count && members[i + 1].group == members[i].group)
            continue;
        Group *group = &groups[members[i].group];
        Range others = without(all, own);
        group->inside = plus(group->inside, meet(own, rest_of(known, others)));
        group->outside_change = plus(group->outside_change, without(meet(others, rest_of(known, own)), whole));
        own = (Range){0, 0};
    }
    return whole;
}

/* Cuts the job into its nodes or its types. A group holds what it has in each part, and also what the rest of the job
 * leaves of the total. The rest is kept as a change to the whole, so that the work stays linear. */
static void narrow(GroupMember *members, size_t count, bool by_node, Range total, Group *groups, size_t group_count)
{
    for (size_t i = 0; i < count; i++)
        members[i].part = by_node ? members[i].holding->node : members[i].holding->type;
    qsort(members, count, sizeof *members, by_part);

    Range whole = {0, 0};
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && members[end].part == members[first].part)
            continue;
        const Holding *holding = members[first].holding;
        Range known = range_of(by_node ? holding->on_node : holding->of_type);
        whole = plus(whole, add_part(members + first, end - first, known, groups));
        first = end;
    }
    for (Group *group = groups; group < groups + group_count; group++) {
        Range left_over = rest_of(total, plus(whole, group->outside_change));
        *group = (Group){.count = group->count, .range = meet(group->range, meet(group->inside, left_over))};
    }
}

void group_bounds_set(GroupMember *members, size_t count)
{
    Range total = {0, 0};
    bool exact = true;
    for (size_t i = 0; i < count; i++) {
        const Holding *holding = members[i].holding;
        members[i].min = members[i].max = holding->count;
        total.min += holding->count - holding->total_margin.below;
        total.max += holding->count + holding->total_margin.above;
        exact = exact && holding->bounds.min == holding->bounds.max;
    }
    size_t group_count = exact ? 1 : number_groups(members, count);
    if (group_count == 1 && total.min == total.max)
        return;

    g_autofree Group *groups = g_new0(Group, group_count);
    for (size_t i = 0; i < count; i++) {
        groups[members[i].group].count += members[i].holding->count;
        groups[members[i].group].range = (Range){0, total.max};
    }
    narrow(members, count, true, total, groups, group_count);
    narrow(members, count, false, total, groups, group_count);

    /* A group's first member takes all its doubt. Conflicting evidence never moves a bound past the best count. */
    for (size_t i = 0; i < count; i++) {
        Group *group = &groups[members[i].group];
        members[i].min -= MAX(0, group->count - group->range.min);
        members[i].max += MAX(0, group->range.max - group->count);
        group->range = (Range){group->count, group->count};
    }
}
