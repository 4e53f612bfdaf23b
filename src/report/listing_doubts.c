#include "report/listing_doubts.h"

#include "base/strings.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/clusters.h"
#include "model/finding.h"

/* Each has the cluster's name between its two parts. */
static const char *const SENTENCES[DOUBT_COUNT][2] = {
    [DOUBT_PARTIAL] =
        {"the figures of ",
         " come from output of sacct that may be partial: it may lack some users, or some jobs near its start and end"},
    [DOUBT_PRIVATE] = {"the figures of ",
                       " are only a part of its usage, because Slurm's PrivateData setting hid other users' jobs"},
    [DOUBT_REQUEUED] = {"the earlier runs of requeued jobs on ",
                        " may be missing, because nothing shows that sacct was run with -D"},
    [DOUBT_HELD] = {"any jobs on ",
                    " that were held while they ran may be missing, because a plain sacct query hides them"},
    [DOUBT_TIMES] = {"some times on ",
                     " may be an hour early, because they fall in the repeated hour of an autumn night"},
    [DOUBT_EVENTS] = {"the downtime of ",
                      " is unknown and counts as available time, because sacctmgr's events have not been read"},
    [DOUBT_RESERVATIONS] =
        {"the reservations of ",
         ", such as for maintenance, are unknown, because sacctmgr's list of them has not been read"},
    [DOUBT_ROLLUP_FIELDS] = {"sacct's output for ",
                             " lacks Eligible or Reservation, which decide whether sreport counts a job"},
    [DOUBT_TREE] = {"no account of ", " includes its sub-accounts, because sacctmgr's associations have not been read"},
    [DOUBT_FORGED] = {"the figures of ", " could include jobs that a user made up, because in sacct's text a job's "
                                         "name or comment can pass for further rows"},
    [DOUBT_SUSPENSIONS] =
        {"the CPU-hours of ",
         " include any time that jobs were suspended, because sacct's output lacks the column Suspended"},
    [DOUBT_ELIGIBLE] = {"how long some jobs on ",
                        " waited is unknown, because sacct's output lacks the column Eligible"},
    [DOUBT_STATES] = {"how some jobs on ", " ended is unknown, because sacct's output lacks the column State"},
};

/* The same for readers who do not know Slurm. The first part stays. */
static const char *const PLAIN_ENDINGS[DOUBT_COUNT] = {
    [DOUBT_PARTIAL] = " come from a list of jobs that may be partial: it may lack some users, or some jobs at its ends",
    [DOUBT_PRIVATE] = " are only a part of its usage, because the scheduler hid other users' jobs",
    [DOUBT_REQUEUED] = " may be missing from the scheduler's list",
    [DOUBT_HELD] = " that were held while they ran may be missing from the scheduler's list",
    [DOUBT_EVENTS] = " is unknown and counts as available time",
    [DOUBT_RESERVATIONS] = ", such as for maintenance, are unknown",
    [DOUBT_TREE] = " includes its sub-accounts, because the tree of accounts is unknown",
    [DOUBT_FORGED] = " could include jobs that a user made up, because a job's name or comment can pass for more jobs",
    [DOUBT_SUSPENSIONS] = " include any time that jobs were suspended",
};

void doubts_add_about_listings(GPtrArray *sentences, Ledger *ledger, const Cluster *cluster, Window window,
                               bool restated, Doubts relevant)
{
    Doubts doubts = 0;
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts)
        doubts |= ledger_doubts(ledger, &part->cluster, part->window) & relevant;
    for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        bool is_plain = (relevant & DOUBTS_IN_PLAIN_WORDS) != 0 && PLAIN_ENDINGS[doubt] != NULL;
        if ((doubts & doubt_bit(doubt)) != 0)
            strings_add(sentences, "%s%s%s", SENTENCES[doubt][0], cluster->name,
                        is_plain ? PLAIN_ENDINGS[doubt] : SENTENCES[doubt][1]);
    }
}

void doubts_add_about_cpu_margin(GPtrArray *sentences, int64_t margin)
{
    if (margin > 0)
        strings_add(
            sentences,
            "the CPU figures may be off by up to %s, because the records show how long a job was suspended, but "
            "not when",
            amount_text(TRES_CPU, margin).text);
}
