/* Reads one JSON reply as it arrives, and never holds more than one element of its long list. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

struct listing {
    const char *key;            /* of the list, in either case */
    const char *const *members; /* to keep of each element, nullptr-terminated; nullptr for all */
    void (*take)(const json_t *element, void *context);
    void *context;
};

struct reply;

/* `listing` may be nullptr, and must outlive the reply. */
struct reply *reply_new(const struct listing *listing);
void reply_free(struct reply *reply);
/* False once the reply is known to be broken. */
bool reply_feed(struct reply *reply, const char *bytes, size_t length);
/* The rest of the reply, with the list empty, for the caller to release. nullptr if the reply was
 * broken or cut short. Every number is a real, since some pass 64 bits, and invalid UTF-8 has
 * become U+FFFD. */
json_t *reply_finish(struct reply *reply);
