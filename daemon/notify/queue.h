/* When notices are sent. They wait in the database; memory holds only a queue's counts and times.
 * Each channel has a queue for each reader, which is sent, and fails, apart from all others. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/notices.h"

struct queue {
    char *channel, *reader;
    int64_t waiting[TOPIC_COUNT];
    int64_t overflow[TOPIC_COUNT]; /* past the limit, and so only counted */
    size_t worded[TOPIC_COUNT];    /* stored with their words since the last try began */
    int64_t due, sent;             /* monotonic; 0 for never */
    int failures;                  /* in a row */
    char *error;
    struct flight *flight; /* nullptr unless a message is under way */
};

static inline struct stored_queue queue_key(const struct queue *queue)
{
    return (struct stored_queue){queue->channel, queue->reader};
}

void queue_start(struct engine *engine);
/* Numbers the notice and stores it. */
void queue_add(const struct channel *channel, const char *reader, struct stored_notice notice);
void queue_configured(void);
void queue_stop(void);
void queue_free(void);

struct channel_health {
    int64_t waiting, failing;  /* notices; queues */
    int64_t delivered, failed; /* messages, since the daemon started */
    const char *error;         /* of some failing queue, until the loop's next turn */
};

struct channel_health queue_health(const char *channel);
