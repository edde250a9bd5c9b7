/* Who a uid is, and what they may see and do. The directory may be slow, so it is asked on a
 * thread. */
#pragma once

#include "daemon/config/config.h"

#include <uthash.h>

/* A plain value, which threads may be handed. */
struct caller {
    int64_t uid;
    char name[256];
    bool admin, reader; /* an admin is a reader too */
};

/* Lasts as long as `people`. */
struct person {
    int64_t uid;
    size_t connections, unsent;
    int64_t asked; /* monotonic; 0 if never */
    char *name, **groups;
    UT_hash_handle hh;
};

struct people *people_new(void);
/* Finishes the look-ups under way. */
void people_free(struct people *people);
struct person *people_get(struct people *people, int64_t uid);
/* Calls `done`, at once or later, when the person's name and groups are known and recent. */
void people_resolve(struct people *people, struct person *person, void (*done)(void *arg),
                    void *arg);
/* `own_uid` is the daemon's. */
struct caller person_caller(const struct person *person, const struct config *config,
                            int64_t own_uid);

/* The one access filter. */
bool caller_sees(const struct caller *caller, int64_t uid, const char *user);
