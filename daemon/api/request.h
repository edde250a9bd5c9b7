/* One request, from the moment its caller is known until it is answered. Every request must get
 * exactly one of the calls that are marked as ending it, even if its client has left. */
#pragma once

#include "common/emit.h"
#include "daemon/api/api.h"
#include "daemon/api/people.h"

enum {
    STATUS_OK = 200,
    STATUS_BAD = 400,
    STATUS_FORBIDDEN = 403,
    STATUS_MISSING = 404,
    STATUS_METHOD = 405,
    STATUS_CONFLICT = 409,
    STATUS_GONE = 410,
    STATUS_TOO_LARGE = 413,
    STATUS_TOO_MANY = 429,
    STATUS_UNAVAILABLE = 503,
};

struct request {
    struct api *api;
    struct engine *engine;
    struct person *person;
    struct caller caller;
    json_t *params; /* of the query and the body together */
    char *tail;     /* the path after a route that ends in a slash, decoded */
    struct error fault;

    struct connection *connection; /* nullptr once the client has left */
    struct evhttp_request *http;
    void (*left)(void *arg);
    void *left_arg;
};

/* These read a parameter. A bad one is noted, so that a handler reads all, then asks once:
 *     if (request_refused(request)) return;  */
const char *request_text(struct request *request, const char *name);
int64_t request_number(struct request *request, const char *name, int64_t otherwise);
int64_t request_duration(struct request *request, const char *name, int64_t otherwise);
/* An array of strings that lasts as long as the request, or nullptr. With `split`, commas outside
 * brackets divide values. */
const json_t *request_list(struct request *request, const char *name, bool split);
/* The same, with each value among the nullptr-terminated `known`. */
const json_t *request_choices(struct request *request, const char *name, const char *const *known);
/* The cluster that `cluster` names, or nullptr. It may be one that only the database knows. */
struct cluster *request_cluster(struct request *request);
struct cluster *request_find_cluster(struct request *request, const char *name);
/* Notes a fault of the handler's own finding. */
PRINTF(2, 3) void request_fault(struct request *request, const char *format, ...);
/* Ends the request with 400 if a fault has been noted. */
bool request_refused(struct request *request);
/* Whether a nullptr list or one of its strings allows the text. */
bool list_allows(const json_t *list, const char *text);

/* These end the request. They take the buffer's bytes. */
void request_reply(struct request *request, struct buffer *json);
void request_reply_as(struct request *request, int status, const char *type, struct buffer *body);
PRINTF(3, 4) void request_fail(struct request *request, int status, const char *format, ...);
/* Replies once all that has been written is on disk, and with 503 if that fails. */
void request_reply_saved(struct request *request, struct buffer *json);

/* Lifts the time-outs for an answer that may take long. `left`, which may be nullptr, is called if
 * the client leaves; the request must still be ended. */
void request_park(struct request *request, void (*left)(void *arg), void *arg);
/* Works out the caller's rights again, as a long request must. */
void request_refresh(struct request *request);
/* An answer in pieces; `header` may be nullptr. `drained` is called when a piece is sent, unless
 * the client has left. */
void request_stream_start(struct request *request, const char *type, const char *header,
                          const char *value);
void request_stream(struct request *request, struct buffer *piece, void (*drained)(void *arg));
/* Ends the request. */
void request_stream_end(struct request *request);

/* For server.c: reads the query and the body. `known` is nullptr-terminated, or nullptr for any. */
void request_read(struct request *request, const char *const *known);
