#include "base/error.h"
#include "billing/terms_finder.h"
#include "config/billing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* The first days of months in 2026, UTC. */
enum { JANUARY = 1767225600, FEBRUARY = 1769904000, MARCH = 1772323200, APRIL = 1775001600 };

static Billing *try_billing(const char *yaml, GError **error)
{
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(YamlFile) file = yaml_file_parse("/etc/test.yaml", yaml, strlen(yaml), NULL);
    assert_non_null(file);
    return billing_read(file->root, calendar, NULL, error);
}

static Billing *billing_of(const char *yaml)
{
    g_autoptr(GError) error = NULL;
    Billing *billing = try_billing(yaml, &error);
    if (billing == NULL)
        fail_msg("%s", error->message);
    return billing;
}

static void test_mistakes_are_named_with_their_line(void **state)
{
    static const struct {
        const char *yaml, *place, *message;
    } cases[] = {
        {"awards:\n- {id: A, accounts: [x], to: 2026-03-02}\n- {id: B, accounts: [y, X], from: 2026-03-01}",
         ":3:", "awards B and A (line 2) both claim account 'x'"},
        {"awards:\n- {id: A, accounts: x, cluster: one}\n- {id: B, accounts: x}", ":3:", "both claim"},
        {"awards:\n- {id: A, accounts: x}\n- {id: A, accounts: y}", ":3:", "already defined on line 2"},
        {"awards:\n- {id: A, accounts: x}\n- {id: a, accounts: y}", ":3:", "already defined on line 2"},
        {"awards:\n- {id: Unassigned, accounts: x}", ":2:", "usage that no award claims"},
        {"awards:\n- {accounts: x}", ":2:", "id"},
        {"awards:\n- {id: A, accounts: []}", ":2:", "needs `accounts`"},
        {"awards:\n- id: A\n  accounts: x,y", ":3:", "one account's name"},
        {"awards:\n- {id: A, accounts: x, from: 2026-02-01, to: 2026-02-01}", ":2:", "`to` is not after `from`"},
        {"awards:\n- id: A\n  accounts: x\n  from: 2026-02-30", ":4:", "2026-02-30"},
        {"awards:\n- id: A\n  accounts: x\n  fundr: F", ":4:", "fundr"},
        {"awards:\n- id: A\n  accounts: x\n  gpu_hours: 10,000", ":4:", "'10,000' is not a valid gpu_hours"},
        {"awards:\n- {id: A, accounts: x, to: 2026-03-31}", ":2:", "write `last_day: 2026-03-31` or `to: 2026-04-01`"},
        {"rates:\n- {type: a100, to: 2028-02-29}", ":2:", "`to` is exclusive"},
        {"awards:\n- {id: A, accounts: x, to: 2026-04-01, last_day: 2026-03-31}", ":2:", "both `to` and `last_day`"},
        {"awards:\n- {id: A, accounts: x, from: 2026-04-01, last_day: 2026-03-31}", ":2:", "before `from`"},
        {"awards:\n- {id: A, accounts: x, gpu_hours: 1, budget: 1}", ":2:", "a grant is in one unit"},
        {"awards:\n- {id: A, accounts: x, wckeys: k}\n- {id: B, accounts: x, qos: low}", ":3:", "both claim"},
        {"awards:\n- {id: A, accounts: x, wckeys: [j, k]}\n- {id: B, accounts: x, wckeys: K}", ":3:", "both claim"},
        {"awards:\n- {id: A, accounts: x, labels: {a_b: 1, A b: 2}}", ":2:", "label 'a b' twice"},
        {"factors:\n- {qos: low}", ":2:", "'factor' is missing"},
        {"factors:\n- {qos: , factor: 0}", ":2:", "'qos' has an empty value"},
        {"factors:\n- {state: NODEFAIL, factor: 0}", ":2:", "unknown state 'NODEFAIL'"},
        {"factors:\n- {factor: 1001}", ":2:", "at most 1000"},
        {"bundles:\n- {partition: gpu}", ":2:", "needs `cpus_per_gpu`"},
        {"bundles:\n- {memory_per_gpu: 64X}", ":2:", "not an amount of memory"},
        {"adjustments:\n- {award: A, date: 2026-01-01, cost: -1}", ":2:", "no award has the id 'A'"},
        {"rates:\n- {tres: energy}", ":2:", "unknown tres"},
        {"rates:\n- {tres: cpu}\n- {tres: CPU}", ":3:", "rate for cpu overlaps"},
        {"rates:\n- {type: a100, price: -1}", ":2:", "'-1' is not a valid price"},
        {"rates:\n- {weight: 1}", ":2:", "needs a `type`"},
        {"rates:\n- {type: 'gpu:a100'}", ":2:", "not a type's name"},
        {"rates:\n- {gres: tpu}", ":2:", "unknown gres 'tpu'"},
        {"rates:\n- {type: a100}\n- {type: A100}", ":3:", "overlaps the one on line 2"},
        {"rates:\n- {type: a100, from: 2026-02-01}\n- {type: a100, to: 2026-02-02}",
         ":2:", "overlaps the one on line 3"},
        {"currency: EUR\nrates:\n- {type: a100, price: 1, currency: USD}", ":3:", "USD here and EUR elsewhere"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Billing) billing = try_billing(cases[i].yaml, &error);
        if (billing != NULL || error->code != ERROR_INPUT || strstr(error->message, cases[i].place) == NULL ||
            strstr(error->message, cases[i].message) == NULL)
            fail_msg("%s\ngave: %s", cases[i].yaml, billing != NULL ? "no error" : error->message);
    }
}

static void test_a_rate_holds_until_the_next(void **state)
{
    static const struct {
        const char *tres;
        int64_t time;
        Decimal weight;
        int64_t until;
    } cases[] = {
        {"gres/gpu:a100", JANUARY - 1, DECIMAL_NONE, JANUARY},
        {"gres/gpu:a100", FEBRUARY - 1, 4000000, FEBRUARY},
        {"gres/gpu:a100", FEBRUARY, 3000000, MARCH},
        {"gres/gpu:a100", MARCH, DECIMAL_NONE, TIME_MAX},
        {"gres/gpu", MARCH, 1000000, TIME_MAX},
        {"gres/gpu:h100", MARCH, DECIMAL_NONE, TIME_MAX},
        {"gres/shard:p40", JANUARY, 100000, MARCH},
        {"gres/shard:p40", MARCH, 200000, TIME_MAX},
        {"gres/mps", MARCH, DECIMAL_NONE, TIME_MAX},
    };
    (void)state;
    g_autoptr(Billing) billing = billing_of("rates:\n"
                                            "- {type: a100, from: 2026-02-01, to: 2026-03-01, weight: 3}\n"
                                            "- {type: A100, from: 2026-01-01, weight: 4.0, price: 1.20}\n"
                                            "- {type: untyped, price: \"0.30\"}\n"
                                            "- {gres: shard, weight: 0.1}\n"
                                            "- {gres: shard, type: p40, from: 2026-03-01, weight: 0.2}\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t until = TIME_MAX;
        const Rate *rate = billing_rate_at(billing, tres_from_name(cases[i].tres), cases[i].time, &until);
        if ((rate != NULL ? rate->weight : DECIMAL_NONE) != cases[i].weight || until != cases[i].until)
            fail_msg("case %zu, %s", i, cases[i].tres);
    }
}

static void test_the_nearest_claim_at_the_time_wins(void **state)
{
    static const struct {
        const char *name, *account;
        int64_t time;
        const char *award;
        int64_t until;
    } cases[] = {
        {"after a move", "optics", APRIL, NULL, TIME_MAX},
        {"through two parents", "optics", JANUARY, "WIDE", FEBRUARY},
        {"a nearer award begins", "optics", FEBRUARY, "NEAR", MARCH},
        {"the nearer award has ended", "physics", MARCH, "WIDE", TIME_MAX},
        {"in a closed period", "optics", JANUARY - 1, "OLD", JANUARY},
        {"in another letter case", "Physics", FEBRUARY, "NEAR", MARCH},
        {"claimed on another cluster", "arts", FEBRUARY, NULL, TIME_MAX},
        {"no account", NULL, FEBRUARY, NULL, TIME_MAX},
        {"its own parent", "loop", FEBRUARY, NULL, TIME_MAX},
    };
    static const char *const tree[][2] = {{"arts", "root"},       {"loop", "loop"}, {"optics", "physics"},
                                          {"physics", "science"}, {"root", NULL},   {"science", "root"}};
    (void)state;
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(AccountParent));
    for (size_t i = 0; i < G_N_ELEMENTS(tree); i++)
        g_array_append_vals(parents, &(AccountParent){g_intern_string(tree[i][0]), g_intern_string(tree[i][1]), 0}, 1);
    g_array_insert_vals(parents, 3, &(AccountParent){g_intern_string("optics"), g_intern_string("arts"), APRIL}, 1);
    g_autoptr(Billing) billing = billing_of("awards:\n"
                                            "- {id: WIDE, accounts: [science]}\n"
                                            "- {id: NEAR, accounts: [physics], from: 2026-02-01, to: 2026-03-01}\n"
                                            "- {id: AWAY, accounts: [arts], cluster: other}\n");
    g_autoptr(BillingHistory) history = billing_history_new(billing);
    billing_history_add_closed(history, (Window){0, JANUARY}, billing_of("awards: [{id: OLD, accounts: [root]}]"));
    g_autoptr(TermsFinder) finder = terms_finder_new(history, &(Cluster){.name = g_intern_string("dragon")}, parents);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t until = TIME_MAX;
        JobClass *jobs = terms_finder_class(finder, &(Job){.account = g_intern_string(cases[i].account)});
        const Award *award = terms_finder_at(finder, jobs, cases[i].time, &until)->award;
        if (g_strcmp0(award != NULL ? award->id : NULL, cases[i].award) != 0 || until != cases[i].until)
            fail_msg("%s: got %s until %lld", cases[i].name, award != NULL ? award->id : "none", (long long)until);
    }
}

static void test_stored_text_is_canonical_and_complete(void **state)
{
    static const char expected[] =
        "{\"awards\":[{\"accounts\":[\"x\",\"y\"],\"card_hours\":\"10.5\",\"cluster\":\"one\",\"from\":1767225600,"
        "\"funder\":\"F\","
        "\"gpu_hours\":null,\"id\":\"A\",\"pi\":\"P\",\"title\":\"T\",\"to\":1769904000},"
        "{\"accounts\":[\"z\"],\"cluster\":null,\"from\":0,\"funder\":null,\"gpu_hours\":null,\"id\":\"B\",\"pi\":null,"
        "\"title\":null,\"to\":7258118400}],\"currency\":\"EUR\",\"rates\":["
        "{\"from\":0,\"price\":\"1.2\",\"to\":7258118400,\"tres\":\"gres/gpu:a100\",\"weight\":\"4\"},"
        "{\"from\":0,\"price\":null,\"to\":7258118400,\"tres\":\"gres/mps\",\"weight\":\"0.01\"}]}";
    (void)state;
    g_autoptr(Billing) billing = billing_of("awards:\n"
                                            "- {id: B, accounts: z}\n"
                                            "- {id: A, title: T, funder: F, pi: P, accounts: [y, x, y], cluster: one,\n"
                                            "   from: 2026-01-01, to: 2026-02-01, gpu_hours: 10.50}\n"
                                            "rates:\n"
                                            "- {gres: mps, weight: 0.01}\n"
                                            "- {type: a100, weight: 4.0, price: 1.20, currency: EUR}\n");
    g_autofree char *text = billing_to_text(billing);
    assert_string_equal(text, expected);
    g_autoptr(Billing) again = billing_from_text(text, NULL);
    g_autofree char *text_again = billing_to_text(again);
    assert_string_equal(text_again, expected);
}

static void test_a_grant_of_format_1_stays_in_plain_hours(void **state)
{
    static const char text[] =
        "{\"awards\":[{\"accounts\":[\"x\"],\"cluster\":null,\"from\":0,\"funder\":null,\"gpu_hours\":\"10\","
        "\"id\":\"A\",\"pi\":null,\"title\":null,\"to\":7258118400}],\"currency\":null,\"rates\":[]}";
    (void)state;
    g_autoptr(Billing) billing = billing_from_text(text, NULL);
    assert_int_equal(billing_find_award(billing, "A")->unit, UNIT_PLAIN_HOURS);
    g_autofree char *again = billing_to_text(billing);
    assert_string_equal(again, text);
}

static void test_damaged_text_is_refused(void **state)
{
    static const char *const texts[] = {
        "",
        "[]",
        "{\"awards\":[]}",
        "{\"awards\":[{}],\"rates\":[]}",
        "{\"awards\":[],\"rates\":[{\"tres\":\"energy\",\"from\":0,\"to\":1,\"weight\":\"1\",\"price\":null}]}",
        "{\"awards\":[],\"rates\":[{\"tres\":\"gres/gpu\",\"from\":0,\"to\":1,\"weight\":1,\"price\":null}]}",
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(billing_from_text(texts[i], &error));
        assert_int_equal(error->code, ERROR_LEDGER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mistakes_are_named_with_their_line),
        cmocka_unit_test(test_a_rate_holds_until_the_next),
        cmocka_unit_test(test_the_nearest_claim_at_the_time_wins),
        cmocka_unit_test(test_stored_text_is_canonical_and_complete),
        cmocka_unit_test(test_a_grant_of_format_1_stays_in_plain_hours),
        cmocka_unit_test(test_damaged_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
