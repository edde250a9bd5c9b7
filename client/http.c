/* A body counts as whole only where its length or its last chunk says so. */
#include "client/http.h"

#include "client/stop.h"
#include "common/duration.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIECE_MAX = 1 << 16, LINE_LENGTH = 1024, HEAD_MAX = 1 << 16 };

struct http {
    int fd, read_errno;
    int64_t deadline;
    void (*waiting)(int seconds);
    FILE *in;
    struct buffer head;
    bool chunked;
    int64_t left; /* of the body, or of this chunk */
    char space[PIECE_MAX];
};

/* As poll. */
static int await_bytes(const struct http *http)
{
    sigset_t none;
    sigemptyset(&none);
    for (int seconds = 0;;) {
        int64_t left = MAX(http->deadline - monotonic_now(), 0);
        int64_t span = http->waiting ? MIN(left, SECOND) : left;
        struct timespec patience = {span / SECOND, span % SECOND * 1000000};
        int ready = ppoll(&(struct pollfd){.fd = http->fd, .events = POLLIN}, 1, &patience, &none);
        if (!ready && http->waiting && span < left)
            http->waiting(++seconds);
        else if (ready >= 0 || errno != EINTR || stop_signal())
            return ready;
    }
}

static ssize_t read_in_time(void *cookie, char *bytes, size_t size)
{
    struct http *http = cookie;
    int ready = await_bytes(http);
    ssize_t got = ready > 0 ? read(http->fd, bytes, size) : -1;
    if (got < 0)
        http->read_errno = ready ? errno : ETIMEDOUT;
    return got;
}

struct http *http_create(int fd, int64_t deadline, void (*waiting)(int seconds))
{
    struct http *http = mem_alloc(sizeof(*http));
    http->fd = fd;
    http->deadline = deadline;
    http->waiting = waiting;
    http->in = fopencookie(http, "r", (cookie_io_functions_t){.read = read_in_time});
    if (!http->in)
        abort();
    setvbuf(http->in, http->space, _IOFBF, sizeof(http->space));
    return http;
}

void http_destroy(struct http *http)
{
    if (!http)
        return;
    fclose(http->in);
    close(http->fd);
    buffer_free(&http->head);
    free(http);
}

static int cut_off(const struct http *http, struct error *err)
{
    if (http->read_errno == ETIMEDOUT)
        return error_set(err, "it did not answer in time");
    return error_set(err, "%s",
                     http->read_errno ? strerror(http->read_errno) : "it closed the connection");
}

static bool read_line(struct http *http, char line[LINE_LENGTH])
{
    return fgets(line, LINE_LENGTH, http->in) && !ferror(http->in) && !feof(http->in);
}

const char *http_header(const struct http *http, const char *name)
{
    char *start = mem_printf("\n%s: ", name);
    const char *at = strcasestr(http->head.data, start);
    at = at ? at + strlen(start) : nullptr;
    free(start);
    return at;
}

int64_t http_header_number(const struct http *http, const char *name)
{
    const char *value = http_header(http, name);
    return value ? strtoll(value, nullptr, 10) : -1;
}

/* A refusal can arrive before the request is all sent, so only reading reports a fault. */
static void send_all(int fd, const char *bytes, size_t length)
{
    for (ssize_t sent; length && (sent = send(fd, bytes, length, MSG_NOSIGNAL)) > 0; length -= sent)
        bytes += sent;
}

int http_ask(struct http *http, const char *method, const char *target, const char *headers,
             const char *body, struct error *err)
{
    char *request = mem_printf(
        "%s %s HTTP/1.1\r\nHost: localhost\r\n%s%sContent-Length: %zu\r\n\r\n%s", method, target,
        headers, *body ? "Content-Type: application/json\r\n" : "", strlen(body), body);
    send_all(http->fd, request, strlen(request));
    free(request);

    for (char line[LINE_LENGTH] = ""; strcmp(line, "\r\n") != 0; buffer_puts(&http->head, line))
        if (http->head.length > HEAD_MAX || !read_line(http, line))
            return cut_off(http, err);
    const char *head = buffer_text(&http->head);
    http->chunked = http_header(http, "Transfer-Encoding");
    http->left = http->chunked ? 0 : http_header_number(http, "Content-Length");
    if (strncmp(head, "HTTP/1.", strlen("HTTP/1.")) != 0 || http->left < 0)
        return error_set(err, "its reply is not that of qwardend");
    return (int)strtol(head + strcspn(head, " "), nullptr, 10);
}

int http_read(struct http *http, struct buffer *body, struct error *err)
{
    if (http->chunked && !http->left) {
        char line[LINE_LENGTH], *end;
        do
            if (!read_line(http, line))
                return cut_off(http, err);
        while (*line == '\r');
        http->left = strtoll(line, &end, 16);
        if (end == line || http->left < 0)
            return error_set(err, "its reply is not that of qwardend");
    }
    if (!http->left)
        return 0;
    size_t size = MIN(http->left, PIECE_MAX);
    buffer_reserve(body, size);
    if (fread(body->data + body->length, 1, size, http->in) < size)
        return cut_off(http, err);
    body->length += size;
    http->left -= size;
    return 1;
}
