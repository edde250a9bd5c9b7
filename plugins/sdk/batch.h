/* poll, look and act for a scheduler that is reached through its commands. The plugin says how to
 * read jobs and how to send one order; this decides when. */
#pragma once

#include "plugins/sdk/listing.h"
#include "plugins/sdk/plugin.h"
#include "plugins/sdk/reasons.h"

#define BATCH_OPTIONS "bin_dir", "reasons", "hold", "history_interval", "lag"

enum order {
    ORDER_CANCEL = ACT_CANCEL,
    ORDER_REQUEUE = ACT_REQUEUE,
    ORDER_SIGNAL = ACT_SIGNAL,
    ORDER_HOLD,
    ORDER_RELEASE,
};

struct batch {
    const char *name;
    const char *const *options;           /* BATCH_OPTIONS and its own; nullptr-terminated */
    const char *cancel_command, *some_id; /* for a check, which asks history about that id */
    const char *const *settings;          /* see command_setup */
    const struct reason *reasons;
    const char *eligible;    /* the native state of a job that may start at any moment */
    const char *const *held; /* the native states that ORDER_HOLD leads to; nullptr-terminated */
    size_t recall_size;      /* how many jobs of one owner `recall` takes at once */
    int64_t recall_interval; /* the default of `history_interval` */
    int grain;               /* the seconds to which a command may round times down, or 0 */

    /* Reads its own options. */
    int (*hello)(const struct plugin_config *config, struct error *err);
    /* Adds its own checks to `reachable`, `visible`, `cancel` and `accounting`. May be nullptr. */
    void (*check)(bool reachable, int poll_seconds);
    /* Whether the id names one job or group, and is safe on a command line. */
    bool (*id_valid)(const char *id);
    /* Reads these jobs or groups afresh, or with `count` 0 all. Fails unless a job that is left out
     * is truly not listed. */
    int (*read)(const char *const *ids, size_t count, struct listing *jobs, struct error *err);
    /* Hands over what history has on these ids, whoever's they were. Returns -1 if asking again
     * may help, and 1, with a sentence too, if history is not to be had here. */
    int (*recall)(const char *const *ids, size_t count, job_sink *sink, void *context,
                  struct error *err);
    /* Sends one order for a job just read. Unless the outcome is RESULT_SENT, `err` says why. */
    enum plugin_outcome (*send)(enum order order, const char *signal, const struct job_facts *job,
                                struct error *err);
};

/* As plugin_main. Each poll starts with no plugin_warning. */
int batch_main(const struct batch *batch);

/* In hello: these leave `value` as it is if the option is absent. */
int batch_switch(const char *option, bool *value, struct error *err);
int batch_path(const char *option, const char **value, struct error *err);
int batch_duration(const char *option, int64_t *value, struct error *err);

/* Whether an entry of `users` can go on a command line as a user's name. */
bool batch_is_name(const char *user);
