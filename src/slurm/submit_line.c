#include "slurm/submit_line.h"

#include <string.h>

/* Slurm joins the arguments with spaces and drops their quotes, so words are all that can be recovered. */
typedef struct {
    const char *text;
    size_t length;
} Word;

typedef struct {
    bool per_node, per_task, per_job, whole_nodes;
} Requests;

static const char short_flags[] = "EhHIkKlOQsuvVWXZ";
/* Long options that never take the next word as their value. */
static const char *const long_flags[] = {
    "--bell",       "--contiguous", "--disable-status", "--exact",         "--exclusive",    "--get-user-env",
    "--hold",       "--ignore-pbs", "--immediate",      "--kill-command",  "--label",        "--kill-on-bad-exit",
    "--multi-prog", "--nice",       "--no-bell",        "--no-kill",       "--no-requeue",   "--no-shell",
    "--overcommit", "--overlap",    "--oversubscribe",  "--parsable",      "--preserve-env", "--propagate",
    "--pty",        "--quiet",      "--reboot",         "--requeue",       "--spread-job",   "--stepmgr",
    "--unbuffered", "--verbose",    "--wait",           "--use-min-nodes", "--x11",          "--quit-on-interrupt",
};

static Word word_next(const char **cursor)
{
    const char *first = *cursor + strspn(*cursor, " ");
    *cursor = strchrnul(first, ' ');
    return (Word){first, (size_t)(*cursor - first)};
}

static bool word_is(Word word, const char *text)
{
    return strncmp(word.text, text, word.length) == 0 && text[word.length] == '\0';
}

static bool names_gpus(Word value)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (g_strstr_len(value.text, (gssize)value.length, gres_kind_name(kind)) != NULL)
            return true;
    }
    return false;
}

static bool is_flag(Word name)
{
    if (name.length == 2)
        return strchr(short_flags, name.text[1]) != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(long_flags); i++) {
        if (word_is(name, long_flags[i]))
            return true;
    }
    return false;
}

/* Cuts `option` down to its name and returns its value, which may be the next word. */
static Word option_value(Word *option, const char **cursor)
{
    const char *end = option->text + option->length;
    const char *equals = memchr(option->text, '=', option->length);
    bool is_long = option->text[1] == '-';
    if (is_long ? equals == NULL : option->length == 2)
        return is_flag(*option) ? (Word){end, 0} : word_next(cursor);
    const char *value = is_long ? equals + 1 : option->text + 2;
    option->length = is_long ? (size_t)(equals - option->text) : 2;
    return (Word){value, (size_t)(end - value)};
}

static void requests_note(Requests *requests, Word name, Word value)
{
    requests->per_node |= word_is(name, "--gpus-per-node") || (word_is(name, "--gres") && names_gpus(value));
    requests->per_task |= word_is(name, "--gpus-per-task") || (word_is(name, "--tres-per-task") && names_gpus(value));
    requests->per_job |= word_is(name, "--gpus") || word_is(name, "-G");
    requests->whole_nodes |= word_is(name, "--exclusive") && !word_is(value, "user") && !word_is(value, "mcs");
}

RequestShape submit_line_shape(const char *line, uint32_t component)
{
    Requests requests = {0};
    uint32_t current = 0;
    word_next(&line);
    for (Word word = word_next(&line); word.length > 0; word = word_next(&line)) {
        if (word_is(word, ":")) {
            current++;
            continue;
        }
        if (word.text[0] != '-' || word.length == 1 || word_is(word, "--"))
            break;
        Word value = option_value(&word, &line);
        if (word_is(word, "--wrap"))
            break;
        if (current == component)
            requests_note(&requests, word, value);
    }
    /* A whole-node job holds every GPU of its nodes, however it asked. */
    if (requests.whole_nodes)
        return REQUEST_UNKNOWN;
    if (requests.per_node)
        return REQUEST_PER_NODE;
    if (requests.per_task)
        return REQUEST_PER_TASK;
    return requests.per_job ? REQUEST_PER_JOB : REQUEST_UNKNOWN;
}
