/* An owner's rules and labels. A watch is immutable and counted; jobs share it. */
#pragma once

#include "daemon/policy/policy.h"

enum { LABELS_MAX = 32, LABEL_SIZE_MAX = 256, WATCH_SIZE_MAX = 16384 };

struct watch {
    int refs;
    struct policy policy; /* its `values` is nullptr where there are only labels */
    char *labels;         /* a JSON object, or nullptr */
};

/* From a request. Either object may be nullptr. A label may be null, to remove it in a merge. */
struct watch *watch_new(const json_t *settings, const json_t *labels, struct error *err);
/* From the store. Either text may be nullptr. */
struct watch *watch_load(const char *settings, const char *labels);
/* Lays `next` over `old`, which may be nullptr. `bound` drops the labels that are null. */
struct watch *watch_merge(const struct watch *old, const struct watch *next, bool bound,
                          struct error *err);
/* The labels that it would leave on a job, for the caller to free; nullptr for none. */
char *watch_labels(const struct watch *watch);
/* Both accept nullptr. */
struct watch *watch_hold(struct watch *watch);
void watch_release(struct watch *watch);
