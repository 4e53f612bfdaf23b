#include "usage/keys.h"

#include "base/hostlist.h"

int usage_value_compare(UsageKey key, UsageValue a, UsageValue b)
{
    switch (key) {
    case KEY_JOB:
        return job_identity_compare(a.job, b.job);
    case KEY_STEP:
        return a.step.id != b.step.id ? COMPARE(a.step.id, b.step.id)
                                      : COMPARE(a.step.het_component, b.step.het_component);
    case KEY_HOUR:
    case KEY_DAY:
    case KEY_MONTH:
        return COMPARE(a.time, b.time);
    case KEY_RATE:
        return rate_compare(a.rate, b.rate);
    case KEY_MULTIPLIER:
        return COMPARE(a.multiplier, b.multiplier);
    case KEY_OUTAGE:
    case KEY_SIZE:
        return COMPARE(a.number, b.number);
    case KEY_BASIS:
        return COMPARE(a.basis, b.basis);
    default:
        return a.name == b.name ? 0 : node_name_compare(a.name, b.name);
    }
}
