/* The engine holds every cluster's jobs and decides what to do about them. It does no I/O but
 * through the store and outside.h, so that it can run on virtual time. Only the loop touches it. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

struct engine {
    const struct config *config;
    int64_t configs; /* how many it has had */
    struct store *store;
    int64_t uid;              /* the daemon's own */
    struct cluster *clusters; /* a list that only grows; see cluster.config */
    struct wishes *wishes;
    struct pause *pauses;
};

/* Takes up what the store holds. `config` must last until the next engine_configure. */
struct engine *engine_new(const struct config *config, struct store *store, int64_t uid,
                          struct error *err);
void engine_configure(struct engine *engine, const struct config *config);
/* Close the store first. Accepts nullptr. */
void engine_free(struct engine *engine);

/* Makes a cluster with no configuration if there is none of that name. */
struct cluster *engine_cluster(struct engine *engine, const char *name);
/* A configured cluster by its own or its scheduler's name for it, or nullptr. */
struct cluster *engine_find(const struct engine *engine, const char *name);
