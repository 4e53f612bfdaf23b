/* placement_site.h: a cluster's nodes and jobs, written by hand and placed day by day. */
#pragma once

#include "model/finding.h"
#include "placement/placement.h"

typedef struct {
    GArray *descriptions, *events, *observed;
    GPtrArray *jobs, *findings;
} PlacementSite;

PlacementSite *placement_site_new(void);
void placement_site_free(PlacementSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlacementSite, placement_site_free)

/* Reads "gpu=4,gpu:a100=4", which leaves out each "gres/". */
const TresSet *short_tres(const char *text);

/* As a run reads them whose horizon is `since`. A NULL `gres` leaves the nodes out. */
void placement_site_describe(PlacementSite *site, const char *nodes, const char *gres, int64_t since);
void placement_site_register(PlacementSite *site, const char *nodes, const char *tres, int64_t start);
void placement_site_event(PlacementSite *site, const char *node, const char *tres, Window window);
void placement_site_observe(PlacementSite *site, const char *node, const char *tres, int64_t first_seen);

/* The history of its nodes, as placement_inventory() gives it. */
Inventory *placement_site_inventory(const PlacementSite *site, GArray *disagreements);

/* A finished job of 22.05, numbered from 1. */
Job *placement_site_job(PlacementSite *site, const char *nodes, const char *tres, Window span);
void job_add_step(Job *job, int32_t id, const char *nodes, const char *tres, Window window);
void job_add_captured(Job *job, const char *node, const char *type, int32_t count, const char *indexes);

/* Places every job, as a run would. */
void placement_site_solve(PlacementSite *site);

/* "a1:a100=3 a2:a100=2[1-3] a3:shard=4". The caller frees it. */
char *holdings_to_text(const Holding *holdings, size_t count);
