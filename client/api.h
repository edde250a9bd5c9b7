/* Requests to the daemon. A reply belongs to the call, and lasts until its next request.
 * Unless it says otherwise, a function ends the process on a fault, with the daemon's sentence
 * and the exit status that suits it. */
#pragma once

#include "client/call.h"
#include "client/http.h"

/* GET `path` with the call's ids and its `query` flags as parameters. */
json_t *api_get(struct call *call, const char *path);
/* Any request. It takes over `body`, which may be nullptr. */
json_t *api_ask(struct call *call, const char *method, const char *target, json_t *body);
/* The same, for a reply that is not JSON or is too large to parse in one piece. */
struct buffer *api_fetch(struct call *call, const char *method, const char *target, json_t *body);
/* As api_fetch with no deadline, but the caller reads and destroys the stream. */
struct http *api_stream(struct call *call, const char *method, const char *target, json_t *body);
/* After api_fetch: hands over each object of the reply's array `name` in turn, and gives the rest
 * of the reply. One tree of 50,000 jobs would take ten times the memory of their text. */
json_t *api_take_rows(struct call *call, const char *name,
                      void (*take)(void *context, const json_t *row), void *context);
/* With --json, prints the last reply and gives true. */
bool api_print_json(struct call *call);
void api_destroy(struct api *api);

/* The target that api_get would ask for, for the caller to free. */
struct buffer target_of(const struct call *call, const char *path);
/* Appends to a target: percent-encoded text; a parameter, unless `value` is nullptr; the call's
 * `query` flags. */
void target_encode(struct buffer *target, const char *text);
void target_add(struct buffer *target, const char *name, const char *value);
void target_add_number(struct buffer *target, const char *name, int64_t value);
void target_add_flags(struct buffer *target, const struct call *call);

/* For commands that outlast a fault. Both give the HTTP status, or -1 where no whole reply came,
 * and a sentence unless it is 200. `deadline` is on the clock of monotonic_now. */
int api_try(struct call *call, const char *method, const char *target, const json_t *body,
            int64_t deadline, struct error *err);
/* With 200 the caller reads and destroys *stream. */
int api_try_stream(struct call *call, const char *target, struct http **stream, struct error *err);
json_t *api_reply(struct call *call);
/* Whether the same request may succeed later: a daemon that did answer is now away or busy. */
bool api_may_recover(const struct call *call, int status);
int api_exit_status(int status);
