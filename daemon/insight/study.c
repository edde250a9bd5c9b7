#include "daemon/insight/study.h"

#include "daemon/base/loop.h"

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <sys/socket.h>
#include <utlist.h>

enum { STUDIES_PER_USER = 4, STUDIES_OF_USERS = 16, PROGRESS_EVERY_MS = 250 };

static struct study *studies;

static void destroy(struct study *study)
{
    if (study->timer) {
        event_free(study->timer);
        DL_DELETE(studies, study);
    }
    buffer_free(&study->out);
    study->ops->destroy(study);
}

static void next_step(struct study *study);

static void drained(void *arg)
{
    struct study *study = arg;
    if (study->sending) {
        study->sending = false;
        next_step(study);
    }
}

static void stream(struct study *study, const char *type, struct buffer *piece)
{
    if (!study->streaming)
        request_stream_start(study->request, type, nullptr, nullptr);
    study->streaming = true;
    request_stream(study->request, piece, drained);
}

static void tell_progress(evutil_socket_t, short, void *arg)
{
    struct study *study = arg;
    if (study->replying || study->abandoned)
        return;
    struct buffer line = {};
    buffer_printf(&line, "{\"progress\":%g}\n", study->progress / 1000.0);
    stream(study, "application/x-ndjson", &line);
    loop_after(study->timer, PROGRESS_EVERY_MS);
}

/* Once a part of the reply is out, only a broken connection can say that it is not whole. */
static void fail(struct study *study)
{
    struct request *request = study->request;
    if (!study->streaming) {
        request_fail(request, study->status, "%s", study->fault.text);
        return;
    }
    if (study->replying) {
        struct evhttp_connection *http = evhttp_request_get_connection(request->http);
        shutdown(bufferevent_getfd(evhttp_connection_get_bufferevent(http)), SHUT_RDWR);
    } else {
        struct buffer line = {};
        emit_object(&line, nullptr);
        emit_text(&line, "error", study->fault.text);
        emit_number(&line, "status", study->status);
        buffer_puts(&line, "}\n");
        request_stream(request, &line, drained);
    }
    request_stream_end(request);
}

static void run_step(struct db *db, void *arg)
{
    struct study *study = arg;
    if (!study->abandoned)
        study->ops->step(study, db);
}

static void step_done(void *arg, const char *error)
{
    struct study *study = arg;
    if (error) {
        study->status = STATUS_UNAVAILABLE;
        error_format(&study->fault, "%s", error);
    }
    if (study->abandoned) {
        request_fail(study->request, STATUS_BAD, "the client has left");
    } else if (study->status) {
        fail(study);
    } else if (study->finished && !study->streaming) {
        request_reply_as(study->request, STATUS_OK, study->ops->type, &study->out);
    } else if (study->finished) {
        if (study->out.length)
            stream(study, study->ops->type, &study->out);
        request_stream_end(study->request);
    } else if (study->out.length) {
        study->replying = study->sending = true;
        stream(study, study->ops->type, &study->out);
        return;
    } else {
        next_step(study);
        return;
    }
    destroy(study);
}

static void next_step(struct study *study)
{
    store_read(study->request->engine->store, LANE_LONG, run_step, step_done, study);
}

static void left(void *arg)
{
    struct study *study = arg;
    study->abandoned = true;
    if (study->sending)
        step_done(study, nullptr);
}

/* Other users cannot crowd out an admin or a reader. */
static bool is_crowded(const struct caller *caller)
{
    int own = 0, users = 0;
    for (const struct study *study = studies; study; study = study->next) {
        own += study->request->caller.uid == caller->uid && !study->abandoned;
        users += !study->request->caller.reader;
    }
    return own >= STUDIES_PER_USER || (!caller->reader && users >= STUDIES_OF_USERS);
}

void study_start(struct study *study, const struct study_ops *ops, struct request *request)
{
    study->ops = ops;
    study->request = request;
    bool tell = request_number(request, "progress", 0);
    if (request_refused(request)) {
        destroy(study);
    } else if (is_crowded(&request->caller)) {
        request_fail(request, STATUS_TOO_MANY,
                     "too many long requests are under way; ask again when one has ended");
        destroy(study);
    } else {
        study->timer = evtimer_new(loop_base(), tell_progress, study);
        DL_APPEND(studies, study);
        if (tell)
            loop_after(study->timer, PROGRESS_EVERY_MS);
        request_park(request, left, study);
        next_step(study);
    }
}
