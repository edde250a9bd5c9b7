/* Pauses stop every action on one cluster, or on all. Clocks run on meanwhile. */
#pragma once

#include "daemon/engine/cluster.h"
#include "daemon/store/state.h"

struct pause {
    char *cluster, *user, *note; /* `cluster` is "" for all */
    int64_t time, until;
    struct pause *next;
};

/* Puts one back at start-up. */
void pause_restore(struct engine *engine, const struct stored_pause *pause);
/* A pause that is in force is never shortened by another. */
void pause_begin(struct engine *engine, const struct stored_pause *pause);
/* Ends that cluster's own pause, or with nullptr every pause. Returns how many were in force. */
int pause_end(struct engine *engine, const char *cluster);
bool pause_is_on(const struct pause *pause);
/* One that is in force for the cluster, or nullptr. */
const struct pause *pause_find(const struct cluster *cluster);
void pause_clear(struct engine *engine);
