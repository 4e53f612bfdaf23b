#include "slurm/inventory_text.h"
#include "support/text_cases.h"

/* Each node as name[gres]partitions, without "gres/". */
static char *describe(const char *text, GError **error)
{
    g_autoptr(NodeTable) table = node_table_new();
    if (!inventory_text_read("nodes", text, "dragon", table, error))
        return NULL;
    g_autoptr(GArray) nodes = node_table_descriptions(table);
    GString *words = g_string_new("");
    for (guint i = 0; i < nodes->len; i++) {
        const NodeDescription *node = &g_array_index(nodes, NodeDescription, i);
        g_auto(GStrv) parts = g_strsplit(node->gres->text, "gres/", -1);
        g_autofree char *gres = g_strjoinv("", parts);
        g_string_append_printf(words, "%s%s[%s]%s", i > 0 ? " " : "", node->node, gres,
                               node->partitions != NULL ? node->partitions : "");
    }
    return g_string_free(words, FALSE);
}

static void test_scontrol(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"with -d, after a prompt",
         "[root@head ~]# scontrol -d show node\n"
         "NodeName=n10 Arch=x86_64\n   CPUAlloc=0 CPUTot=8\n   Gres=(null)\n   GresDrain=N/A\n   GresUsed=gpu:0\n\n"
         "NodeName=n2 Arch=x86_64\n   CPUAlloc=0 CPUTot=8\n   Gres=gpu:a100:4(S:0-1)\n   GresUsed=gpu:a100:1(IDX:0)\n"
         "   Partitions=long,gpu \n",
         "n2[gpu:a100=4]gpu,long n10[]"},
        {"with -o, and a reason that has keys",
         "NodeName=a CPUTot=8 Gres=gpu:2 Partitions=p Reason=was Gres=gpu:8 NodeName=b\nNodeName=c CPUTot=8 Gres=gpu:1",
         "a[gpu=2]p c[gpu=1]"},
        {"an excerpt", "NodeName=a\n   Gres=gpu:2\n", "a[gpu=2]"},
        {"cut short", "NodeName=a CPUTot=8 Gres=gpu:2\nNodeName=b CPUTot=8", "!nodes:2: node b has no Gres="},
        {"a bad list", "\nNodeName=a CPUTot=8 Gres=gpu:a:b:2", "!nodes:2: bad GRES list"},
        {"two states of a node", "NodeName=a CPUTot=8 Gres=gpu:2\nNodeName=a CPUTot=8 Gres=gpu:4",
         "!nodes:2: node a has gres/gpu=4 here, but gres/gpu=2 at nodes:1"},
        {"types add detail", "NodeName=a CPUTot=8 Gres=gpu:t4:2,shard:8\nNodeName=a CPUTot=8 Gres=gpu:2,shard:t4:8",
         "a[gpu:t4=2,shard:t4=8]"},
        {"types differ", "NodeName=a CPUTot=8 Gres=gpu:t4:2\nNodeName=a CPUTot=8 Gres=gpu:l4:2", "!node a has"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

static void test_sinfo(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"a header, and a node in two partitions",
         "Fri Mar 27 14:00:00 2026\nPARTITION  GRES_USED  NODELIST  GRES\ngpu*  gpu:1  a1  gpu:4\nlong  gpu:1  a1  "
         "gpu:4\n",
         "a1[gpu=4]gpu,long"},
        {"used first", "a1 gpu:t4:4(IDX:0-3) gpu:t4:4\nc1 gpu:0,mps:0 (null)\n", "a1[gpu:t4=4] c1[]"},
        {"used last", "a1 gpu:t4:4(S:0) gpu:t4:1(IDX:0)\n", "a1[gpu:t4=4]"},
        {"used without indexes, first", "a1 gpu:1 gpu:4\na2 gpu:4 gpu:4\n", "a1[gpu=4] a2[gpu=4]"},
        {"used without indexes, last", "a1 gpu:4 gpu:0\n", "a1[gpu=4]"},
        {"nodes last, among other columns", "gpu* idle 32 gpu:4 a[1-2]\nlong down* 32 gpu:2 b1\n",
         "a1[gpu=4]gpu a2[gpu=4]gpu b1[gpu=2]long"},
        {"bars, under a prompt", "me@gpu:~$ sinfo -h -N -o '%N|%G'\na1|gpu:4\n\na2|nvme:1\nme@gpu:~$\n",
         "a1[gpu=4] a2[]"},
        {"a reason with spaces", "HOSTNAMES GRES REASON\na1 gpu:4 bad fan\n", "a1[gpu=4]"},
        {"a used column that was cut", "a1                  gpu:a100:4          gpu:a100:4(IDX:0-3),\n",
         "a1[gpu:a100=4]"},
        {"nineteen characters fit", "a1                  gpu:rtx2080ti_ab:16 gpu*                \n",
         "a1[gpu:rtx2080ti_ab=16]gpu"},
        {"only what is in use", "a1 gpu:t4:1(IDX:0)\n", "!as opposed to those in use"},
        {"no GRES column", "NODELIST GRES_USED\na1 gpu:1\n", "!nodes:1: there is no GRES column"},
        {"the default listing", "PARTITION AVAIL NODES STATE NODELIST\ngpu* up 2 idle a[1-2]\n",
         "!describes no node's GRES"},
        {"either could be the nodes", "p1 a gpu:4\np1 b gpu:4\n", "!which column holds the nodes"},
        {"empty", "", "!describes no node's GRES"},
        {"a line without GRES", "a1 gpu:4\na2\na3 gpu:4\n", "!nodes:2: the line has no GRES"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

static void test_sinfo_with_any_separator(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"commas", "HOSTNAMES,GRES\noak1,gpu:a100:4\noak2,gpu:t4:1,gpu:a40:3\n",
         "oak1[gpu:a100=4] oak2[gpu:a40=3,gpu:t4=1]"},
        {"commas, with no header", "oak2,gpu:t4:1,gpu:a40:3\noak1,gpu:a100:4\nc1,(null)\n",
         "c1[] oak1[gpu:a100=4] oak2[gpu:a40=3,gpu:t4=1]"},
        {"commas in every list", "NODELIST,GRES,AVAIL_FEATURES\na[1,3],b1,gpu:2(S:0,1),mps:200,ib,x\n",
         "a1[gpu=2,mps=200] a3[gpu=2,mps=200] b1[gpu=2,mps=200]"},
        {"commas before the GRES in use", "HOSTNAMES,GRES,GRES_USED\na1,gpu:t4:1,gpu:l4:3,gpu:t4:0,gpu:l4:2(IDX:1,3)\n",
         "a1[gpu:l4=3,gpu:t4=1]"},
        {"commas between sockets", "a1,gpu:t4:2(S:0),gpu:t4:2(S:1)\n", "a1[gpu:t4=4]"},
        {"commas that leave a doubt", "NODELIST,AVAIL_FEATURES,GRES\na1,b1,ib,gpu:4\n",
         "!nodes:2: the line has 4 fields"},
        {"from a spreadsheet", "\"HOSTNAMES\",\"GRES\",,\na1,\"gpu:t4:1,gpu:a40:3\",,\n,,,\n",
         "a1[gpu:a40=3,gpu:t4=1]"},
        {"an empty field", "RESERVATION|HOSTNAMES|GRES|PARTITION\n|oak1|gpu:a100:4|long\nmaint|oak2|gpu:a100:4|long\n",
         "oak1[gpu:a100=4]long oak2[gpu:a100=4]long"},
        {"an empty field and a reason, between blanks", "RESERVATION HOSTNAMES REASON GRES\n a1 Not responding gpu:4\n",
         "a1[gpu=4]"},
        {"the same in columns",
         "RESERVATION HOSTNAMES   REASON      GRES        \n            a1          bad fan     gpu:4       \n"
         "maint       a2          Kill task fagpu:2       \n",
         "a1[gpu=4] a2[gpu=2]"},
        {"the same with no header", "|a1|Not responding|gpu:4\nmaint|a2|none|gpu:2\n", "a1[gpu=4] a2[gpu=2]"},
        {"a reason inside",
         "HOSTNAMES|REASON|GRES|PARTITION\noak1|none|gpu:a100:4|long\noak2|Not responding|gpu:a100:4|long\n",
         "oak1[gpu:a100=4]long oak2[gpu:a100=4]long"},
        {"a reason with the separator", "REASON;HOSTNAMES;GRES\nfan; see gpu:3;a1;gpu:4\n", "a1[gpu=4]"},
        {"tabs", "RESERVATION\tHOSTNAMES\tGRES\n\ta1\tgpu:4\n", "a1[gpu=4]"},
        {"two separators", "HOSTNAMES GRES|PARTITION\na1 gpu:4|long\n", "a1[gpu=4]long"},
        {"a state that looks like a prompt", "STATE HOSTNAMES GRES\nidle$ a1 gpu:4\nmix@ a2 (null)\n",
         "a1[gpu=4] a2[]"},
        {"two words for a node", "HOSTNAMES|REASON|GRES\nrack a1|none|gpu:4\n", "!nodes:2: the line has no node"},
        {"no node", "HOSTNAMES|GRES\n|gpu:4\n", "!nodes:2: the line has no node or no GRES"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

static void test_partitions_are_not_taken_for_nodes(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"by their names",
         "long 1/0/0/1 16 8/8/0/16 gpu:t4:1,gpu:a40:3 257000 infinite\n"
         "small 2/1/0/3 64 28/164/0/192 gpu:a40:6(S:0-1) 385000 infinite\n",
         "!partition"},
        {"with nothing else", "long gpu:4\nshort gpu:2\n", "!seems to list partitions such as 'long'"},
        {"called after their GPUs", "a100 gpu:A100:4\nv100 gpu:v100:2\n", "!seems to list partitions"},
        {"by their count of nodes", "gpu1 2/1/0/3 28/164/0/192 gpu:6\n", "!seems to list partitions"},
        {"by their header", "PARTITION GRES\ngpu1 gpu:4\n", "!nodes:1: it lists partitions"},
        {"a node with its counts", "gpu1 1/0/0/1 8/8/0/16 gpu:6\n", "gpu1[gpu=6]"},
        {"nodes without numbers, under a header", "HOSTNAMES GRES\nzeus gpu:4\n", "zeus[gpu=4]"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

/* The cases have ' for ". */
static char *describe_json(const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return describe(json, error);
}

static void test_json(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"nodes, between prompts",
         "$ scontrol show nodes --json\n{\n 'nodes': [{'name': 'a1', 'gres': 'gpu:t4:2(S:0)', 'gres_used': 'gpu:t4:1', "
         "'partitions': ['x', 'y']},\n{'name': 'c1', 'gres': '', 'weight': 18446744073709551615}], 'errors': []}\n$ ",
         "a1[gpu:t4=2]x,y c1[]"},
        {"under HTTP headers",
         "HTTP/1.1 200 OK\nContent-Length: 9\n\n{'meta': {}, 'nodes': [{'name': 'a1', 'gres': null}]}", "a1[]"},
        {"hidden and future nodes",
         "{'nodes': [{'name': ''}, {'name': 'f1', 'gres': 'gpu:8', 'state': ['FUTURE']}, "
         "{'name': 'f2', 'gres': 'gpu:8', 'state': 'future'}, {'name': 'a1', 'gres': 'gpu:1'}]}",
         "a1[gpu=1]"},
        {"sinfo's groups",
         "{'sinfo': [{'nodes': {'nodes': ['a1', 'a2']}, 'gres': {'total': 'gpu:4'}, 'partition': {'name': 'x'}},"
         "{'nodes': {'nodes': ['a1']}, 'gres': {'total': 'gpu:4'}, 'partition': {'name': 'y'}},"
         "{'nodes': {'nodes': []}, 'gres': {'total': ''}}]}",
         "a1[gpu=4]x,y a2[gpu=4]x"},
        {"a reason that is not UTF-8",
         "{'nodes': [{'name': 'a1', 'gres': 'gpu:1', 'reason': 'L\xfc"
         "fter'}]}",
         "a1[gpu=1]"},
        {"two objects that disagree",
         "{'nodes': [{'name': 'a', 'gres': 'gpu:1'}]}\n{'nodes': [\n{'name': 'a', 'gres': 'gpu:2'}]}",
         "!nodes:3: node a has gres/gpu=2 here, but gres/gpu=1 at nodes:1"},
        {"a record that holds JSON", "NodeName=a CPUTot=8 Gres=gpu:2 Reason=\n{'nodes': [{'name': 'b', 'gres': ''}]}",
         "a[gpu=2]"},
        {"text after JSON", "{'nodes': []}\nNodeName=a Gres=gpu:2", "!nodes:2: scontrol's text follows JSON"},
        {"cut in a node", "{'nodes': [\n{'name': 'a1', 'gres': 'gpu:1'},\n{'name': 'a",
         "!nodes:3: the JSON is cut short"},
        {"cut after the list", "{'nodes': [{'name': 'a1', 'gres': 'gpu:1'}]", "!cut short"},
        {"malformed", "{'nodes': [\n{'name' 'a1'}]}", "!nodes:2: the JSON is malformed"},
        {"an error", "{'nodes': [], 'errors': [{'description': '', 'error': 'Access denied'}]}", "!'Access denied'"},
        {"jobs", "{'jobs': []}", "!nodes:1: the JSON has no list of nodes"},
        {"no nodes", "{'nodes': []}", "!lists no nodes"},
        {"filtered", "{'nodes': [{'name': 'a1'}]}", "!node a1 has no \"gres\""},
        {"no name", "{'nodes': [7]}", "!no readable name"},
    };
    TEXT_CASES_CHECK(cases, describe_json);
}

static void test_fields_that_sinfo_cut_are_refused(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"in the count", "a1                  gpu:rtx2080ti_abcd:1\n",
         "!nodes:1: 'gpu:rtx2080ti_abcd:1' fills its column"},
        {"between items", "a1                  gpu:4               \na2                  gpu:p40:6,gpu:rtxa:2\n",
         "!nodes:2: 'gpu:p40:6,gpu:rtxa:2' fills its column"},
        {"at another width", "a1    gpu:4       \na2    gpu:tesla1:1\n", "!fills its column"},
        {"before a separator", "gpu:4           a1\ngpu:rtx2080ti:1 a2\n", "!fills its column"},
        {"into the next field",
         "NODELIST            GRES                GRES_USED           \n"
         "a1                  gpu:p40:6,gpu:rtx:2,gpu:p40:5(IDX:0-4),g\n",
         "!nodes:2: the line has 2 fields"},
        {"into the next field, with no header", "a1                  gpu:p40:6,gpu:rtx:2,gpu:p40:5(IDX:0-4),g\n",
         "!cannot tell which column"},
        {"into a partition", "a1                  gpu:nvidia_a100-sxm4batch               \n",
         "!not a whole GRES list"},
        {"in a name", "a1 gpu:a100:4,sha\n", "!not a whole GRES list"},
        {"the node's name", "a1                  gpu:4\nrack-twelve-gpu-nodegpu:4\n",
         "!nodes:2: the line has 1 fields"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

static void test_slurm_conf(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"defaults last until changed",
         "NodeName=DEFAULT Gres=gpu:4\nNodeName=a[1-2]\nNodeName=DEFAULT CPUs=8\nNodeName=b\nNodeName=c Gres=\"\"\n"
         "NodeName=d Gres=gpu:t4:1\n",
         "a1[gpu=4] a2[gpu=4] b[gpu=4] c[] d[gpu:t4=1]"},
        {"case, blanks, quotes and comments",
         "# CPUTot=8\n nodename = a  gres = \"gpu:2\" Reason=\"no \\# 1\" # Gres=gpu:8\n#NodeName=b\n", "a[gpu=2]"},
        {"continued lines", "NodeName=a \\\n   Gres=gpu:2,\\ # why\nmps:200\nNodeName=b Reason=x\\\\\n",
         "a[gpu=2,mps=200] b[]"},
        {"partitions, before their nodes",
         "PartitionName=all Nodes=ALL\nPartitionName=DEFAULT Nodes=a1\nPartitionName=one\nPartitionName=none "
         "Nodes=\"\"\n"
         "PartitionName=sets Nodes=fast,listed\nNodeSet=fast Feature=ib\nNodeSet=listed Nodes=c\n"
         "NodeName=a[1-2] Features=x,ibx\nNodeName=b Feature=x,ib\nNodeName=c\n",
         "a1[]all,one a2[]all b[]all,sets c[]all,sets"},
        {"a set that lists itself", "NodeName=a\nNodeSet=s Nodes=s,a\nPartitionName=p Nodes=s\n", "a[]p"},
        {"future nodes", "NodeName=a Gres=gpu:1\nNodeName=b Gres=gpu:8 State=FUTURE\n", "a[gpu=1]"},
        {"this cluster", "ClusterName=Dragon\nNodeName=a\n", "a[]"},
        {"another cluster", "NodeName=a\nClusterName=other\n", ""},
        {"no nodes", "ClusterName=dragon\n", "!no NodeName= lines"},
        {"gres.conf", "NodeName=a Name=gpu File=/dev/nvidia0\n", "!nodes:1: this is gres.conf"},
        {"a lost backslash", "NodeName=a CPUs=8\nGres=gpu:4\n", "!nodes:2: Gres= is not on a NodeName= line"},
        {"a space in the list", "NodeName=a Gres=gpu:a:1, gpu:b:1\n", "!nodes:1: the line has something other than"},
        {"a line in quotes", "NodeName=\"a Gres=gpu:4\"\n", "!nodes:1: bad node list"},
        {"a bad range", "NodeName=a\nPartitionName=p Nodes=a[2-1]\n", "!nodes:2: bad node list"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

static void test_includes(void **state)
{
    (void)state;
    scratch_file_write("dragon.conf", "NodeName=DEFAULT Gres=gpu:2\r\ninclude inner.conf\r\n");
    scratch_file_write("inner.conf", "\xef\xbb\xbfNodeName=a\n");
    scratch_file_write("mac.conf", "NodeName=a Gres=gpu:1\rNodeName=b\r");
    scratch_file_write("loop.conf", "\nInclude ./loop.conf\n");
    scratch_file_write("bad.conf", "\n\nNodeName=a[\n");
    for (int i = 0; i < 20; i++) {
        g_autofree char *name = g_strdup_printf("deep%d", i);
        g_autofree char *text = g_strdup_printf("Include deep%d\nInclude deep%d\n", i + 1, i + 1);
        scratch_file_write(name, i < 19 ? text : "");
    }
    static const TextCase cases[] = {
        {"nested, by cluster", "ClusterName=DRAGON\nINCLUDE %c.conf # nodes\nNodeName=b\n", "a[gpu=2] b[gpu=2]"},
        {"carriage returns alone", "Include mac.conf\n", "a[gpu=1] b[]"},
        {"no name", "NodeName=\nNodeName=b\n", "!nodes:1: NodeName= names no node"},
        {"no cluster yet", "Include %c.conf\n", "!before ClusterName"},
        {"missing", "NodeName=a\nInclude gone.conf\n", "!nodes:2: cannot find the included file ./gone.conf"},
        {"a device", "Include /dev/null\n", "!cannot find the included file"},
        {"a cycle", "Include loop.conf\n", "!loop.conf:2: ././loop.conf includes itself"},
        {"an error inside", "Include bad.conf\n", "!bad.conf:3: bad node list"},
        {"too deep", "Include deep0\n", "!nested more than 16 deep"},
        {"too many", "Include deep5\n", "!more than 10000 files"},
    };
    TEXT_CASES_CHECK(cases, describe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scontrol),
        cmocka_unit_test(test_sinfo),
        cmocka_unit_test(test_sinfo_with_any_separator),
        cmocka_unit_test(test_partitions_are_not_taken_for_nodes),
        cmocka_unit_test(test_json),
        cmocka_unit_test(test_fields_that_sinfo_cut_are_refused),
        cmocka_unit_test(test_slurm_conf),
        cmocka_unit_test(test_includes),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}
