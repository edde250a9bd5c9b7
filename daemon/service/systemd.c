#include "daemon/service/systemd.h"

#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { FEEDS_PER_TIMEOUT = 4, SEND_SECONDS = 1 };

static struct {
    const char *path;
    struct event *feed;
} self;

void systemd_tell(const char *state)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = self.path ? strlen(self.path) : 0;
    if (!length || length > sizeof(address.sun_path))
        return;
    memcpy(address.sun_path, self.path, length);
    if (*self.path == '@')
        *address.sun_path = '\0';
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = SEND_SECONDS},
               sizeof(struct timeval));
    if (fd < 0 || sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
                         offsetof(struct sockaddr_un, sun_path) + length) < 0)
        log_warning("cannot reach the service manager at %s: %s", self.path, strerror(errno));
    if (fd >= 0)
        close(fd);
}

void systemd_ready(const char *status)
{
    char *state = mem_printf("READY=1\nSTATUS=%s", status);
    systemd_tell(state);
    free(state);
}

void systemd_reloading(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char *state =
        mem_printf("RELOADING=1\nMONOTONIC_USEC=%lld", now.tv_sec * 1000000LL + now.tv_nsec / 1000);
    systemd_tell(state);
    free(state);
}

static void feed(evutil_socket_t, short, void *)
{
    systemd_tell("WATCHDOG=1");
}

void systemd_start(void)
{
    const char *timeout = getenv("WATCHDOG_USEC"), *watched = getenv("WATCHDOG_PID");
    int64_t microseconds, pid;
    self.path = getenv("NOTIFY_SOCKET");
    if (!timeout || !text_number(timeout, &microseconds) || !microseconds ||
        (watched && (!text_number(watched, &pid) || pid != getpid())))
        return;
    struct timeval interval = loop_interval(MAX(microseconds / 1000 / FEEDS_PER_TIMEOUT, 1));
    self.feed = event_new(loop_base(), -1, EV_PERSIST, feed, nullptr);
    event_add(self.feed, &interval);
}

void systemd_stop(void)
{
    if (self.feed)
        event_free(self.feed);
    self.feed = nullptr;
}
