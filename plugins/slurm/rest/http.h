/* Calls to slurmrestd. The token goes to the configured URL and nowhere else: no redirect is
 * followed, no proxy is used, and no text that leaves this module holds it. */
#pragma once

#include "common/error.h"
#include "plugins/slurm/rest/reply.h"

#include <stdint.h>

/* Checks the options url, token_file, ca_file and user. */
int http_configure(struct error *err);
/* Reads the token file again. */
int http_renew(struct error *err);
/* The `user` option, or else the user that the token names, or "". */
const char *http_user(void);

struct request {
    const char *method; /* nullptr is GET */
    const char *path, *body;
    const struct listing *listing;
    int64_t patience; /* 0 is whatever is left of the call */
    bool repeatable;  /* harmless twice until the call's deadline, as any with no `method` is */
};

struct response {
    long status;   /* 0 if there was no answer */
    int code;      /* Slurm's first error number, or 0 */
    json_t *tree;  /* nullptr unless the body was whole JSON; the caller releases it */
    bool repeated; /* a first try was dropped, and may have taken effect */
};

/* Gives 0 only for status 200 with whole JSON that reports no error. `response` is always set. */
int http_call(const struct request *request, struct response *response, struct error *err);
/* Appends text that is safe in a path or a query. */
void http_escape(struct buffer *out, const char *text);
