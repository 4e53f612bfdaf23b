#include "billing/award_finder.h"

#include "base/strings.h"

/* Two moves of accounts that one run sees together can leave a loop in the tree. This ends the walk up it. */
enum { ACCOUNT_DEPTH_LIMIT = 256 };

typedef struct {
    Window window;
    const Award *award;
} Answer;

struct AwardFinder {
    const BillingHistory *history;
    Cluster cluster;
    GHashTable *parents; /* account to its AccountParent elements, by time */
    GHashTable *answers; /* account to the Answer elements given so far */
};

AwardFinder *award_finder_new(const BillingHistory *history, const Cluster *cluster, const GArray *parents)
{
    AwardFinder *finder = g_new(AwardFinder, 1);
    *finder = (AwardFinder){history, *cluster, array_table_new(), array_table_new()};
    for (guint i = 0; i < parents->len; i++) {
        AccountParent step = g_array_index(parents, AccountParent, i);
        step.parent = intern_lower(step.parent);
        g_array_append_val(array_table_get(finder->parents, intern_lower(step.account), sizeof step), step);
    }
    return finder;
}

void award_finder_free(AwardFinder *finder)
{
    if (finder == NULL)
        return;
    g_hash_table_unref(finder->parents);
    g_hash_table_unref(finder->answers);
    g_free(finder);
}

static const char *parent_at(const AwardFinder *finder, const char *account, int64_t time, int64_t *until)
{
    const GArray *steps = g_hash_table_lookup(finder->parents, account);
    const char *parent = NULL;
    for (guint i = 0; steps != NULL && i < steps->len; i++) {
        const AccountParent *step = &g_array_index(steps, AccountParent, i);
        if (i > 0 && step->since > time) {
            *until = MIN(*until, step->since);
            break;
        }
        parent = step->parent;
    }
    return parent;
}

static Answer work_out(const AwardFinder *finder, const char *account, int64_t time)
{
    Answer answer = {{time, INT64_MAX}, NULL};
    const Billing *billing = billing_history_at(finder->history, time, &answer.window.to);
    account = intern_lower(account); /* a job's row can keep the letter case in which it was typed */
    for (int depth = 0; account != NULL && depth < ACCOUNT_DEPTH_LIMIT; depth++) {
        answer.award = billing_claim_at(billing, &finder->cluster, account, time, &answer.window.to);
        if (answer.award != NULL)
            break;
        account = parent_at(finder, account, time, &answer.window.to);
    }
    return answer;
}

const Award *award_finder_at(AwardFinder *finder, const char *account, int64_t time, int64_t *until)
{
    GArray *answers = array_table_get(finder->answers, account, sizeof(Answer));
    while (answers->len == 0 || g_array_index(answers, Answer, answers->len - 1).window.to <= time) {
        int64_t next = answers->len == 0 ? 0 : g_array_index(answers, Answer, answers->len - 1).window.to;
        Answer answer = work_out(finder, account, next);
        g_array_append_val(answers, answer);
    }
    /* Jobs come roughly in order of time, so the newest answer is the likeliest. */
    guint index = answers->len - 1;
    while (index > 0 && g_array_index(answers, Answer, index).window.from > time)
        index--;
    const Answer *answer = &g_array_index(answers, Answer, index);
    *until = MIN(*until, answer->window.to);
    return answer->award;
}
