/* cpu_windows.h: for which time the ledger also has the jobs without GPUs. */
#pragma once

#include "ledger/ledger.h"

/* They are stored by these numbers. The first four are facts, and the last two are worked out. */
typedef enum {
    CPU_WINDOWS_KEPT,      /* all time if the last run had `cpu_jobs`, so that the checksums stand for every job */
    CPU_WINDOWS_READ,      /* a run with `cpu_jobs` has read it */
    CPU_WINDOWS_READ_LATE, /* a run without had read it before */
    CPU_WINDOWS_PURGED,    /* a purge may have reached it between those two */
    CPU_WINDOWS_CHECKED,   /* it was in doubt, has been compared with slurmdbd's sums, and has not changed since */
    CPU_WINDOWS_COVERED,   /* the ledger has every job of it, if it has those with GPUs */
} CpuWindowSet;

/* As in windows.h. The caller owns the array. */
GArray *ledger_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set);
void ledger_set_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set, const GArray *windows);
void ledger_add_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set, const GArray *more);
