#include "daemon/api/socket.h"

#include "daemon/base/files.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int clear_the_way(int fd, const struct sockaddr_un *address, struct error *err)
{
    const char *path = address->sun_path;
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return error_set(err, "%s exists, and is not a socket", path);
    if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 || errno == EAGAIN)
        return error_set(err, "another daemon is listening on %s", path);
    if (errno != ECONNREFUSED || unlink(path) < 0)
        return error_set(err, "cannot replace %s: %s", path, strerror(errno));
    return 0;
}

int socket_listen(const char *path, bool for_everyone, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof(address.sun_path))
        return error_set(err, "the socket's path %s is longer than %zu bytes", path,
                         sizeof(address.sun_path) - 1);
    memcpy(address.sun_path, path, strlen(path));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set(err, "cannot make a socket: %s", strerror(errno));
    if (files_make_parents(path, for_everyone ? 0755 : 0700, err) == 0 &&
        clear_the_way(fd, &address, err) == 0) {
        if (bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
            chmod(path, for_everyone ? 0666 : 0600) == 0 && listen(fd, 4096) == 0)
            return fd;
        error_format(err, "cannot listen on %s: %s", path, strerror(errno));
    }
    close(fd);
    return -1;
}

int socket_listen_tcp(const struct listener *listener, struct error *err)
{
    const int on = 1;
    int fd = socket(listener->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Connections inherit these. Keep-alives find the waiter whose host has gone. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&listener->address, listener->size) == 0 &&
        listen(fd, 4096) == 0)
        return fd;
    error_format(err, "cannot listen on %s: %s", listener->text, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}
