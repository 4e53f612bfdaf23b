/* charge.h: weighted hours or money, added up exactly. */
#pragma once

#include "billing/billing.h"

typedef struct {
    Exact amount;
    int64_t charged_seconds;      /* of any TRES */
    int64_t left_out_gpu_seconds; /* for want of a rate or a price */
} Charge;

/* The product of a job's factors, in billionths. */
typedef int64_t Multiplier;

enum { MULTIPLIER_ONE = 1000000000, MULTIPLIER_PLACES = 9, FACTOR_LIMIT = 1000 };

/* Exact up to nine decimals, and rounded there with halves up. It stops at FACTOR_LIMIT squared. */
static inline Multiplier multiplier_times(Multiplier product, Decimal factor)
{
    const Exact limit = (Exact)MULTIPLIER_ONE * FACTOR_LIMIT * FACTOR_LIMIT;
    return (Multiplier)MIN(((Exact)product * factor + DECIMAL_ONE / 2) / DECIMAL_ONE, limit);
}

/* Some of one TRES for some time. */
typedef struct {
    GresKind kind;
    bool is_blocked; /* as in Rate */
    int64_t seconds; /* its count times the time; memory is counted in MiB */
    Multiplier multiplier;
} Quantity;

/* 0 if `per_hour` is DECIMAL_NONE. */
static inline Exact quantity_amount(Quantity quantity, Decimal per_hour)
{
    const int64_t mib_per_gib = 1024;
    return (Exact)quantity.seconds * MAX(per_hour, 0) * quantity.multiplier *
           (quantity.kind == TRES_MEMORY ? 1 : mib_per_gib);
}

/* `per_hour` may be DECIMAL_NONE. */
static inline void charge_add(Charge *charge, Quantity quantity, Decimal per_hour)
{
    if (per_hour == DECIMAL_NONE) {
        charge->left_out_gpu_seconds += quantity.kind == GRES_GPU && !quantity.is_blocked ? quantity.seconds : 0;
        return;
    }
    charge->amount += quantity_amount(quantity, per_hour);
    charge->charged_seconds += quantity.seconds;
}

static inline Charge charge_sum(Charge a, Charge b)
{
    return (Charge){a.amount + b.amount, a.charged_seconds + b.charged_seconds,
                    a.left_out_gpu_seconds + b.left_out_gpu_seconds};
}

/* Whether any of the usage had a rate. If none had, the amount is unknown rather than zero. */
static inline bool charge_applies(Charge charge)
{
    return charge.charged_seconds > 0;
}
