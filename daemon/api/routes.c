#include "daemon/api/routes.h"

#include "common/text.h"

#include <event2/http.h>

static const struct route *const tables[] = {
    jobs_routes,   why_routes,    actions_routes, wait_routes,    events_routes,  watches_routes,
    brakes_routes, health_routes, output_routes,  insight_routes, service_routes,
};

static const char *method_of(struct evhttp_request *http)
{
    switch (evhttp_request_get_command(http)) {
    case EVHTTP_REQ_GET:
        return "GET";
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "";
    }
}

/* What follows the route's own path, or nullptr if the path is another's. */
static const char *tail_of(const struct route *route, const char *path)
{
    size_t length = strlen(route->path);
    bool fits = strncmp(path, route->path, length) == 0 &&
                (!path[length] || route->path[length - 1] == '/');
    return fits ? path + length : nullptr;
}

static void run(struct request *request, const struct route *route, const char *tail)
{
    if (route->access == FOR_ADMINS && !request->caller.admin) {
        request_fail(request, STATUS_FORBIDDEN, "only an admin may do this");
    } else if (route->access == FOR_READERS && !request->caller.reader) {
        request_fail(request, STATUS_FORBIDDEN, "only an admin or a reader may do this");
    } else {
        request->tail = evhttp_uridecode(tail, 0, nullptr);
        request_read(request, route->params);
        if (!request_refused(request))
            route->handle(request);
    }
}

void routes_dispatch(struct request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request->http));
    const char **paths = nullptr, *method = nullptr;
    size_t count = 0;
    path = path ? path : "";
    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const struct route *route = tables[i]; route->path; route++) {
            const char *tail = tail_of(route, path);
            if (tail && text_equal(route->method, method_of(request->http))) {
                free(paths);
                run(request, route, tail);
                return;
            }
            method = tail ? route->method : method;
            APPEND(paths, count) = route->path;
        }
    }
    APPEND(paths, count) = nullptr;
    struct error err;
    if (method)
        error_format(&err, "%.80s does not take this method; try %s", path, method);
    else
        error_unknown(&err, "path", path, paths);
    free(paths);
    request_fail(request, method ? STATUS_METHOD : STATUS_MISSING, "%s", err.text);
}
