/* check_bill.c: holds the statement's way from the list price to what is due against the job lines and terms.json. */
#include "base/strings.h"
#include "report/evidence/check.h"

#include <math.h>

/* Weighted hours, then cost. */
enum { AMOUNT_COUNT = 2 };
static const char *const MEMBERS[AMOUNT_COUNT] = {"weighted_hours", "cost"};

typedef struct {
    Exact amounts[AMOUNT_COUNT];
} StepSum;

struct BillSums {
    const Folder *folder;
    const json_t *rules;
    StepSum *steps; /* the list price, and then each rule by its number */
};

BillSums *bill_sums_new(const Folder *folder)
{
    BillSums *sums = g_new(BillSums, 1);
    const json_t *rules = json_object_get(folder->terms, "rules");
    *sums = (BillSums){folder, rules, g_new0(StepSum, json_array_size(rules) + 1)};
    return sums;
}

void bill_sums_free(BillSums *sums)
{
    g_free(sums->steps);
    g_free(sums);
}

/* Made-up lines can overflow a sum, which then differs from the statement's. */
static void add_step(StepSum *step, const JobLine *line, Multiplier multiplier)
{
    const Decimal rates[AMOUNT_COUNT] = {line->weight, line->price};
    Quantity per_unit = line->quantity;
    per_unit.multiplier = 1;
    for (size_t i = 0; i < AMOUNT_COUNT; i++) {
        Exact amount = 0;
        (void)__builtin_mul_overflow(quantity_amount(per_unit, rates[i]), multiplier, &amount);
        (void)__builtin_add_overflow(step->amounts[i], amount, &step->amounts[i]);
    }
}

const char *bill_sums_add(BillSums *sums, const JobLine *line)
{
    const char *fault = "its rules and its factor are not those of terms.json";
    g_auto(GStrv) numbers = g_strsplit(line->fields[LINE_RULES], " ", -1);
    bool lacks_bundle = line->quantity.is_blocked;
    if (!lacks_bundle)
        add_step(&sums->steps[0], line, MULTIPLIER_ONE);
    Multiplier product = MULTIPLIER_ONE;
    for (char **text = numbers; *text != NULL; text++) {
        guint64 number = 0;
        if (json_array_size(sums->rules) == 0 ||
            !g_ascii_string_to_unsigned(*text, 10, 1, json_array_size(sums->rules), &number, NULL))
            return fault;
        Decimal factor = DECIMAL_ONE;
        if (decimal_parse(member_text(json_array_get(sums->rules, number - 1), "factor"), &factor) == lacks_bundle)
            return fault;
        add_step(&sums->steps[number], line,
                 lacks_bundle ? MULTIPLIER_ONE : multiplier_times(product, factor) - product);
        product = multiplier_times(product, factor);
        lacks_bundle = false;
    }
    return lacks_bundle || product != line->quantity.multiplier ? fault : NULL;
}

static void compare(const BillSums *sums, const char *place, const json_t *object, const char *member, int64_t expected)
{
    int64_t stated = llround(json_number_value(json_object_get(object, member)) * 100);
    if (stated != expected)
        strings_add(sums->folder->faults, "%s: the statement has %s %s, but the job lines and terms.json give %s",
                    place, member, text_decimal(stated, 2, true).text, text_decimal(expected, 2, true).text);
}

static int64_t adjustment_in(const json_t *adjustment, const char *member)
{
    int64_t millionths = 0;
    return decimal_parse_signed(member_text(adjustment, member), &millionths)
               ? exact_round(exact_product(HOUR_SECONDS, millionths))
               : 0;
}

static void compare_rows(const BillSums *sums, size_t amount)
{
    const json_t *rows = json_object_get(sums->folder->statement, "bill");
    const json_t *adjustments = json_object_get(sums->folder->terms, "adjustments");
    for (size_t i = 0, adjustment = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *kind = member_text(row, "kind"), *item = member_text(row, "item");
        size_t number = (size_t)json_integer_value(json_object_get(row, "rule"));
        if (g_str_equal(kind, "adjustment"))
            compare(sums, item, row, MEMBERS[amount],
                    adjustment_in(json_array_get(adjustments, adjustment++), MEMBERS[amount]));
        else if (!g_str_equal(kind, "rounding"))
            compare(sums, item, row, MEMBERS[amount],
                    number <= json_array_size(sums->rules) ? exact_round(sums->steps[number].amounts[amount]) : 0);
    }
}

void bill_sums_compare(const BillSums *sums, const Amounts *total)
{
    static const char *const lists[AMOUNT_COUNT] = {"list_weighted_hours", "list_cost"};
    static const char *const dues[AMOUNT_COUNT] = {"weighted_hours_due", "cost_due"};
    const Exact totals[AMOUNT_COUNT] = {total->weighted.amount, total->cost.amount};
    const json_t *adjustments = json_object_get(sums->folder->terms, "adjustments");
    for (size_t amount = 0; amount < AMOUNT_COUNT && sums->folder->faults->len == 0; amount++) {
        Exact due = exact_round(totals[amount]);
        for (size_t i = 0; i < json_array_size(adjustments); i++)
            due += adjustment_in(json_array_get(adjustments, i), MEMBERS[amount]);
        compare(sums, "in all", sums->folder->statement, lists[amount], exact_round(sums->steps[0].amounts[amount]));
        compare(sums, "in all", sums->folder->statement, dues[amount], (int64_t)due);
        compare_rows(sums, amount);
    }
}
