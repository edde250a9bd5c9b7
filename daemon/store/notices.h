/* The queue of notices. The columns are explained in schema/003-notices.sql. */
#pragma once

#include "daemon/store/store.h"

/* The notices of one channel for one reader. */
struct stored_queue {
    const char *channel, *reader;
};

struct stored_notice {
    int topic;
    int64_t seq, time, job;
    const char *line, *json, *cluster, *id, *receipt;
    bool decisive;
};

void store_put_notice(struct store *store, struct stored_queue queue,
                      const struct stored_notice *notice);
void store_drop_notice(struct store *store, struct stored_queue queue, int topic, int64_t seq);
/* Drops a topic's notices up to and including `seq`. */
void store_drop_notices(struct store *store, struct stored_queue queue, int topic, int64_t seq);

/* A visitor's text lasts for the call only. */
void store_queues(struct db *db,
                  void (*visit)(void *arg, struct stored_queue queue, int topic, int64_t count,
                                int64_t last),
                  void *arg);
/* Up to and including `seq`, by topic and then oldest first. */
void store_notices(struct db *db, struct stored_queue queue, int64_t seq,
                   void (*visit)(void *arg, const struct stored_notice *notice), void *arg);

void store_announce_outage(struct store *store, const char *cluster, bool announced);
void store_announced_outages(struct db *db, void (*visit)(void *arg, const char *cluster),
                             void *arg);
