/* Accepts connections, names their callers and keeps each within bounds. */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/api/connection.h"
#include "daemon/api/routes.h"
#include "daemon/api/socket.h"
#include "daemon/base/loop.h"
#include "daemon/service/remote.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum {
    HEAD_MAX = 1 << 20,
    BODY_MAX = 1 << 20,
    CONNECTIONS_PER_USER = 4096,
    UNNAMED_PER_DOOR = 256,
    UNSENT_PER_USER = 256 << 20,
    SURPLUS = 32,             /* connections past a cap that are still told why they are refused */
    SPARE_DESCRIPTORS = 2048, /* for plugins, readers, couriers and the database */
};

/* How long a connection over TCP may stay open with no credential accepted. */
constexpr int64_t UNNAMED_FOR = 30 * SECOND;

static void forget_deadline(struct connection *connection)
{
    if (connection->unnamed)
        event_free(connection->unnamed);
    connection->unnamed = nullptr;
}

static void on_deadline(evutil_socket_t, short, void *connection)
{
    evhttp_connection_free(((struct connection *)connection)->http);
}

static void closed(struct evhttp_connection *, void *arg)
{
    struct connection *connection = arg;
    struct request *request = connection->request;
    forget_deadline(connection);
    connection_set_unsent(connection, 0);
    connection->person->connections--;
    connection->api->connection_count--;
    DL_DELETE(connection->api->connections, connection);
    free(connection);
    if (!request)
        return;
    /* libevent frees an unanswered request only if the fault was not the client's. */
    if (!evhttp_request_get_connection(request->http))
        evhttp_request_free(request->http);
    request->http = nullptr;
    request->connection = nullptr;
    if (request->left)
        request->left(request->left_arg);
}

/* libevent refuses a malformed or oversized request by itself, with a page of HTML. This sends a
 * sentence in its place, and shuts the socket so that the page cannot follow. */
static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
    struct connection *connection = arg;
    char line[] = "HTTP/1.1 400";
    const char *status = line + strlen("HTTP/1.1 ");
    if (!change->n_added || change->orig_size || connection->replying)
        return;
    struct evbuffer_iovec first;
    if (evbuffer_peek(output, -1, nullptr, &first, 1) > 0 && first.iov_len >= strlen(line))
        memcpy(line, first.iov_base, strlen(line));
    if (*status == '1')
        return;
    bool large = strcmp(status, "413") == 0;
    const char *body = large
                           ? "{\"error\":\"the body is larger than 1 MiB\"}\n"
                           : "{\"error\":\"this is not an HTTP request that can be served, or its "
                             "head is larger than 1 MiB\"}\n";
    char *reply =
        mem_printf("HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %zu"
                   "\r\nConnection: close\r\n\r\n%s",
                   large ? "413 Content Too Large" : "400 Bad Request", strlen(body), body);
    int fd = bufferevent_getfd(connection->stream);
    send(fd, reply, strlen(reply), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_WR);
    free(reply);
}

/* How far past its bounds a new connection is. Others cannot crowd out root and the daemon's user.
 */
static int64_t excess(const struct connection *connection)
{
    const struct api *api = connection->api;
    bool trusted = connection->person->uid == 0 || connection->person->uid == api->engine->uid;
    int64_t total = (int64_t)api->connection_max - (trusted ? SURPLUS : 3 * SURPLUS);
    int64_t own = trusted ? CONNECTIONS_PER_USER : MIN(CONNECTIONS_PER_USER, total / 2);
    if (connection->person->uid < 0)
        own = MIN(UNNAMED_PER_DOOR, total / 8);
    return MAX((int64_t)api->connection_count - total,
               (int64_t)connection->person->connections - own);
}

/* libevent has no call for a new connection, so this runs just after it has made one's stream. */
static void accepted(evutil_socket_t, short, void *arg)
{
    struct connection *connection = arg;
    struct api *api = connection->api;
    struct bufferevent *stream = connection->stream;
    bufferevent_getcb(stream, nullptr, nullptr, nullptr, (void **)&connection->http);
    enum door_kind door = connection->door->kind;
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (!connection->http ||
        (door == DOOR_SOCKET &&
         getsockopt(bufferevent_getfd(stream), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)) {
        if (connection->http)
            evhttp_connection_free(connection->http);
        free(connection);
        bufferevent_decref(stream);
        return;
    }
    /* Until they are named, all who come through one door count as one person, who is nobody. */
    connection->person = people_get(api->people, door == DOOR_SOCKET ? peer.uid : -(int64_t)door);
    if (door != DOOR_SOCKET) {
        connection->unnamed = evtimer_new(loop_base(), on_deadline, connection);
        loop_after(connection->unnamed, UNNAMED_FOR);
    }
    connection->person->connections++;
    api->connection_count++;
    DL_APPEND(api->connections, connection);
    evhttp_connection_set_closecb(connection->http, closed, connection);
    evbuffer_add_cb(bufferevent_get_output(stream), on_output, connection);
    connection->surplus = excess(connection) > 0;
    if (excess(connection) > SURPLUS)
        evhttp_connection_free(connection->http);
    bufferevent_decref(stream);
}

static struct bufferevent *new_stream(struct event_base *base, void *door)
{
    struct connection *connection = mem_alloc(sizeof(*connection));
    connection->door = door;
    connection->api = connection->door->api;
    connection->stream = bufferevent_socket_new(base, -1, 0);
    bufferevent_setwatermark(connection->stream, EV_READ, 0, HEAD_MAX + BODY_MAX);
    bufferevent_set_max_single_write(connection->stream, 1 << 20);
    bufferevent_incref(connection->stream);
    event_base_once(base, -1, EV_TIMEOUT, accepted, connection, nullptr);
    return connection->stream;
}

/* Ends the request if it is not to be served. */
static bool turn_away(struct request *request)
{
    if (!request->connection)
        request_fail(request, STATUS_BAD, "the client has left");
    else if (request->connection->surplus)
        request_fail(request, STATUS_TOO_MANY, "there are too many open connections; close some");
    else if (request->person->unsent > UNSENT_PER_USER)
        request_fail(request, STATUS_TOO_MANY, "too many of your answers are still unread");
    else
        return false;
    return true;
}

static void resolved(void *arg)
{
    struct request *request = arg;
    request_refresh(request);
    if (!turn_away(request))
        routes_dispatch(request);
}

static void authenticated(struct request *request, int64_t uid)
{
    struct connection *connection = request->connection;
    forget_deadline(connection);
    connection_set_unsent(connection, 0);
    connection->person->connections--;
    request->person = connection->person = people_get(request->api->people, uid);
    connection->person->connections++;
    connection->surplus = excess(connection) > 0;
    people_resolve(request->api->people, request->person, resolved, request);
}

static void serve_metrics(struct request *request)
{
    if (text_equal(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request->http)), "/metrics")) {
        loop_after(request->connection->unnamed, UNNAMED_FOR);
        request->caller = (struct caller){.uid = request->person->uid, .reader = true};
        routes_dispatch(request);
    } else {
        request_fail(request, STATUS_MISSING, "this port serves only /metrics");
    }
}

static void on_request(struct evhttp_request *http, void *arg)
{
    struct api *api = arg;
    struct connection *connection;
    /* The newest is the likeliest. */
    for (connection = api->connections->prev;
         connection->http != evhttp_request_get_connection(http);)
        connection = connection->prev;
    struct request *request = mem_alloc(sizeof(*request));
    request->api = api;
    request->engine = api->engine;
    request->person = connection->person;
    request->connection = connection;
    request->http = http;
    connection->request = request;
    if (connection->door->kind == DOOR_SOCKET)
        people_resolve(api->people, connection->person, resolved, request);
    else if (turn_away(request))
        return;
    else if (connection->door->kind == DOOR_REMOTE)
        remote_authenticate(api->remote, request, authenticated);
    else
        serve_metrics(request);
}

static size_t raise_descriptor_limit(void)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_max, MAX(limit.rlim_cur, 65536));
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

static int open_door(struct api *api, enum door_kind kind, int fd)
{
    if (fd < 0)
        return -1;
    struct door *door = &api->doors[kind];
    *door = (struct door){api, kind, evhttp_new(loop_base())};
    evhttp_set_allowed_methods(door->http, UINT16_MAX);
    evhttp_set_max_headers_size(door->http, HEAD_MAX);
    evhttp_set_max_body_size(door->http, BODY_MAX);
    evhttp_set_flags(door->http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_timeout(door->http, IDLE_SECONDS);
    evhttp_set_bevcb(door->http, new_stream, door);
    evhttp_set_gencb(door->http, on_request, api);
    evhttp_accept_socket(door->http, fd);
    return 0;
}

static int open_port(struct api *api, enum door_kind kind, const struct listener *listener,
                     struct error *err)
{
    return listener->text ? open_door(api, kind, socket_listen_tcp(listener, err)) : 0;
}

struct api *api_new(struct engine *engine, struct error *err)
{
    const struct config *config = engine->config;
    int fd = socket_listen(config->socket, config->file != nullptr, err);
    if (fd < 0)
        return nullptr;
    struct api *api = mem_alloc(sizeof(*api));
    api->engine = engine;
    api->path = mem_copy(config->socket);
    api->people = people_new();
    api->remote = config->remote.text ? remote_new() : nullptr;
    size_t descriptors = raise_descriptor_limit();
    api->connection_max = descriptors - MIN(SPARE_DESCRIPTORS, descriptors / 4);
    open_door(api, DOOR_SOCKET, fd);
    if (open_port(api, DOOR_REMOTE, &config->remote, err) == 0 &&
        open_port(api, DOOR_METRICS, &config->metrics, err) == 0)
        return api;
    api_close(api);
    api_free(api);
    return nullptr;
}

void api_changed(struct api *api)
{
    wait_wake(api);
    events_wake(api);
}

void api_close(struct api *api)
{
    if (!api)
        return;
    unlink(api->path);
    for (struct door *door = api->doors; door < api->doors + DOOR_COUNT; door++)
        if (door->http)
            evhttp_free(door->http);
    remote_free(api->remote);
}

void api_free(struct api *api)
{
    if (!api)
        return;
    people_free(api->people);
    free(api->path);
    free(api->config_error);
    free(api);
}
