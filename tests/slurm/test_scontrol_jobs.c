#include "slurm/scontrol_jobs.h"
#include "support/text_cases.h"

#include <inttypes.h>
#include <string.h>

#define SEAL "@5ea1"

/* The parts of a record as scontrol prints it. */
#define HEAD(id, name) "JobId=" #id " JobName=" name
#define BODY_AT(times, nodes, totals, groups)                                                                          \
    "\n   UserId=u(1) GroupId=u(1)\n   JobState=RUNNING Reason=None\n   Requeue=1 BatchFlag=1\n   " times              \
    "\n   Partition=gpu\n   ReqNodeList=x9 ExcNodeList=(null)\n   NodeList=" nodes                                     \
    "\n   NumNodes=2 NumCPUs=2\n   " totals groups                                                                     \
    "\n   MinCPUsNode=1\n   Features=(null)\n   Command=/job.sh\n   WorkDir=/home"
#define BODY(nodes, totals, groups) BODY_AT("SubmitTime=1000 StartTime=2000", nodes, totals, groups)
#define GROUP(nodes, gres) "\n     Nodes=" nodes " CPU_IDs=0 Mem=1 GRES=" gres
#define COMMENT(text) "\n   Comment=" text
#define TAIL "\n   StdErr=/out\n   StdIn=/dev/null\n   StdOut=/out\n\n"
#define ONE_NODE(totals, gres) HEAD(1, "x") BODY("a1", totals, GROUP("a1", gres)) TAIL

#define SPLIT(times, first, second) BODY_AT(times, "a[1-2]", "TRES=gres/gpu=4", GROUP("a1", first) GROUP("a2", second))
#define TRUE_BODY SPLIT("SubmitTime=1000 StartTime=2000", "gpu:3", "gpu:1")
#define FALSE_BODY SPLIT("SubmitTime=1000 StartTime=2000", "gpu:1", "gpu:3")
#define SEALED_BODY SPLIT("SubmitTime=1000" SEAL " StartTime=2000" SEAL, "gpu:3", "gpu:1")
#define TRUTH(id) #id "@1000 a1:gpu::3 a2:gpu::1;"

/* Captures as id@submit node:kind:type:count(indexes), then "skip ID" for each note and "ask ID" for each doubt. */
static char *describe(const char *text, GError **error)
{
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    g_autoptr(JobText) jobs = scontrol_jobs_parse(&(JobTextOrigin){"jobs", calendar, "", SEAL}, text, error);
    if (jobs == NULL)
        return NULL;
    GString *words = g_string_new("");
    for (guint i = 0; i < jobs->captures->len; i++) {
        const Capture *capture = &g_array_index(jobs->captures, Capture, i);
        assert_int_equal(capture->sealed, strstr(text, SEAL) != NULL || text[0] == '{');
        g_string_append_printf(words, "%" PRIu32 "@%" PRId64, capture->job_id, capture->submit[0]);
        if (capture->submit[1] != capture->submit[0])
            g_string_append_printf(words, "/%" PRId64, capture->submit[1]);
        for (guint j = 0; j < capture->gres->len; j++) {
            const CapturedGres *item = &g_array_index(capture->gres, CapturedGres, j);
            if (item->count == 0)
                continue;
            g_string_append_printf(words, " %s:%s:%s:%d", item->node, gres_kind_name(item->kind),
                                   item->type != NULL ? item->type : "", item->count);
            if (item->indexes != NULL)
                g_string_append_printf(words, "(%s)", item->indexes);
        }
        g_string_append_c(words, ';');
    }
    for (guint i = 0; i < jobs->notes->len; i++)
        g_string_append_printf(words, "skip %" PRId64 ";",
                               (int64_t)g_ascii_strtoll(strstr(jobs->notes->pdata[i], " job ") + 5, NULL, 10));
    for (guint i = 0; i < jobs->doubtful_ids->len; i++)
        g_string_append_printf(words, "ask %" PRIu32 ";", g_array_index(jobs->doubtful_ids, uint32_t, i));
    return g_string_free(words, FALSE);
}

/* As `scontrol -o` prints the same jobs: indented lines join the one before. */
static char *describe_one_line(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n   ", -1);
    g_autofree char *joined = g_strjoinv(" ", lines);
    return describe(joined, error);
}

static void check_both_layouts(const TextCase *cases, size_t count)
{
    text_cases_check(cases, count, describe);
    text_cases_check(cases, count, describe_one_line);
}

static void test_each_release_form(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a group's GRES is per node",
         HEAD(7, "x") BODY("a[1-2]", "TRES=gres/gpu=4 JOB_GRES=gpu:4", GROUP("a[1-2]", "gpu:2(IDX:0,3)")) TAIL,
         "7@1000 a1:gpu::2(0,3) a2:gpu::2(0,3);"},
        {"19.05 has no count", ONE_NODE("TRES=gres/gpu=3", "gpu:v100(IDX:0,2-3)"), "1@1000 a1:gpu:v100:3(0,2-3);"},
        {"19.05, a type of digits", ONE_NODE("TRES=gres/gpu=2", "gpu:2080(IDX:0-1)"), "1@1000 a1:gpu:2080:2(0-1);"},
        {"19.05 hides MPS counts", ONE_NODE("TRES=gres/mps=50", "mps(IDX:1)"), "1@1000 a1:mps::-1(1);"},
        {"no device files", ONE_NODE("TRES=gres/gpu=4", "gpu:t4(CNT:4),nvme(CNT:9)"), "1@1000 a1:gpu:t4:4;"},
        {"an unused type", ONE_NODE("TRES=gres/gpu=1 JOB_GRES=gpu:P40:1,gpu:rtx:0", "gpu:P40:1(IDX:0),gpu:rtx:0(IDX:)"),
         "1@1000 a1:gpu:p40:1(0);"},
        {"22.05 shards", ONE_NODE("TRES=gres/shard=4 JOB_GRES=shard:4", "shard:4(IDX:5)"), "1@1000 a1:shard::4(5);"},
        {"23.11 shards", ONE_NODE("JOB_GRES=shard:a100:7", "shard:a100:7(0/8,4/8,1/8,-/8,2/8)"),
         "1@1000 a1:shard:a100:7(1-2,4);"},
        {"the allocation counts, not the request",
         ONE_NODE("ReqTRES=gres/gpu=1\n   AllocTRES=gres/gpu=4", "gpu:4(IDX:0-3)"), "1@1000 a1:gpu::4(0-3);"},
        {"an array task", "JobId=9 ArrayJobId=8 ArrayTaskId=1 JobName=x" TRUE_BODY TAIL, TRUTH(9)},
        {"a heterogeneous part", "JobId=9 HetJobId=8 HetJobOffset=1 JobName=x\n   HetJobIdSet=8-9" TRUE_BODY TAIL,
         TRUTH(9)},
        {"a node without GPUs",
         HEAD(1, "x") BODY("a1,c1", "TRES=gres/gpu=1", GROUP("a1", "gpu:1") GROUP("c1", "")) TAIL, "1@1000 a1:gpu::1;"},
        {"a job without GPUs", ONE_NODE("TRES=cpu=1", ""), ""},
        {"a pending job", "JobId=1 JobName=x JobState=PENDING SubmitTime=1 NodeList= Command=x StdOut=x\n", ""},
        {"an idle cluster", "No jobs in the system\n", ""},
        {"a log shows a job twice", "$ scontrol -d show job\n" HEAD(1, "x") TRUE_BODY TAIL HEAD(1, "x") TRUE_BODY TAIL,
         TRUTH(1)},
        {"an excerpt",
         "JobId=1\n   SubmitTime=1000 StartTime=1000 NodeList=a1" GROUP(
             "a1", "gpu:1") "\nJobId=2\n"
                            "   SubmitTime=1000 StartTime=1000 NodeList=a2" GROUP("a2", "gpu:2"),
         "1@1000 a1:gpu::1;2@1000 a2:gpu::2;"},
    };
    check_both_layouts(cases, G_N_ELEMENTS(cases));
}

static void test_times(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"local",
         HEAD(1, "x") SPLIT("SubmitTime=2026-01-01T01:00:00 StartTime=2026-01-01T02:00:00", "gpu:3", "gpu:1") TAIL,
         "1@1767225600 a1:gpu::3 a2:gpu::1;"},
        {"a resize", HEAD(1, "x") SPLIT("SubmitTime=10 ResizeTime=1000 StartTime=20", "gpu:3", "gpu:1") TAIL, TRUTH(1)},
        {"the repeated hour",
         HEAD(1, "x") SPLIT("SubmitTime=2026-10-25T02:30:00 StartTime=2026-10-25T04:00:00", "gpu:3", "gpu:1") TAIL,
         "1@1792888200/1792891800 a1:gpu::3 a2:gpu::1;"},
        {"relative", HEAD(1, "x") SPLIT("SubmitTime=Ystday 12:00 StartTime=13:00:00", "gpu:3", "gpu:1") TAIL,
         "skip 1;"},
    };
    check_both_layouts(cases, G_N_ELEMENTS(cases));
}

static void test_records_must_add_up(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a node is missing", HEAD(1, "x") BODY("a[1-2]", "", GROUP("a1", "gpu:1")) TAIL, "skip 1;"},
        {"a node is foreign", HEAD(1, "x") BODY("a1", "", GROUP("a2", "gpu:1")) TAIL, "skip 1;"},
        {"a node comes twice", HEAD(1, "x") BODY("a1,a1", "", GROUP("a1", "gpu:1") GROUP("a1", "gpu:1")) TAIL,
         "skip 1;"},
        {"the TRES differ", ONE_NODE("TRES=gres/gpu=2", "gpu:1(IDX:0)"), "skip 1;"},
        {"untracked totals differ", ONE_NODE("TRES=cpu=1 JOB_GRES=shard:2", "shard:1(IDX:0)"), "skip 1;"},
        {"the indexes differ", ONE_NODE("JOB_GRES=gpu:2", "gpu:2(IDX:0-2)"), "skip 1;"},
        {"an index comes twice", ONE_NODE("", "gpu(IDX:0,0)"), "skip 1;"},
        {"the file is cut",
         HEAD(1, "x") TRUE_BODY TAIL HEAD(2, "x") "\n   SubmitTime=1 StartTime=1 NodeList=a1" GROUP("a1", "gpu:1"),
         TRUTH(1) "skip 2;"},
        {"without -d", HEAD(1, "x") BODY("a1", "TRES=gres/gpu=1", "") TAIL, "!run scontrol with -d"},
        {"another file", "NodeName=a1\n", "!has no line that starts with JobId="},
    };
    check_both_layouts(cases, G_N_ELEMENTS(cases));
}

static void test_users_text_places_nothing(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"groups in the name", HEAD(1, "x JobId=2 NodeList=a9" GROUP("a1", "gpu:4")) TRUE_BODY TAIL, TRUTH(1)},
        {"groups in the comment", HEAD(1, "x") TRUE_BODY COMMENT("\n\n   ResizeTime=5000" GROUP("a1", "gpu:4")) TAIL,
         TRUTH(1)},
        {"a state in the name", HEAD(1, "x JobState=PENDING Command= StdOut=") TRUE_BODY TAIL, TRUTH(1)},
        {"part of a body in the name",
         HEAD(1, "SubmitTime=1000 StartTime=2000 NodeList=a1" GROUP("a1", "gpu:4")) TRUE_BODY TAIL, TRUTH(1)},
        {"a body in the name", HEAD(1, "x" FALSE_BODY) TRUE_BODY TAIL, "skip 1;"},
        {"a body in the comment", HEAD(1, "x") TRUE_BODY COMMENT("JobId=2" FALSE_BODY) TAIL, "skip 1;"},
        {"the name hands the body to another job",
         HEAD(1, "x\n\n" HEAD(2, "y")) TRUE_BODY TAIL HEAD(3, "z") TRUE_BODY TAIL, TRUTH(3) "skip 1;skip 2;"},
        {"a record in the name", HEAD(1, "x\n\n" HEAD(2, "y") FALSE_BODY TAIL) TRUE_BODY TAIL, "skip 1;skip 2;"},
        {"the name ends its own record", HEAD(1, "x" FALSE_BODY "\n\n" HEAD(9, "y")) TRUE_BODY TAIL, "skip 1;skip 9;"},
        {"records in the comment",
         HEAD(1, "x") TRUE_BODY COMMENT("\n\n" HEAD(2, "y") FALSE_BODY TAIL HEAD(3, "y") FALSE_BODY TAIL)
             TAIL HEAD(2, "y") TRUE_BODY TAIL,
         TRUTH(2) "skip 1;skip 2;skip 3;"},
        {"a flawless copy of a running job",
         HEAD(1, "x") TRUE_BODY COMMENT(TAIL HEAD(2, "y") FALSE_BODY) TAIL HEAD(2, "y") TRUE_BODY TAIL,
         TRUTH(1) "skip 2;"},
    };
    check_both_layouts(cases, G_N_ELEMENTS(cases));
}

static void test_a_seal_defeats_flawless_copies(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"honest jobs", HEAD(1, "x") SEALED_BODY TAIL HEAD(2, "y") SEALED_BODY TAIL, TRUTH(1) TRUTH(2)},
        {"a body in the name", HEAD(1, "x") SEALED_BODY TAIL HEAD(2, "y" FALSE_BODY) SEALED_BODY TAIL,
         TRUTH(1) TRUTH(2)},
        {"a job that has ended", HEAD(1, "x") SEALED_BODY COMMENT(TAIL HEAD(2, "y") FALSE_BODY) TAIL, TRUTH(1)},
        {"the first job's name", HEAD(1, "x" FALSE_BODY TAIL HEAD(9, "y")) SEALED_BODY TAIL, TRUTH(1)},
        {"a later job's name",
         HEAD(1, "x") SEALED_BODY TAIL HEAD(2, "x" FALSE_BODY TAIL HEAD(9, "y")) SEALED_BODY TAIL HEAD(3, "z")
             SEALED_BODY TAIL,
         TRUTH(1) TRUTH(3) "ask 2;ask 9;"},
    };
    check_both_layouts(cases, G_N_ELEMENTS(cases));
}

/* The cases have ' for ". */
static char *describe_json(const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return describe(json, error);
}

#define JOBS(members) "{'jobs': [{'job_id': 1, 'nodes': 'a[1-2]', 'tres_alloc_str': 'gres/gpu=4', " members "}]}"
#define RUNS "'job_state': 'RUNNING', 'submit_time': 1000, 'start_time': 2000, 'resize_time': 0, "
#define UNEVEN "'gres_detail': ['gpu:1', 'gpu:3'], "
#define A2_FIRST "'job_resources': {'allocated_nodes': [{'nodename': 'a2'}, {'nodename': 'a1'}]}"

static void test_json(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"v0.0.39, in the order of allocation", JOBS(RUNS UNEVEN A2_FIRST), "1@1000 a2:gpu::1 a1:gpu::3;"},
        {"v0.0.41, resized",
         JOBS(
             "'job_state': ['SUSPENDED'], 'submit_time': {'set': true, 'number': 1000}, 'start_time': {'set': true, "
             "'number': 2000}, 'resize_time': {'set': true, 'number': 3000}, 'gres_detail': ['', 'gpu:t4:3(IDX:0-2)'], "
             "'job_resources': {'nodes': {'allocation': [{'name': 'a2'}, {'name': 'a1'}]}}"),
         "1@3000 a1:gpu:t4:3(0-2);"},
        {"no names, and like nodes", JOBS(RUNS "'gres_detail': ['gpu:2', 'gpu:2']"), "1@1000 a1:gpu::2 a2:gpu::2;"},
        {"no names, and unlike nodes", JOBS(RUNS UNEVEN "'job_resources': {'allocated_nodes': {'0': {}}}"), "skip 1;"},
        {"another total", JOBS(RUNS "'gres_detail': ['gpu:1', 'gpu:1'], " A2_FIRST), "skip 1;"},
        {"too few details", JOBS(RUNS "'gres_detail': ['gpu:4'], " A2_FIRST), "skip 1;"},
        {"too many details", JOBS(RUNS "'gres_detail': ['gpu:1', 'gpu:1', 'gpu:2'], " A2_FIRST), "skip 1;"},
        {"no details", JOBS(RUNS "'gres_detail': []"), "skip 1;"},
        {"no times", JOBS("'job_state': 'RUNNING', " UNEVEN A2_FIRST), "skip 1;"},
        {"ended", JOBS("'job_state': ['COMPLETED'], 'gres_detail': []"), ""},
        {"no jobs", "{'jobs': [], 'errors': []}", ""},
        {"a name that imitates a record", JOBS(RUNS UNEVEN A2_FIRST ", 'name': '\\nJobId=2\\u0000\xff'"),
         "1@1000 a2:gpu::1 a1:gpu::3;"},
        {"a name that imitates JSON", HEAD(2, "x\n" JOBS(RUNS UNEVEN A2_FIRST) "\n") TRUE_BODY TAIL, TRUTH(2)},
        {"from sacct", JOBS("'state': {'current': 'RUNNING'}"), "!jobs:1: a job has no \"gres_detail\""},
        {"nodes", "{'nodes': []}", "!no list of jobs"},
    };
    TEXT_CASES_CHECK(cases, describe_json);
}

/* Each item as node:GPUs:CPU ids:MB. */
static char *describe_cpus(const char *text, GError **error)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(JobText) jobs = scontrol_jobs_parse(&(JobTextOrigin){"jobs", calendar, "", NULL}, quoted, error);
    GString *words = g_string_new("");
    FOR_EACH (const Capture, capture, jobs->captures) {
        FOR_EACH (const CapturedGres, item, capture->gres)
            g_string_append_printf(words, "%s:%d:%s:%" PRId64 ";", item->node, item->count,
                                   item->cpu_ids != NULL ? item->cpu_ids : "", item->memory_mb);
    }
    return g_string_free(words, FALSE);
}

#define GROUPS(groups) HEAD(1, "x") BODY("a[1-2]", "TRES=gres/gpu=4", groups) TAIL
#define SIXTY_CHARACTERS(n)                                                                                            \
#n "01," #n "03," #n "05," #n "07," #n "09," #n "11," #n "13," #n "15," #n "17," #n "19," #n "21," #n "23," #n     \
       "25," #n "27," #n "29,"
#define CORES(a, b) "{'cores': [{'status': ['" a "ALLOCATED']}, {'status': ['" b "ALLOCATED']}]}"
#define JSON_NODES(select, cpus)                                                                                       \
    JOBS(RUNS                                                                                                          \
         "'gres_detail': ['gpu:4', ''], 'job_resources': {'select_type': ['" select                                    \
         "'], 'nodes': {'allocation': [{'name': 'a1', 'cpus': {'count': " #cpus                                        \
         "}, 'memory': {'allocated': 500}, 'sockets': [" CORES("", "UN") ", " CORES("", "") "]}, {'name': 'a2'}]}}")

static void test_cpus_and_memory(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a group's are those of each node", GROUPS(" Nodes=a[1-2] CPU_IDs=0-3,8 Mem=16000 GRES=gpu:2"),
         "a1:2:0-3,8:16000;a2:2:0-3,8:16000;"},
        {"a node without GPUs", GROUPS(" Nodes=a1 CPU_IDs=1 Mem=0 GRES=gpu:4 Nodes=a2 CPU_IDs=2-5 Mem=7 GRES="),
         "a1:4:1:0;a2:0:2-5:7;"},
        {"a job without GPUs", HEAD(1, "x") BODY("a1", "TRES=cpu=1", GROUP("a1", "")) TAIL, ""},
        {"values that cannot be read", GROUPS(" Nodes=a[1-2] CPU_IDs=3-1 Mem=-5 GRES=gpu:2"), "a1:2::0;a2:2::0;"},
        {"a list that filled scontrol's buffer",
         GROUPS(" Nodes=a[1-2] CPU_IDs=" SIXTY_CHARACTERS(1) SIXTY_CHARACTERS(2) "301,303 Mem=1 GRES=gpu:2"),
         "a1:2::1;a2:2::1;"},
        {"JSON", JSON_NODES("CR_CORE_MEMORY", 3), "a1:4:0,2-3:500;"},
        {"JSON with two threads a core", JSON_NODES("CORE", 6), "a1:4:0-1,4-7:500;"},
        {"JSON where a job may have part of a core", JSON_NODES("CPU", 3), "a1:4::500;"},
        {"JSON of v0.0.39",
         JOBS(RUNS UNEVEN
              "'job_resources': {'allocated_nodes': [{'nodename': 'a2', 'memory_allocated': 9}, {'nodename': 'a1'}]}"),
         "a2:1::9;a1:3::0;"},
    };
    TEXT_CASES_CHECK(cases, describe_cpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_release_form),
        cmocka_unit_test(test_times),
        cmocka_unit_test(test_records_must_add_up),
        cmocka_unit_test(test_users_text_places_nothing),
        cmocka_unit_test(test_a_seal_defeats_flawless_copies),
        cmocka_unit_test(test_json),
        cmocka_unit_test(test_cpus_and_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
