/* charge.h: weighted hours or money, added up exactly. */
#pragma once

#include "base/decimal.h"
#include "model/tres.h"

typedef struct {
    Exact amount;
    int64_t charged_seconds;      /* of any GRES */
    int64_t left_out_gpu_seconds; /* for want of a rate or a price */
} Charge;

/* `per_hour` may be DECIMAL_NONE. */
static inline void charge_add(Charge *charge, GresKind kind, int64_t seconds, Decimal per_hour)
{
    if (per_hour == DECIMAL_NONE) {
        charge->left_out_gpu_seconds += kind == GRES_GPU ? seconds : 0;
        return;
    }
    charge->amount += exact_product(seconds, per_hour);
    charge->charged_seconds += seconds;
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
