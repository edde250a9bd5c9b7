/* Watches on their way to a job. A wish binds once, and only to a job of the user who placed it.
 * It takes a job that has ended only after a poll that began later than the wish, since the id may
 * be a newer job's by now. */
#pragma once

#include "daemon/engine/names.h"
#include "daemon/store/state.h"

enum { WISHES_PER_USER = 100000 };

struct wish {
    char *id, *user;
    int64_t uid;
    struct cluster *cluster; /* nullptr for whichever turns out to have the id */
    struct watch *watch;
    int64_t placed;         /* monotonic */
    int64_t after;          /* no poll before this wall time, in seconds, has missed the job */
    int64_t before;         /* a job submitted after this wall time is not the one meant */
    bool restored, sighted; /* it is from before a restart; its task has been seen in a range */
    int64_t looks, first_poll;
    struct wish *prev, *next;
    UT_hash_handle hh;
    char key[];
};

struct wishes *wishes_new(void);
void wishes_free(struct wishes *wishes);
void wishes_restore(struct engine *engine, const struct stored_watch *stored);

/* Who wishes for what. */
struct wisher {
    int64_t uid;
    const char *user, *id;
    struct cluster *cluster; /* may be nullptr */
};

/* Whether the watch can be merged into what the id has already. */
int wishes_check(struct engine *engine, const struct wisher *wisher, const struct watch *watch,
                 struct error *err);
/* Returns the cluster if it has bound at once, else nullptr. */
struct cluster *wishes_place(struct engine *engine, const struct wisher *wisher,
                             struct watch *watch);
/* Takes the user's rules off the id, and returns how many wishes and jobs had some. */
size_t wishes_remove(struct engine *engine, const struct wisher *wisher);

/* After a poll: binds those that can be, and drops those that have had their time. */
void wishes_bind(struct engine *engine);
/* Adds to a look the ids that polls have not shown. */
void wishes_seek(struct cluster *cluster, struct buffer *jobs);

/* The user's unbound wish for the id; with a nullptr cluster, on any. */
struct wish *wishes_find(const struct engine *engine, const struct wisher *wisher);
/* All of them, through `next`. */
const struct wish *wishes_first(const struct engine *engine);
size_t wishes_count(const struct engine *engine, int64_t uid);
