#include "client/route.h"

#include "client/print.h"
#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SEND_SECONDS = 30, KEEPALIVE_SECONDS = 60 };

struct route {
    char *places[3];
    size_t count;
    const char *answered;
    char *host, *port; /* set for a server, whose one place is then only its name */
    uid_t daemon_uid;
};

static void add_place(struct route *route, char *place)
{
    if (place)
        route->places[route->count++] = place;
}

static uid_t find_account(const char *name)
{
    int64_t number;
    if (text_number(name, &number) && number < (uid_t)-1)
        return number;
    const struct passwd *account = getpwnam(name);
    if (!account)
        fail(EXIT_USAGE,
             "this host knows no user '%s'; give the daemon's account as USER@HOST or UID@HOST",
             name);
    return account->pw_uid;
}

/* [USER@]HOST[:PORT], where HOST may be an IPv6 address in brackets. */
static void set_server(struct route *route, const char *text)
{
    const char *at = strrchr(text, '@'), *place = at ? at + 1 : text;
    const char *host = place + (*place == '[');
    int length = (int)strcspn(host, *place == '[' ? "]" : ":/");
    const char *rest = host + length + (host[length] == ']');
    int64_t port = 1;
    if (!length || (*place == '[' && !host[length]) ||
        (*rest && (*rest != ':' || !text_number(rest + 1, &port))) || port < 1 || port > UINT16_MAX)
        fail(EXIT_USAGE, "the server '%s' is not [USER@]HOST[:PORT]", text);
    char *account = at ? mem_printf("%.*s", (int)(at - text), text) : mem_copy(DEFAULT_ACCOUNT);
    route->daemon_uid = find_account(account);
    free(account);
    route->host = mem_printf("%.*s", length, host);
    route->port = mem_copy(*rest ? rest + 1 : DEFAULT_PORT);
    add_place(route, mem_printf("%s%s", place, *rest ? "" : ":" DEFAULT_PORT));
}

struct route *route_create(const struct call *call)
{
    const char *path = call_text(call, "socket"), *server = call_text(call, "server");
    if (path && server)
        fail(EXIT_USAGE, "give --socket or --server, not both");
    if (!path && !server) {
        path = getenv("QWARDEN_SOCKET");
        server = getenv("QWARDEN_SERVER");
    }
    struct route *route = mem_alloc(sizeof(*route));
    if (!text_equal(path, ""))
        add_place(route, mem_copy(path));
    else if (!text_equal(server, ""))
        set_server(route, server);
    if (route->count)
        return route;
    add_place(route, path_runtime_socket());
    add_place(route, path_state_file("sock"));
    add_place(route, mem_copy(SYSTEM_SOCKET));
    return route;
}

void route_destroy(struct route *route)
{
    for (size_t i = 0; i < route->count; i++)
        free(route->places[i]);
    free(route->host);
    free(route->port);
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
    int cause = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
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

static int connect_server(struct route *route, struct error *err)
{
    struct addrinfo *found;
    int fd = -1, fault = getaddrinfo(route->host, route->port,
                                     &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (fault)
        return error_set(err, "cannot find the host %s: %s", route->host, gai_strerror(fault));
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        if ((fd = connect_to(each->ai_addr, each->ai_addrlen)) < 0)
            error_format(err, "no daemon answers at %s (%s)", route->places[0], strerror(errno));
    freeaddrinfo(found);
    if (fd < 0)
        return -1;
    /* A stream of events may be silent for good, and so may a host that has died. */
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    route->answered = route->places[0];
    return fd;
}

int route_connect(struct route *route, struct error *err)
{
    if (route->host)
        return connect_server(route, err);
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

bool route_is_remote(const struct route *route, uid_t *daemon_uid)
{
    *daemon_uid = route->daemon_uid;
    return route->host;
}
