#include "billing/billing.h"

#include "model/cluster_choice.h"

bool award_scope_includes(AwardScope scope, const Award *award)
{
    if (scope.award != NULL)
        return award != NULL && g_str_equal(award->id, scope.award);
    return scope.funder == NULL ||
           (award != NULL && award->funder != NULL && g_ascii_strcasecmp(award->funder, scope.funder) == 0);
}

static void award_clear(void *award)
{
    g_ptr_array_unref(((Award *)award)->accounts);
}

Billing *billing_new(void)
{
    Billing *billing = g_new0(Billing, 1);
    billing->awards = g_array_new(FALSE, FALSE, sizeof(Award));
    g_array_set_clear_func(billing->awards, award_clear);
    billing->rates = g_array_new(FALSE, FALSE, sizeof(Rate));
    return billing;
}

void billing_free(Billing *billing)
{
    if (billing == NULL)
        return;
    g_array_unref(billing->awards);
    g_array_unref(billing->rates);
    g_free(billing);
}

Award *billing_add_award(Billing *billing, const char *id)
{
    Award award = {
        .id = g_intern_string(id), .accounts = g_ptr_array_new(), .window = ALL_TIME, .granted_hours = DECIMAL_NONE};
    g_array_append_val(billing->awards, award);
    return &g_array_index(billing->awards, Award, billing->awards->len - 1);
}

const Award *billing_find_award(const Billing *billing, const char *id)
{
    FOR_EACH (const Award, award, billing->awards) {
        if (g_str_equal(award->id, id))
            return award;
    }
    return NULL;
}

static bool in_force(Window window, int64_t time, int64_t *until)
{
    if (time < window.to)
        *until = MIN(*until, time < window.from ? window.from : window.to);
    return window_contains(window, time);
}

const Rate *billing_rate_at(const Billing *billing, const Tres *tres, int64_t time, int64_t *until)
{
    const Rate *of_any_type = NULL;
    FOR_EACH (const Rate, rate, billing->rates) {
        if (rate->tres == tres) {
            if (in_force(rate->window, time, until))
                return rate;
        } else if (tres->kind != GRES_GPU && rate->tres->kind == tres->kind && rate->tres->type == NULL &&
                   in_force(rate->window, time, until)) {
            of_any_type = rate;
        }
    }
    return of_any_type;
}

const Award *billing_claim_at(const Billing *billing, const Cluster *cluster, const char *account, int64_t time,
                              int64_t *until)
{
    FOR_EACH (const Award, award, billing->awards) {
        if ((award->cluster == NULL || cluster_has_had_name(cluster, award->cluster)) &&
            g_ptr_array_find(award->accounts, account, NULL) && in_force(award->window, time, until))
            return award;
    }
    return NULL;
}
