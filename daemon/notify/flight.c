/* A flight waits for the disk, reads on a thread, then sends. So a notice is never sent before its
 * cause is on disk, and may be sent twice if the daemon ends just after its delivery. The
 * configuration may be reloaded between any two steps. */
#include "daemon/notify/flight.h"

#include "common/duration.h"
#include "daemon/base/log.h"
#include "daemon/engine/docket.h"
#include "daemon/notify/send.h"
#include "daemon/notify/warnings.h"

constexpr int64_t KEPT_FOR = 3 * DAY;

struct flight {
    struct engine *engine;
    struct queue *queue;
    void (*landed)(struct queue *queue, bool sent, const char *error); /* nullptr once abandoned */
    int64_t seq;
    size_t detail; /* how many notices of one topic a message can show */
    struct delivery *delivery;

    /* The reading thread fills these. */
    struct stored_notice *rows;
    size_t row_count;
    struct {
        int64_t fresh, expired, last_expired, overflow;
        size_t kept;
    } topics[TOPIC_COUNT];
};

const struct channel *flight_channel(const struct engine *engine, const struct queue *queue)
{
    const struct channel *channel = config_channel(engine->config, queue->channel);
    return channel && !channel->domain == !*queue->reader ? channel : nullptr;
}

static void flight_free(struct flight *flight)
{
    for (struct stored_notice *row = flight->rows; row < flight->rows + flight->row_count; row++) {
        const char *texts[] = {row->line, row->json, row->cluster, row->id, row->receipt};
        for (size_t i = 0; i < COUNT(texts); i++)
            free((char *)texts[i]);
    }
    free(flight->rows);
    free(flight);
}

static void land(struct flight *flight, bool sent, const char *error)
{
    if (flight->landed)
        flight->landed(flight->queue, sent, error);
    flight_free(flight);
}

static void delivered(void *arg, const char *error)
{
    struct flight *flight = arg;
    struct queue *queue = flight->queue;
    for (int topic = 0; !error && topic < TOPIC_COUNT; topic++) {
        if (flight->topics[topic].fresh)
            store_drop_notices(flight->engine->store, queue_key(queue), topic, flight->seq);
        queue->waiting[topic] -= flight->topics[topic].fresh;
        queue->overflow[topic] -= flight->topics[topic].overflow;
    }
    for (size_t i = 0; !error && i < flight->row_count; i++)
        if (flight->rows[i].decisive)
            docket_delivered(flight->engine, flight->rows[i].receipt);
    land(flight, !error, error);
}

static void take_row(void *arg, const struct stored_notice *row)
{
    struct flight *flight = arg;
    if (row->topic < 0 || row->topic >= TOPIC_COUNT)
        return;
    if (!row->receipt && !flight->topics[row->topic].fresh &&
        wall_now() - row->time * SECOND > KEPT_FOR) {
        flight->topics[row->topic].expired++;
        flight->topics[row->topic].last_expired = row->seq;
        return;
    }
    flight->topics[row->topic].fresh++;
    if (!row->receipt && (!row->line || flight->topics[row->topic].kept++ >= flight->detail))
        return;
    struct stored_notice *copy = &APPEND(flight->rows, flight->row_count);
    *copy = *row;
    copy->line = mem_copy(row->line);
    copy->json = mem_copy(row->json);
    copy->cluster = mem_copy(row->cluster);
    copy->id = mem_copy(row->id);
    copy->receipt = mem_copy(row->receipt);
}

static void read_rows(struct db *db, void *arg)
{
    struct flight *flight = arg;
    store_notices(db, queue_key(flight->queue), flight->seq, take_row, flight);
}

static void drop_expired(struct flight *flight, int topic)
{
    struct queue *queue = flight->queue;
    if (!flight->topics[topic].expired)
        return;
    log_warning("notify %s: gave up on %lld notice%s that had waited for %s", queue->channel,
                (long long)flight->topics[topic].expired,
                flight->topics[topic].expired == 1 ? "" : "s", duration_text(KEPT_FOR).text);
    store_drop_notices(flight->engine->store, queue_key(queue), topic,
                       flight->topics[topic].last_expired);
    queue->waiting[topic] -= flight->topics[topic].expired;
}

static void add_row(struct flight *flight, struct stored_notice *row, struct message *message)
{
    struct queue *queue = flight->queue;
    const struct job *job =
        row->receipt ? warning_stands(flight->engine, row, queue->reader) : nullptr;
    if (!row->receipt || job) {
        message_add(message, row->line, row->json, row->cluster, job ? JOB_ID(job) : nullptr);
        return;
    }
    store_drop_notice(flight->engine->store, queue_key(queue), row->topic, row->seq);
    row->decisive = false;
    queue->waiting[row->topic]--;
    flight->topics[row->topic].fresh--;
}

static void rows_read(void *arg, const char *error)
{
    struct flight *flight = arg;
    struct queue *queue = flight->queue;
    const struct channel *channel =
        flight->landed ? flight_channel(flight->engine, queue) : nullptr;
    if (!channel || error) {
        land(flight, false, error);
        return;
    }
    struct message *message = message_new(channel->kind);
    for (size_t i = 0; i < flight->row_count; i++)
        add_row(flight, &flight->rows[i], message);
    bool empty = true;
    for (int topic = 0; topic < TOPIC_COUNT; topic++) {
        drop_expired(flight, topic);
        flight->topics[topic].overflow = queue->overflow[topic];
        int64_t count = flight->topics[topic].fresh + queue->overflow[topic];
        message_count(message, topic, count);
        empty &= !count;
    }
    if (empty)
        land(flight, false, nullptr);
    else
        flight->delivery = send_message(channel, queue->reader, message, delivered, flight);
    message_free(message);
}

static void saved(void *arg, bool ok)
{
    struct flight *flight = arg;
    if (ok && flight->landed)
        store_read(flight->engine->store, LANE_SHORT, read_rows, rows_read, flight);
    else
        land(flight, false, "the database cannot be written");
}

struct flight *flight_start(struct engine *engine, struct queue *queue, int64_t seq,
                            void (*landed)(struct queue *queue, bool sent, const char *error))
{
    struct flight *flight = mem_alloc(sizeof(*flight));
    *flight = (struct flight){.engine = engine,
                              .queue = queue,
                              .landed = landed,
                              .seq = seq,
                              .detail = message_detail(flight_channel(engine, queue)->kind)};
    store_sync(engine->store, saved, flight);
    return flight;
}

void flight_abandon(struct flight *flight)
{
    if (!flight)
        return;
    flight->landed = nullptr;
    if (flight->delivery) {
        send_stop(flight->delivery);
        flight_free(flight);
    }
}
