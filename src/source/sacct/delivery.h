/* delivery.h: turns what listings have into batches of facts, for saved files and for the commands alike. */
#pragma once

#include "slurm/sacct/listing.h"
#include "source/source_kind.h"

typedef struct {
    const SourceScope *scope;
    Release release;
    BatchQueue *queue;
    FactBatch *batch; /* being filled */
    double progress;  /* for the batches to come */
} Delivery;

Delivery delivery_start(const SourceRead *read, const SourceScope *scope, Release release);
void delivery_clear(Delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

/* Takes the job if the scope includes it, and hands the batch over once it is full. */
bool delivery_add_job(Delivery *delivery, const SacctJob *job, GError **error);
/* Takes the events, reservations, associations and findings. */
void delivery_add_rest(Delivery *delivery, const ListedCluster *cluster);
void delivery_add_findings(Delivery *delivery, const ListedCluster *cluster);
bool delivery_flush(Delivery *delivery, GError **error);

/* The oldest release that can have written what the listing has. */
Release listing_least_release(const Listing *listing);
