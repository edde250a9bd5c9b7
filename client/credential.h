/* Proof of who asks, for a daemon on another host, and proof that the daemon is who answers. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* The most that a target and a body may have together. */
enum { CREDENTIAL_REQUEST_MAX = 256 << 10 };

struct credential {
    char nonce[33];
    char *header; /* a whole line, for the caller to free */
};

/* Binds a request to the peer of `fd`, in a MUNGE credential that only `daemon_uid` can decode. */
int credential_make(struct credential *credential, int fd, uid_t daemon_uid, const char *method,
                    const char *target, const char *body, struct error *err);
/* Whether the value of a reply's Qwarden-Proof, which may be nullptr, shows that it was decoded. */
bool credential_is_proven(const struct credential *credential, const char *proof);
