/* config.h: the checked configuration. Paths are absolute, and text is NULL where it is not given. */
#pragma once

#include "base/calendar.h"
#include "billing/billing.h"
#include "model/finding.h"
#include "model/inventory_settings.h"
#include "model/source_settings.h"

/* How statements look. The lists name sections, and are NULL for all. */
typedef struct {
    char *logo, *contact;
    char **sections, **facility_sections;
} StatementSettings;

typedef struct {
    char *path;   /* NULL if there is no file */
    char *digest; /* SHA-256 of the file's text; if it names files of awards or rates, of its digest and theirs */

    bool has_source;
    SourceSettings source;
    GPtrArray *clusters; /* interned names; empty for every cluster */
    char *timezone;      /* NULL if it is not configured */
    Calendar *calendar;  /* of that zone, else the ledger's, else the system's; every date here was read in it */
    char *ledger;        /* never NULL */
    InventorySettings inventory;
    GArray *account_history; /* AccountHistoryEntry */

    char **scontrol_command;  /* argv without scontrol's own arguments; never NULL */
    char **sreport_command;   /* likewise, but NULL unless configured */
    uint32_t command_timeout; /* seconds */

    int64_t tolerance;      /* how many unexplained GPU-seconds are only a notice */
    Severity fail_on;       /* the least severity of a finding that leads to exit code 1 */
    int64_t runaway_after;  /* seconds until an open job without a time limit may be a runaway */
    GHashTable *mig_shares; /* interned lower-case type -> double, its share of the card; never NULL */
    FiscalStart fiscal_start;

    char *metrics_file; /* a Prometheus textfile */
    char *facility;     /* the name on statements */
    StatementSettings statement;
    char **pdf_command; /* NULL unless configured */
    char *pseudonym_key_file;
    Billing *billing; /* awards and rates */
} Config;

/* Sets `zone` to the time zone of the ledger at `path`, or leaves it NULL. */
typedef bool LedgerZoneReader(const char *path, const char **zone, GError **error);

/* A NULL `path` is $GPULEDGER_CONFIG, else ./gpuledger.yaml if it exists, else /etc/gpuledger/gpuledger.yaml.
 * The file in the current folder is refused if someone else controls it. `ledger`, unless NULL, takes the place of
 * the configured one, and there then need be no file. The caller owns the result. Failures are ERROR_INPUT. */
Config *config_load(const char *path, const char *ledger, LedgerZoneReader *read_ledger_zone,
                    GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Whether config_load() has a file to try: one that is named, or one that lies where it looks. */
bool config_is_present(const char *path);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The scontrol command for `cluster`, or for the local one if that is NULL, followed by `arguments`, which end with
 * NULL. The caller frees it with g_strfreev(). */
char **config_scontrol_argv(const Config *config, const char *cluster, const char *const *arguments);
