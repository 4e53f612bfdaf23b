/* check_sums.c: adds the job lines up, and holds the statement's figures against them. */
#include "base/strings.h"
#include "format/csv_file.h"
#include "report/evidence/check.h"

#include <math.h>

/* The statement's tables that have a row for each value of one field. */
static const struct {
    const char *section;
    LineField field;
} DIVISIONS[] = {{"by_type", LINE_TYPE},       {"by_award", LINE_AWARD}, {"by_month", LINE_MONTH},
                 {"by_account", LINE_ACCOUNT}, {"by_user", LINE_USER},   {"evidence", LINE_BASIS}};

/* A rate of terms.json, which is also a row of the statement's charges. */
typedef struct {
    const char *gres, *type, *weight, *price;
    Window window;
    Amounts amounts;
} RateSum;

struct LineSums {
    const Folder *folder;
    Amounts total;
    BillSums *bill;
    GHashTable *divisions[G_N_ELEMENTS(DIVISIONS)]; /* from a field's text to its Amounts */
    GArray *rates;                                  /* RateSum */
};

LineSums *line_sums_new(const Folder *folder)
{
    LineSums *sums = g_new(LineSums, 1);
    *sums = (LineSums){
        .folder = folder, .bill = bill_sums_new(folder), .rates = g_array_new(FALSE, FALSE, sizeof(RateSum))};
    for (size_t i = 0; i < G_N_ELEMENTS(DIVISIONS); i++)
        sums->divisions[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const json_t *rates = json_object_get(folder->terms, "rates");
    for (size_t i = 0; i < json_array_size(rates); i++) {
        const json_t *rate = json_array_get(rates, i);
        RateSum sum = {.gres = member_text(rate, "gres"),
                       .type = member_text(rate, "type"),
                       .weight = member_text(rate, "weight"),
                       .price = member_text(rate, "price")};
        if (member_window(folder, rate, &sum.window))
            g_array_append_val(sums->rates, sum);
    }
    return sums;
}

void line_sums_free(LineSums *sums)
{
    for (size_t i = 0; i < G_N_ELEMENTS(DIVISIONS); i++)
        g_hash_table_unref(sums->divisions[i]);
    g_array_unref(sums->rates);
    bill_sums_free(sums->bill);
    g_free(sums);
}

/* No real sum comes near the limit, so one that a made-up line takes there differs from any statement's. */
static void amounts_add(Amounts *amounts, const JobLine *line)
{
    const int64_t limit = INT64_MAX / 8;
    if (amounts->weighted.charged_seconds > limit || amounts->weighted.left_out_gpu_seconds > limit ||
        amounts->cost.charged_seconds > limit ||
        MAX(amounts->weighted.amount, amounts->cost.amount) / (EXACT_ONE / 100) > limit ||
        (job_line_is_held(line) && amounts->seconds[line->quantity.kind] > limit))
        return;
    if (job_line_is_held(line))
        amounts->seconds[line->quantity.kind] += line->quantity.seconds;
    charge_add(&amounts->weighted, line->quantity, line->weight);
    charge_add(&amounts->cost, line->quantity, line->price);
}

static RateSum *find_rate(const LineSums *sums, const char *gres, const char *type, Window window)
{
    FOR_EACH (RateSum, rate, sums->rates) {
        if (rate->window.from <= window.from && window.to <= rate->window.to && g_str_equal(rate->gres, gres) &&
            g_str_equal(rate->type, *type != '\0' ? type : "untyped"))
            return rate;
    }
    return NULL;
}

const char *line_sums_add(LineSums *sums, const JobLine *line)
{
    const char *const *fields = line->fields;
    if (line->quantity.seconds == 0) /* it only has bounds */
        return NULL;
    RateSum *rate = find_rate(sums, fields[LINE_GRES], fields[LINE_TYPE], line->window);
    if (rate == NULL || !g_str_equal(rate->weight, fields[LINE_WEIGHT]) ||
        !g_str_equal(rate->price, fields[LINE_PRICE]))
        return "its weight and price are not those of terms.json";
    const char *fault = bill_sums_add(sums->bill, line);
    if (fault != NULL)
        return fault;
    amounts_add(&rate->amounts, line);
    amounts_add(&sums->total, line);
    for (size_t i = 0; i < G_N_ELEMENTS(DIVISIONS); i++) {
        if ((DIVISIONS[i].field == LINE_TYPE && line->quantity.kind >= GRES_KIND_COUNT) ||
            (DIVISIONS[i].field == LINE_BASIS && !job_line_is_held(line)))
            continue;
        const char *name = fields[DIVISIONS[i].field];
        Amounts *amounts = g_hash_table_lookup(sums->divisions[i], name);
        if (amounts == NULL)
            g_hash_table_insert(sums->divisions[i], g_strdup(name), amounts = g_new0(Amounts, 1));
        amounts_add(amounts, line);
    }
    return NULL;
}

typedef enum {
    ROW_TOTAL,     /* each figure is rounded by itself */
    ROW_LINE,      /* its figures may be rounded either way, so that they add up */
    ROW_GPUS_ONLY, /* likewise, and it has only GPU time */
} RowKind;

static void compare_row(const LineSums *sums, const char *place, const json_t *row, const Amounts *amounts,
                        RowKind kind)
{
    const int64_t *seconds = amounts->seconds;
    const struct {
        const char *member;
        int places;
        Exact exact;
    } figures[] = {
        {"gpu_seconds", 0, seconds[GRES_GPU]},
        {"gpu_hours", 2, exact_product(seconds[GRES_GPU], DECIMAL_ONE)},
        {"shard_seconds", 0, seconds[GRES_SHARD]},
        {"mps_seconds", 0, seconds[GRES_MPS]},
        {"weighted_hours", 2, amounts->weighted.amount},
        {"cost", 2, amounts->cost.amount},
        {"unrated_gpu_seconds", 0, amounts->weighted.left_out_gpu_seconds},
        {"unpriced_gpu_seconds", 0, amounts->cost.left_out_gpu_seconds},
    };
    const Exact hundredth = EXACT_ONE / 100;
    for (size_t i = 0; i < (kind == ROW_GPUS_ONLY ? 2 : G_N_ELEMENTS(figures)); i++) {
        const json_t *value = json_object_get(row, figures[i].member);
        bool is_rounded = figures[i].places > 0;
        int64_t stated = is_rounded ? llround(json_number_value(value) * 100) : json_integer_value(value);
        int64_t added = is_rounded ? exact_round(figures[i].exact) : (int64_t)figures[i].exact;
        Exact off = (is_rounded ? CLAMP(stated, -INT64_MAX / 8, INT64_MAX / 8) : 0) * hundredth - figures[i].exact;
        if (stated == added || (is_rounded && kind != ROW_TOTAL && -hundredth < off && off < hundredth))
            continue;
        strings_add(sums->folder->faults, "%s: the statement has %s %s, but the job lines add up to %s", place,
                    figures[i].member, text_decimal(stated, figures[i].places, true).text,
                    text_decimal(added, figures[i].places, true).text);
        return; /* the rest would only repeat it */
    }
}

/* `name` is NULL in the table of months, whose rounding line has no month. */
static bool is_rounding_line(const json_t *row, const char *name)
{
    return (name != NULL ? g_str_equal(name, "(rounding)") : json_is_null(json_object_get(row, "month"))) &&
           json_integer_value(json_object_get(row, "gpu_seconds")) == 0;
}

static void compare_division(const LineSums *sums, size_t division)
{
    const char *section = DIVISIONS[division].section;
    LineField field = DIVISIONS[division].field;
    GHashTable *left = sums->divisions[division];
    RowKind kind = field == LINE_BASIS ? ROW_GPUS_ONLY : field == LINE_AWARD ? ROW_TOTAL : ROW_LINE;
    const json_t *rows = json_object_get(sums->folder->statement, section);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = member_text(row, LINE_FIELD_NAMES[field]);
        if (is_rounding_line(row, field == LINE_MONTH ? NULL : name))
            continue;
        g_autofree char *in_lines = g_strconcat(csv_looks_like_formula(name) ? "'" : "", name, NULL);
        g_autofree char *place = g_strdup_printf("%s '%s'", section, name);
        const Amounts *amounts = g_hash_table_lookup(left, in_lines);
        compare_row(sums, place, row, amounts != NULL ? amounts : &(Amounts){0}, kind);
        g_hash_table_remove(left, in_lines);
    }
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(left), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name != NULL; name = name->next)
        strings_add(sums->folder->faults, "%s '%s': it has job lines, but is not in the statement", section,
                    (const char *)name->data);
}

static bool shows_rate(const json_t *row, const char *member, const char *rate)
{
    return fabs(json_number_value(json_object_get(row, member)) - g_ascii_strtod(rate, NULL)) < 0.5 / DECIMAL_ONE;
}

static void compare_charges(const LineSums *sums)
{
    const json_t *rows = json_object_get(sums->folder->statement, "charges");
    size_t count = json_array_size(rows);
    if (count > 0 &&
        is_rounding_line(json_array_get(rows, count - 1), member_text(json_array_get(rows, count - 1), "type")))
        count--;
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *gres = member_text(row, "gres"), *type = member_text(row, "type");
        g_autofree char *place = g_strdup_printf("charges for %s '%s' from %s", gres, type, member_text(row, "from"));
        Window window;
        RateSum *rate = member_window(sums->folder, row, &window) ? find_rate(sums, gres, type, window) : NULL;
        if (rate == NULL || !shows_rate(row, "weight", rate->weight) || !shows_rate(row, "price", rate->price)) {
            strings_add(sums->folder->faults, "%s: the weight and price are not those of terms.json", place);
            continue;
        }
        compare_row(sums, place, row, &rate->amounts, ROW_LINE);
        rate->amounts = (Amounts){0}; /* so that a repeated row shows */
    }
    if (count != sums->rates->len)
        strings_add(sums->folder->faults, "the statement has %s, but terms.json has %s",
                    text_count((int64_t)count, "charge").text, text_count(sums->rates->len, "rate").text);
}

void line_sums_compare(LineSums *sums)
{
    compare_row(sums, "in all", sums->folder->statement, &sums->total, ROW_TOTAL);
    for (size_t i = 0; i < G_N_ELEMENTS(DIVISIONS); i++)
        compare_division(sums, i);
    compare_charges(sums);
    bill_sums_compare(sums->bill, &sums->total);
}
