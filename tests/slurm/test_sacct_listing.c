#include "model/job.h"
#include "slurm/sacct/listing.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    const char *rest;
    size_t block; /* how much each read gives */
} Text;

static gssize read_text(void *context, void *buffer, size_t size, G_GNUC_UNUSED GError **error)
{
    Text *text = context;
    size_t count = strnlen(text->rest, MIN(size, text->block));
    memcpy(buffer, text->rest, count);
    text->rest += count;
    return (gssize)count;
}

static bool describe_job(void *context, const SacctJob *job, G_GNUC_UNUSED GError **error)
{
    const JobRow *row = &job->row;
    g_string_append_printf(context, "%s %s %s %" PRId64 "s %s %" PRId64 "M <%s>", job_row_label(row).text,
                           job->listed.user != NULL ? job->listed.user : "-", row->nodelist, row->end - row->start,
                           row->tres->text, row->memory_mb, row->name);
    for (uint32_t i = 0; i < job->listed.step_count; i++)
        g_string_append_printf(context, " .%s", step_row_label(&job->steps[i]).text);
    g_string_append(context, ";");
    return true;
}

/* The jobs and the number of findings, or the error. The caller frees it. */
static char *read_listing(const char *input, const char *fields, size_t block)
{
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    g_autoptr(TresDecoder) tres = tres_decoder_new();
    g_autoptr(GString) buffer = g_string_new("");
    g_autoptr(GString) result = g_string_new("");
    g_autoptr(GError) error = NULL;
    Stream stream = {read_text, &(Text){input, block}, "input", ERROR_INPUT, .buffer = buffer};
    g_autoptr(Listing) listing =
        listing_read(&stream, &(ListingRequest){calendar, fields, tres, describe_job, result, false}, &error);
    if (listing == NULL)
        return g_strdup(error->message);
    FOR_EACH_POINTER (const ListedCluster, cluster, listing->clusters) {
        if (cluster->rest->findings->len > 0)
            g_string_append_printf(result, " %u bad", cluster->rest->findings->len);
    }
    return g_strdup(result->str);
}

/* sacct's own text for these values, in that order. The caller frees it. */
static char *print_rows(const char *const rows[][9], size_t count, const guint *order, const char *delimiter,
                        bool ends_with_it)
{
    GString *text = g_string_new("");
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < 9; i++)
            g_string_append_printf(text, "%s%s", rows[row][order[i]], i < 8 || ends_with_it ? delimiter : "");
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void test_any_order_and_delimiter_give_the_same_jobs(void **state)
{
    static const char *const rows[][9] = {
        {"jobid", "User", "STATE", "Start", "End", "NodeList", "ReqTRES", "AllocTRES", "JobName"},
        {"7_3", "ann", "CANCELLED by 0", "2026-03-29T01:59:00", "2026-03-29T03:01:00", "a[1,3],b2",
         "cpu=1,gres/gpu=3,node=3", "cpu=4,gres/gpu:a100=3,gres/gpu=3,mem=2.50G,node=3", "sweep|lr=0.1"},
        {"7_3.batch", "", "CANCELLED", "2026-03-29T01:59:00", "2026-03-29T03:01:00", "a1", "",
         "cpu=1,gres/gpu=1,node=1", "batch"},
        {"8_[1,4-9%2]", "ann", "PENDING", "Unknown", "Unknown", "None assigned", "cpu=1,gres/gpu=1,node=1", "", "wait"},
        {"9+1", "ann", "COMPLETED", "1775001600", "1775001660", "a1", "cpu=1,node=1",
         "cpu=1,gres/shard=2,mem=1T,node=1", "x"}};
    static const char *const delimiters[] = {"|", ";", "\t", ",", "::", " | ", "@SEP@", "\x1f"};
    const char *expected = "7_3 ann a[1,3],b2 120s gres/gpu=3,gres/gpu:a100=3 2560M <sweep|lr=0.1> .batch;"
                           "9+1 ann a1 60s gres/shard=2 1048576M <x>;";
    (void)state;
    g_intern_static_string("ann"); /* as an earlier row would have */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint order[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    for (size_t round = 0; round < 800; round++) {
        g_autofree char *text = print_rows(rows, G_N_ELEMENTS(rows), order, delimiters[round % 8], round % 16 >= 8);
        g_autofree char *got = read_listing(text, NULL, 4096);
        if (strcmp(got, expected) != 0)
            fail_msg("%s\ngave %s", text, got);
        guint one = (guint)g_rand_int_range(random, 0, 9), other = (guint)g_rand_int_range(random, 0, 9);
        guint moved = order[one];
        order[one] = order[other];
        order[other] = moved;
    }
}

#define HEAD "JobID|Start|End|NodeList|AllocTRES|JobName\n"
#define ROW(id, name) #id "|1775001600|1775001610|a1|gres/gpu=2|" name "\n"
#define JOB(id, name) #id " - a1 10s gres/gpu=2 0M <" name ">;"
#define TRES                                                                                                           \
    "\"tres\": {\"allocated\": [{\"type\": \"gres\", \"name\": \"gpu\", \"count\": 2}, {\"type\": \"energy\", "        \
    "\"count\": 18446744073709551614}]}"
#define JSON_JOB(more)                                                                                                 \
    "{\"job_id\": 7, \"nodes\": \"a1\", \"time\": {\"start\": 1775001600, \"end\": 1775001610}, " TRES more "}"
#define JSON_STEP(id)                                                                                                  \
    "{\"step\": " id ", \"time\": {\"start\": {\"set\": true, \"number\": 1775001600}, \"end\": 0}, " TRES "}"

static void test_files_as_they_come(void **state)
{
    static const struct {
        const char *input, *fields, *expected;
    } cases[] = {
        {"\xef\xbb\xbf[me@head ~]$ sacct -P -o JobID,Start,End\r\n\r\nJobID|Start|End|NodeList|AllocTRES|JobName\r\n"
         "1|1775001600|1775001610|a1|gres/gpu=2|x\r\n\r\n",
         NULL, JOB(1, "x")},
        {HEAD ROW(1, "two\nlines|too") ROW(2, "\nx"), NULL, JOB(1, "two\nlines|too") JOB(2, "\nx")},
        {"JobID|JobName|Start|End|NodeList|AllocTRES\n1|a\n\nb|1775001600|1775001610|a1|gres/gpu=2\n[me@head ~]$\n",
         NULL, JOB(1, "a\n\nb")},
        {HEAD ROW(1, "x") "End;JobID;AllocTRES;Start;NodeList\n1775001610;2;gres/gpu=2;1775001600;a1\n", NULL,
         JOB(1, "x") JOB(2, "")},
        {HEAD ROW(1, "gr\xf6\xdf"
                     "e"),
         NULL, JOB(1, "größe")},
        {"\"JobID\",\"Start\",\"End\",\"NodeList\",\"AllocTRES\"\n\"1\",\"2026-04-01 02:00:00\",\"2026-04-01 "
         "02:00:10\",\"a1\",\"cpu=1,gres/gpu=2\"\n",
         NULL, JOB(1, "")},
        {"JobID      Start        End NodeList   AllocTRES JobName \n----- ---------- ---------- -------- ----------- "
         "------- \n"
         "1     1775001600 1775001610       a1  gres/gpu=2 a long+ \n",
         NULL, JOB(1, "a long+")},
        {"1;1775001600;1775001610;a1;gres/gpu=2;\n", "jobid,start,end,nodelist,alloctres", JOB(1, "")},
        {HEAD ROW(1, "x") "1.0+1|1775001600|1775001610|a1|gres/gpu=2|\n" ROW(11.0, "") ROW(1.extern, ""), NULL,
         "1 - a1 10s gres/gpu=2 0M <x> .0+1 .extern;"},
        {"JobID | Start | End | NodeList | AllocTRES | JobName\n" ROW(1, "x"), NULL, JOB(1, "x")},
        {"JobID;Start;End;NodeList;AllocTRES\n" ROW(1, "x"), NULL, " 1 bad"},
        /* Bad rows: cut short, an end before the start, a time that the clocks skip. */
        {HEAD "1|1775001600|17750\n" ROW(
             2, "x") "3|1775001600|1775001500|a1|gres/gpu=2|x\n6|1775001600|1775001610|a1|gres/gpu|x\n"
                     "4|2026-03-29T02:30:00|Unknown|a1|gres/gpu=2|x\n5|1775001600|1775001610|a1",
         NULL, JOB(2, "x") " 5 bad"},
        {HEAD "1|1775001600|1775001610|a1|cpu=1,gres/gp+|x\n", NULL,
         "input, line 2: AllocTRES is cut to 'cpu=1,gres/gp+'"},
        {ROW(1, "x"), "start,jobid,end,nodelist,alloctres,jobname", "input, line 1: the row does not have the columns"},

        {"$ sacct --json\n{\"jobs\": [" JSON_JOB(", \"name\": \"\\\"}\xf6\", \"other\": [{\"name\": \"]\"}]") "]}\n$ ",
         NULL, JOB(7, "\"}ö")},
        {"{\"jobs\": [" JSON_JOB(
             ", \"array\": {\"job_id\": 5, \"task_id\": {\"set\": true, \"number\": 0}}, "
             "\"steps\": [" JSON_STEP("{\"id\": 0, \"het\": {\"component\": 1}}") "," JSON_STEP(
                 "{\"id\": {\"job_id\": 7, \"step_id\": \"batch\"}}") "," JSON_STEP("{\"id\": "
                                                                                    "\"5_0."
                                                                                    "extern\"}") "]") "]}",
         NULL, "5_0 - a1 10s gres/gpu=2 0M <> .0+1 .batch .extern;"},
        {"{\"jobs\": []}\n{\"jobs\": [" JSON_JOB("") "]}", NULL, JOB(7, "")},
        {"{\"jobs\": [], \"errors\": [{\"description\": \"no slurmdbd\"}]}", NULL,
         "input says that the query failed: no slurmdbd"},
        {"{\"jobs\": [{\"job_id\": 7, \"start_time\": 1}]}", NULL, "input, line 1: the job has nothing for Start"},
        {"{\"nodes\": []}", NULL, "input is JSON without a list of jobs"},
        {"{\"jobs\": [\n" JSON_JOB("") ",", NULL, "input, line 2: the JSON is cut short"},
        {"{\"a\": [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", NULL,
         "input, line 1: the JSON is nested more than 64"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        /* Blocks of odd sizes put their ends inside every kind of value. */
        for (size_t block = 19; block < 40; block++) {
            g_autofree char *got = read_listing(cases[i].input, cases[i].fields, block);
            if (g_str_has_prefix(cases[i].expected, "input") ? !g_str_has_prefix(got, cases[i].expected)
                                                             : strcmp(got, cases[i].expected) != 0)
                fail_msg("%s\ngave %s", cases[i].input, got);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_any_order_and_delimiter_give_the_same_jobs),
                                       cmocka_unit_test(test_files_as_they_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
