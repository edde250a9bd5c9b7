#include "client/route.h"

#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SEND_SECONDS = 30 };

struct route {
    char *places[3];
    size_t count;
    const char *answered;
};

static void add_place(struct route *route, char *place)
{
    if (place)
        route->places[route->count++] = place;
}

struct route *route_create(const struct call *call)
{
    struct route *route = mem_alloc(sizeof(*route));
    const char *named =
        call_has(call, "socket") ? call_text(call, "socket") : getenv("QWARDEN_SOCKET");
    if (!text_equal(named, "")) {
        add_place(route, mem_copy(named));
        return route;
    }
    add_place(route, path_runtime_socket());
    add_place(route, path_state_file("sock"));
    add_place(route, mem_copy(SYSTEM_SOCKET));
    return route;
}

void route_destroy(struct route *route)
{
    for (size_t i = 0; i < route->count; i++)
        free(route->places[i]);
    free(route);
}

/* Sets errno. */
static int connect_to(const struct sockaddr *address, socklen_t length)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    struct timeval patience = {.tv_sec = SEND_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    if (connect(fd, address, length) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int connect_path(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!memccpy(address.sun_path, path, '\0', sizeof(address.sun_path))) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return connect_to((struct sockaddr *)&address, sizeof(address));
}

int route_connect(struct route *route, struct error *err)
{
    if (route->answered) {
        int fd = connect_path(route->answered);
        return fd >= 0 ? fd
                       : error_set(err, "no daemon answers at %s (%s)", route->answered,
                                   strerror(errno));
    }
    error_format(err, "no daemon answers at");
    for (size_t i = 0; i < route->count; i++) {
        int fd = connect_path(route->places[i]);
        if (fd >= 0) {
            route->answered = route->places[i];
            return fd;
        }
        error_format(err, "%s%s %s%s%s%s", err->text, i ? " or" : "", route->places[i],
                     errno == ENOENT ? "" : " (", errno == ENOENT ? "" : strerror(errno),
                     errno == ENOENT ? "" : ")");
    }
    return error_set(err,
                     "%s. Start one for your own jobs with `qwardend &`, which needs neither root "
                     "nor a configuration, or name another with --socket or QWARDEN_SOCKET.",
                     err->text);
}

const char *route_name(const struct route *route)
{
    return route->answered;
}
