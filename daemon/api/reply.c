/* The answers to requests. */
#include "daemon/api/connection.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdarg.h>
#include <stdio.h>

static const struct timeval idle = {IDLE_SECONDS, 0}, stall = {STALL_SECONDS, 0};

void connection_set_unsent(struct connection *connection, size_t bytes)
{
    connection->person->unsent += bytes - connection->unsent;
    connection->unsent = bytes;
}

static void release(const void *data, size_t, void *)
{
    free((void *)data);
}

static void hand_over(struct evbuffer *to, struct buffer *from)
{
    size_t length = from->length;
    if (length)
        evbuffer_add_reference(to, buffer_take(from), length, release, nullptr);
}

static void add_header(struct request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request->http), name, value);
}

static void completed(struct evhttp_request *, void *arg)
{
    struct connection *connection = arg;
    connection->replying = false;
    connection_set_unsent(connection, 0);
    bufferevent_set_timeouts(connection->stream, &idle, &stall);
}

/* Frees the request, and returns what is left to be answered, if the client is still there. */
static struct evhttp_request *detach(struct request *request)
{
    struct evhttp_request *http = request->http;
    if (request->connection) {
        request->connection->request = nullptr;
        evhttp_request_set_on_complete_cb(http, completed, request->connection);
    }
    json_decref(request->params);
    free(request->tail);
    free(request);
    return http;
}

static void begin(struct request *request, const char *type)
{
    request->connection->replying = true;
    bufferevent_set_timeouts(request->connection->stream, nullptr, &stall);
    add_header(request, "Content-Type", type);
    if (request->connection->surplus)
        add_header(request, "Connection", "close");
}

void request_reply_as(struct request *request, int status, const char *type, struct buffer *body)
{
    if (request->connection) {
        begin(request, type);
        connection_set_unsent(request->connection, body->length);
        if (evhttp_request_get_command(request->http) != EVHTTP_REQ_HEAD)
            hand_over(evhttp_request_get_output_buffer(request->http), body);
    }
    struct connection *connection = request->connection;
    struct evhttp_request *http = detach(request);
    if (http)
        evhttp_send_reply(http, status, status == STATUS_TOO_MANY ? "Too Many Requests" : nullptr,
                          nullptr);
    /* Or a client that has closed only its sending side would have the answer cut short. */
    if (connection)
        bufferevent_disable(connection->stream, EV_READ);
    buffer_free(body);
}

void request_reply(struct request *request, struct buffer *json)
{
    buffer_puts(json, "\n");
    request_reply_as(request, STATUS_OK, "application/json", json);
}

void request_fail(struct request *request, int status, const char *format, ...)
{
    struct error err;
    va_list args;
    va_start(args, format);
    vsnprintf(err.text, sizeof(err.text), format, args);
    va_end(args);
    struct buffer json = {};
    emit_object(&json, nullptr);
    emit_text(&json, "error", err.text);
    buffer_puts(&json, "}\n");
    request_reply_as(request, status, "application/json", &json);
}

struct deferred {
    struct request *request;
    struct buffer json;
};

static void saved(void *arg, bool ok)
{
    struct deferred *deferred = arg;
    if (ok)
        request_reply(deferred->request, &deferred->json);
    else
        request_fail(deferred->request, STATUS_UNAVAILABLE,
                     "this is in force, but would not survive a restart: the database cannot be "
                     "written at present");
    buffer_free(&deferred->json);
    free(deferred);
}

void request_reply_saved(struct request *request, struct buffer *json)
{
    struct deferred *deferred = mem_alloc(sizeof(*deferred));
    *deferred = (struct deferred){request, *json};
    *json = (struct buffer){};
    store_sync(request->engine->store, saved, deferred);
}

void request_park(struct request *request, void (*left)(void *arg), void *arg)
{
    request->left = left;
    request->left_arg = arg;
    if (!request->connection)
        return;
    /* Only a read shows that the client has left. libevent must not be handed what is read, since
     * it ends the process over bytes that come before its answer. */
    struct bufferevent *stream = request->connection->stream;
    bufferevent_data_cb on_write;
    bufferevent_event_cb on_event;
    void *http;
    bufferevent_getcb(stream, nullptr, &on_write, &on_event, &http);
    bufferevent_setcb(stream, nullptr, on_write, on_event, http);
    bufferevent_set_timeouts(stream, nullptr, &stall);
    bufferevent_enable(stream, EV_READ);
}

void request_refresh(struct request *request)
{
    request->caller = person_caller(request->person, request->engine->config, request->engine->uid);
}

void request_stream_start(struct request *request, const char *type, const char *header,
                          const char *value)
{
    begin(request, type);
    if (header)
        add_header(request, header, value);
    evhttp_send_reply_start(request->http, STATUS_OK, nullptr);
}

static void piece_sent(struct evhttp_connection *, void *arg)
{
    struct connection *connection = arg;
    connection_set_unsent(connection, 0);
    if (connection->request)
        connection->drained(connection->request->left_arg);
}

void request_stream(struct request *request, struct buffer *piece, void (*drained)(void *arg))
{
    struct evbuffer *bytes = evbuffer_new();
    request->connection->drained = drained;
    connection_set_unsent(request->connection, piece->length);
    hand_over(bytes, piece);
    evhttp_send_reply_chunk_with_cb(request->http, bytes, piece_sent, request->connection);
    evbuffer_free(bytes);
}

void request_stream_end(struct request *request)
{
    struct evhttp_request *http = detach(request);
    if (http)
        evhttp_send_reply_end(http);
}
