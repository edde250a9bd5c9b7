#include "daemon/notify/queue.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"
#include "daemon/notify/flight.h"
#include "daemon/notify/message.h"
#include "daemon/notify/warnings.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

/* A queue's first notice waits this long for others, unless `every` is shorter. */
constexpr int64_t GATHER = 10 * SECOND;
constexpr int64_t RETRY_MAX = 15 * MINUTE;
enum { TOPIC_MAX = 10000, FLIGHTS_PER_CHANNEL = 4 };

struct entry {
    struct queue queue; /* first, so that a queue is its entry */
    struct outlet *outlet;
    UT_hash_handle hh;
};

/* What outlives a reload of one channel. */
struct outlet {
    char *name;
    struct entry *entries; /* by reader */
    int flights;
    int64_t delivered, failed;
    struct outlet *next;
};

static struct {
    struct engine *engine;
    struct outlet *outlets;
    struct event *timer; /* nullptr once stopped */
    int64_t seq;
} self;

#define ENTRIES_EACH(entry, outlet)                                                                \
    for ((entry) = (outlet)->entries; (entry); (entry) = (entry)->hh.next)

static struct outlet *outlet_named(const char *name)
{
    struct outlet *outlet;
    LL_FOREACH (self.outlets, outlet)
        if (text_equal(outlet->name, name))
            return outlet;
    outlet = mem_alloc(sizeof(*outlet));
    outlet->name = mem_copy(name);
    LL_PREPEND(self.outlets, outlet);
    return outlet;
}

static struct queue *queue_named(struct stored_queue key)
{
    struct outlet *outlet = outlet_named(key.channel);
    struct entry *entry;
    HASH_FIND_STR(outlet->entries, key.reader, entry);
    if (!entry) {
        entry = mem_alloc(sizeof(*entry));
        entry->outlet = outlet;
        entry->queue = (struct queue){.channel = outlet->name, .reader = mem_copy(key.reader)};
        HASH_ADD_KEYPTR(hh, outlet->entries, entry->queue.reader, strlen(key.reader), entry);
    }
    return &entry->queue;
}

static int64_t size_of(const struct queue *queue)
{
    int64_t size = 0;
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        size += queue->waiting[topic] + queue->overflow[topic];
    return size;
}

static void wake(void)
{
    if (self.timer)
        loop_after(self.timer, 0);
}

static void plan(struct queue *queue, const struct channel *channel)
{
    queue->due = MAX(monotonic_now() + MIN(channel->every, GATHER),
                     queue->sent ? queue->sent + channel->every : 0);
}

static void landed(struct queue *queue, bool sent, const char *error)
{
    struct outlet *outlet = ((struct entry *)queue)->outlet;
    const struct channel *channel = flight_channel(self.engine, queue);
    outlet->flights--;
    outlet->delivered += sent;
    outlet->failed += error != nullptr;
    if (error && !queue->error)
        log_warning("notify %s: %s; it will be tried again", outlet->name, error);
    else if (sent && queue->error)
        log_info("notify %s: delivered after %d failed tries", outlet->name, queue->failures);
    mem_replace(&queue->error, error);
    queue->flight = nullptr;
    queue->failures = error ? queue->failures + 1 : 0;
    queue->sent = sent ? monotonic_now() : queue->sent;
    queue->due = 0;
    if (channel && error)
        queue->due =
            monotonic_now() + MIN(MIN(channel->every, GATHER) << MIN(queue->failures - 1, 16),
                                  MIN(15 * channel->every, RETRY_MAX));
    else if (channel && size_of(queue))
        plan(queue, channel);
    wake();
}

static void discard(struct queue *queue)
{
    log_warning("notify %s is no longer configured, so its waiting notices are dropped: %lld",
                queue->channel, (long long)size_of(queue));
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        store_drop_notices(self.engine->store, queue_key(queue), topic, self.seq);
    free(queue->error);
    *queue = (struct queue){.channel = queue->channel, .reader = queue->reader};
}

/* Readers whose messages have failed go last, so that they hold up nobody else. */
static struct queue *next_due(const struct outlet *outlet, int64_t now, int64_t *soonest)
{
    struct queue *best = nullptr;
    struct entry *entry;
    ENTRIES_EACH(entry, outlet)
    {
        struct queue *queue = &entry->queue;
        if (queue->flight || !queue->due)
            continue;
        if (queue->due > now)
            *soonest = MIN(*soonest, queue->due);
        else if (!best || (queue->failures == best->failures ? queue->due < best->due
                                                             : queue->failures < best->failures))
            best = queue;
    }
    return best;
}

static void dispatch(evutil_socket_t, short, void *)
{
    int64_t now = monotonic_now(), soonest = INT64_MAX;
    bool warnings_lost = false;
    struct outlet *outlet;
    struct entry *entry;
    LL_FOREACH (self.outlets, outlet) {
        ENTRIES_EACH(entry, outlet)
        {
            struct queue *queue = &entry->queue;
            if (!queue->flight && size_of(queue) && !flight_channel(self.engine, queue)) {
                warnings_lost |= queue->waiting[TOPIC_WARNING] > 0;
                discard(queue);
            }
        }
        for (struct queue *queue;
             outlet->flights < FLIGHTS_PER_CHANNEL && (queue = next_due(outlet, now, &soonest));) {
            outlet->flights++;
            memset(queue->worded, 0, sizeof(queue->worded));
            queue->flight = flight_start(self.engine, queue, self.seq, landed);
        }
    }
    if (warnings_lost)
        warnings_retract(self.engine);
    if (soonest != INT64_MAX)
        loop_after(self.timer, soonest - now);
}

void queue_add(const struct channel *channel, const char *reader, struct stored_notice notice)
{
    struct queue *queue = queue_named((struct stored_queue){channel->name, reader});
    /* A job has one warning for each rule at most, and none may be lost. */
    if (notice.topic != TOPIC_WARNING && queue->waiting[notice.topic] >= TOPIC_MAX) {
        queue->overflow[notice.topic]++;
    } else {
        queue->waiting[notice.topic]++;
        if (queue->worded[notice.topic]++ >= message_detail(channel->kind))
            notice.line = notice.json = nullptr;
        notice.seq = ++self.seq;
        store_put_notice(self.engine->store, queue_key(queue), &notice);
    }
    if (!queue->due) {
        plan(queue, channel);
        wake();
    }
}

void queue_configured(void)
{
    bool warnings_wait = false;
    struct outlet *outlet;
    struct entry *entry;
    LL_FOREACH (self.outlets, outlet) {
        ENTRIES_EACH(entry, outlet)
        {
            struct queue *queue = &entry->queue;
            const struct channel *channel = flight_channel(self.engine, queue);
            warnings_wait |= queue->waiting[TOPIC_WARNING] > 0;
            if (channel && size_of(queue))
                plan(queue, channel);
        }
    }
    /* A watch may have raised one while no channel carried warnings. */
    if (!warnings_wait)
        warnings_retract(self.engine);
    wake();
}

static void restore(void *, struct stored_queue key, int topic, int64_t count, int64_t last)
{
    if (topic >= 0 && topic < TOPIC_COUNT)
        queue_named(key)->waiting[topic] = count;
    self.seq = MAX(self.seq, last);
}

void queue_start(struct engine *engine)
{
    self.engine = engine;
    self.timer = evtimer_new(loop_base(), dispatch, nullptr);
    store_queues(store_db(engine->store), restore, nullptr);
    queue_configured();
}

void queue_stop(void)
{
    if (self.timer)
        event_free(self.timer);
    self.timer = nullptr;
    struct outlet *outlet;
    struct entry *entry;
    LL_FOREACH (self.outlets, outlet)
        ENTRIES_EACH(entry, outlet)
    flight_abandon(entry->queue.flight);
}

void queue_free(void)
{
    struct outlet *outlet, *next_outlet;
    struct entry *entry, *next;
    LL_FOREACH_SAFE (self.outlets, outlet, next_outlet) {
        entry = outlet->entries;
        HASH_CLEAR(hh, outlet->entries);
        for (; entry; entry = next) {
            next = entry->hh.next;
            free(entry->queue.reader);
            free(entry->queue.error);
            free(entry);
        }
        free(outlet->name);
        free(outlet);
    }
    self.outlets = nullptr;
}

struct channel_health queue_health(const char *channel)
{
    const struct outlet *outlet = outlet_named(channel);
    struct channel_health health = {.delivered = outlet->delivered, .failed = outlet->failed};
    const struct entry *entry;
    ENTRIES_EACH(entry, outlet)
    {
        health.waiting += size_of(&entry->queue);
        health.failing += entry->queue.error != nullptr;
        health.error = health.error ? health.error : entry->queue.error;
    }
    return health;
}
