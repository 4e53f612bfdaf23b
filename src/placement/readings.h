/* readings.h: what the inventories that runs have read say of each node, once mistakes in them are set aside. */
#pragma once

#include "placement/registrations.h"

/* A node as the undated inventory described it, from one reading until the next that differed. */
typedef struct {
    const TresSet *gres;
    const char *partitions;
    bool retired;
    int64_t reading;
    int64_t since, until; /* the change happened between these two; `since` is 0 for a node's first version */
    int64_t described_at; /* when a run first read these GPUs */
} NodeVersion;

typedef struct {
    GArray *as_read;  /* NodeVersion, by reading */
    GArray *believed; /* the same with the GPUs that the node presumably had in place of those that were mistakes */
    GArray *dated;    /* NodePeriod, from the dated entries in force. Where they overlap, the later one counts */
} NodeReadings;

typedef struct {
    GHashTable *nodes; /* interned name to NodeReadings */
    /* InventoryReading: the first, and each later one that gave some node other GPUs. Its `horizon` is the time from
     * which it applies. */
    GArray *editions;
} Readings;

Readings *readings_new(const NodeFacts *facts, const Registrations *registrations);
void readings_free(Readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readings, readings_free)

/* The node's version at the time of that reading, or else its first. It must have one. */
const NodeVersion *node_as_read(const NodeReadings *node, int64_t reading);
