#include "billing/terms.h"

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

Terms *terms_new(void)
{
    Terms *terms = g_new0(Terms, 1);
    terms->awards = g_array_new(FALSE, FALSE, sizeof(Award));
    g_array_set_clear_func(terms->awards, award_clear);
    terms->rates = g_array_new(FALSE, FALSE, sizeof(Rate));
    return terms;
}

void terms_free(Terms *terms)
{
    if (terms == NULL)
        return;
    g_array_unref(terms->awards);
    g_array_unref(terms->rates);
    g_free(terms);
}

Award *terms_add_award(Terms *terms, const char *id)
{
    Award award = {
        .id = g_intern_string(id), .accounts = g_ptr_array_new(), .window = ALL_TIME, .granted_hours = DECIMAL_NONE};
    g_array_append_val(terms->awards, award);
    return &g_array_index(terms->awards, Award, terms->awards->len - 1);
}

const Award *terms_find_award(const Terms *terms, const char *id)
{
    FOR_EACH (const Award, award, terms->awards) {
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

const Rate *terms_rate_at(const Terms *terms, const Tres *tres, int64_t time, int64_t *until)
{
    const Rate *of_any_type = NULL;
    FOR_EACH (const Rate, rate, terms->rates) {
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

const Award *terms_claim_at(const Terms *terms, const char *cluster, const char *account, int64_t time, int64_t *until)
{
    FOR_EACH (const Award, award, terms->awards) {
        if ((award->cluster == NULL || award->cluster == cluster) && g_ptr_array_find(award->accounts, account, NULL) &&
            in_force(award->window, time, until))
            return award;
    }
    return NULL;
}
