/* The small tables that let a daemon go on where the last one stopped. A visitor's text lasts for
 * the call only. */
#pragma once

#include "daemon/store/store.h"

struct stored_cluster {
    const char *name;
    int64_t clock, polled;
};

struct stored_outage {
    const char *cluster, *error;
    int64_t ended, clock, length;
};

struct stored_pause {
    const char *cluster, *user, *note;
    int64_t time, until;
};

struct stored_breaker {
    const char *cluster, *policy;
    int64_t time;
};

struct stored_watch {
    const char *id, *cluster, *user, *watch, *labels;
    int64_t uid, after, before;
};

void store_put_cluster(struct store *store, const struct stored_cluster *cluster);
void store_clusters(struct db *db, void (*visit)(void *, const struct stored_cluster *), void *arg);

void store_put_outage(struct store *store, const struct stored_outage *outage);
/* Oldest first. */
void store_outages(struct db *db, void (*visit)(void *, const struct stored_outage *), void *arg);

void store_put_pause(struct store *store, const struct stored_pause *pause);
void store_drop_pause(struct store *store, const char *cluster);
void store_pauses(struct db *db, void (*visit)(void *, const struct stored_pause *), void *arg);

void store_put_breaker(struct store *store, const struct stored_breaker *breaker);
void store_drop_breaker(struct store *store, const char *cluster, const char *policy);
void store_breakers(struct db *db, void (*visit)(void *, const struct stored_breaker *), void *arg);

void store_put_watch(struct store *store, const struct stored_watch *watch);
void store_drop_watch(struct store *store, const char *id, int64_t uid, const char *cluster);
void store_watches(struct db *db, void (*visit)(void *, const struct stored_watch *), void *arg);
