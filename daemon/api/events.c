/* GET /v1/events. Each follower reads from the store at its own pace, one piece at a time, so a
 * slow one costs no more memory than a fast one. */
#include "daemon/api/render.h"
#include "daemon/api/routes.h"

#include <stdio.h>
#include <utlist.h>

enum { PIECE = 1000 };

struct follower {
    struct api *api;
    struct request *request;
    int64_t after, until; /* it has been sent all up to `after`, and is being read up to `until` */
    int64_t first, rows;
    bool follow, started, reading, sending, pruned;
    struct buffer piece;
    struct follower *prev, *next;
};

static void follower_free(struct follower *follower)
{
    DL_DELETE(follower->api->followers, follower);
    buffer_free(&follower->piece);
    free(follower);
}

static void add_event(void *arg, const struct stored_change *change)
{
    struct follower *follower = arg;
    if (change->seq > follower->until)
        return;
    follower->after = change->seq;
    follower->rows++;
    if (change->quiet || !caller_sees(&follower->request->caller, change->uid, change->user))
        return;
    struct buffer *out = &follower->piece;
    emit_object(out, nullptr);
    emit_number(out, "seq", change->seq);
    emit_text(out, "cluster", change->cluster);
    emit_text(out, "id", shown_id(change->id, change->tasks).text);
    emit_text(out, "user", change->user);
    render_change(out, change);
    buffer_puts(out, "}\n");
}

static void read_piece(struct db *db, void *arg)
{
    struct follower *follower = arg;
    follower->rows = 0;
    follower->pruned = !store_events(db, follower->after, PIECE, add_event, follower);
    if (follower->rows < PIECE)
        follower->after = follower->until;
}

static void pump(void *arg);

static void drained(void *arg)
{
    ((struct follower *)arg)->sending = false;
    pump(arg);
}

static void piece_read(void *arg, const char *error)
{
    struct follower *follower = arg;
    struct request *request = follower->request;
    follower->reading = false;
    if (error || follower->pruned || !request->connection) {
        if (follower->started)
            request_stream_end(request);
        else if (error)
            request_fail(request, STATUS_UNAVAILABLE, "%s", error);
        else
            request_fail(request, STATUS_GONE, "changes after %lld have been pruned",
                         (long long)follower->first);
        follower_free(follower);
        return;
    }
    if (!follower->started) {
        char first[24];
        snprintf(first, sizeof(first), "%lld", (long long)follower->first);
        request_stream_start(request, "application/x-ndjson", "Qwarden-After", first);
        follower->started = true;
    }
    follower->sending = follower->piece.length > 0;
    if (follower->sending)
        request_stream(request, &follower->piece, drained);
    else
        pump(follower);
}

static void pump(void *arg)
{
    struct follower *follower = arg;
    struct request *request = follower->request;
    struct store *store = request->engine->store;
    if (follower->reading || (follower->sending && request->connection))
        return;
    bool caught_up = follower->started && follower->after == store_last_change(store);
    if (!request->connection || (caught_up && !follower->follow)) {
        request_stream_end(request);
        follower_free(follower);
    } else if (!caught_up) {
        follower->reading = true;
        follower->until = store_last_change(store);
        request_refresh(request);
        store_read(store, LANE_SHORT, read_piece, piece_read, follower);
    }
}

void events_wake(struct api *api)
{
    struct follower *follower, *next;
    DL_FOREACH_SAFE (api->followers, follower, next)
        pump(follower);
}

static void get_events(struct request *request)
{
    int64_t last = store_last_change(request->engine->store);
    int64_t after = request_number(request, "after", last);
    bool follow = request_number(request, "follow", 1);
    if (request_refused(request))
        return;
    if (after > last) {
        request_fail(request, STATUS_GONE, "this database has no change %lld; its last is %lld",
                     (long long)after, (long long)last);
        return;
    }
    struct follower *follower = mem_alloc(sizeof(*follower));
    *follower = (struct follower){
        .api = request->api, .request = request, .after = after, .first = after, .follow = follow};
    DL_APPEND(request->api->followers, follower);
    request_park(request, pump, follower);
    pump(follower);
}

const struct route events_routes[] = {
    {"GET", "/v1/events", FOR_ANYONE, PARAMS("after", "follow"), get_events},
    {},
};
