/* site.h: a synthetic cluster, written into the current folder as rows of slurmdbd 22.05's tables. Each TABLE.tsv
 * starts with its column names. truth.csv and slurm.conf go with them. Time is in UTC. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { SITE_START = 1735689600 /* 2025-01-01 */, HOUR = 3600, DAY = 86400 };
enum { POOL_COUNT = 3, CPU_NODES = 400, ACCOUNTS = 40, USERS = 2 * ACCOUNTS };

typedef struct {
    char prefix;
    const char *type;
    int nodes, gpus_each;
    int64_t *gpu_seconds; /* of each node, and then of the jobs with a false node list: the truth */
} Pool;

/* A job's GPUs on one node. */
typedef struct {
    int node, gpus;
} Share;

typedef struct {
    int64_t start, end;
    int user, pool;
    const Share *shares; /* by node; none for a job without GPUs */
    int share_count;
    bool asked_per_node;
    int srun_steps;             /* besides the batch and extern steps */
    bool narrow_steps;          /* each is a slice of time on one node, not the whole job */
    bool without_steps;         /* not even a batch step, which would show the first node's GPUs */
    const char *false_nodelist; /* unless NULL, it stands in the job's row and in its steps' */
} Job;

typedef struct {
    /* The rows are those that slurmdbd wrote or had open after `since`, as they stood at `until`. */
    int64_t since, until;
    Pool pools[POOL_COUNT];
    int64_t *allocated; /* seconds, by hour, user and TRES */
    uint64_t last_key;
    FILE *jobs, *steps;
} Site;

/* `site` comes with its times and its pools' sizes. */
void site_begin(Site *site);
/* Jobs come in the order of their starts, which are before `until`. */
void site_add_job(Site *site, const Job *job);
void site_finish(Site *site);
