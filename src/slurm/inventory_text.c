#include "slurm/inventory_text.h"

#include "slurm/json/command_json.h"

static bool text_matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

bool inventory_text_read(const char *name, const char *text, const char *cluster, NodeTable *table, GError **error)
{
    if (command_json_is_in(text))
        return json_nodes_read(name, text, table, error);
    /* Both scontrol and slurm.conf have NodeName= lines. Only scontrol prints CPUTot= or CfgTRES=, or starts a line
     * with Gres= when the line before does not end in a backslash. */
    if (text_matches(text, "^[^#\\n]*\\b(CPUTot|CfgTRES)=|^NodeName=[^\\\\\\n]*\\n[ \\t]+Gres="))
        return scontrol_nodes_read(name, text, table, error);
    if (text_matches(text, "^[ \\t]*((NodeName|ClusterName|PartitionName|Name)[ \\t]*=|Include[ \\t])"))
        return slurm_conf_read(name, text, cluster, table, error);
    return sinfo_read(name, text, table, error);
}
