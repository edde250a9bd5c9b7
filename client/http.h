/* One HTTP exchange with the daemon. libcurl takes several times longer to load than a whole
 * command takes to run, and libevent 2.1's client cannot use a Unix socket. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <stdint.h>

struct http;

/* Takes over the connected `fd`. Reading gives up at `deadline`, on the clock of monotonic_now,
 * or when a signal asks for a stop; signals are unblocked while it waits. `waiting` may be nullptr;
 * it is called after each second without a byte. */
struct http *http_create(int fd, int64_t deadline, void (*waiting)(int seconds));
void http_destroy(struct http *http);

/* Sends a request and gives the status of the reply, or -1. `headers` are whole lines. */
int http_ask(struct http *http, const char *method, const char *target, const char *headers,
             const char *body, struct error *err);
/* Where the value of a header starts in the head of the reply, or nullptr. */
const char *http_header(const struct http *http, const char *name);
/* The number in a header of the reply, or -1. */
int64_t http_header_number(const struct http *http, const char *name);
/* Appends the next piece of the body. Gives 1, 0 at its proper end, or -1. */
int http_read(struct http *http, struct buffer *body, struct error *err);
