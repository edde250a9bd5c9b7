/* The message loop that every C plugin shares; docs/plugin-protocol.md has the meaning of it all.
 * A plugin is one process for one cluster, so the kit keeps its state to itself. Calls that return
 * int give 0, or -1 with a sentence in `err`, which voids all that the call has sent. */
#pragma once

#include "common/job.h"

struct plugin_config {
    const char *cluster;
    bool privileged;
    int timeout;              /* seconds until the daemon kills a call */
    const char *const *users; /* nullptr-terminated; empty for everyone */
    const json_t *options;
};

/* A job as the daemon last had it. */
struct job_ref {
    struct job_facts facts;
    struct job_why why;
    int64_t intent, after; /* 0 where absent */
};

enum plugin_act { ACT_CANCEL, ACT_REQUEUE, ACT_SIGNAL };

struct plugin {
    const char *const *options; /* nullptr-terminated */
    int lag, grain;
    /* Checks the options and calls plugin_reason for each code; never calls the scheduler.
     * `config` lasts as long as the process. */
    int (*hello)(const struct plugin_config *config, struct error *err);
    /* Calls plugin_job for every listed job, or plugin_unchanged, which `full` forbids. */
    int (*poll)(bool full, struct error *err);
    /* These two get at least one job. `signal` is a name such as "USR1", for ACT_SIGNAL. */
    int (*look)(const struct job_ref *jobs, size_t count, struct error *err);
    int (*act)(enum plugin_act act, const char *signal, const struct job_ref *jobs, size_t count,
               struct error *err);
    int (*check)(int poll_seconds, struct error *err);
};

/* Serves requests until stdin closes; returns the exit status. Stdout is the kit's from then on:
 * whatever a library prints there goes to stderr. */
int plugin_main(const struct plugin *plugin);

/* In hello. */
void plugin_reason(const char *code);
/* In hello: the option's text, or nullptr if it is absent. Fails if it is not one value. */
int plugin_option(const char *name, const char **value, struct error *err);
/* In hello: names the option that the error about to be returned is about. Returns -1. */
int plugin_blame(const char *option);

/* In poll and look. Fills in `user` from `uid` or the reverse, and drops the jobs of users who are
 * not in `users`. A malformed id, or one given twice in a poll, fails the call. */
void plugin_job(const struct job_facts *facts, const struct job_why *why);
/* In poll: the list is as it was. */
void plugin_unchanged(void);

enum plugin_outcome { RESULT_ABSENT, RESULT_UNSURE, RESULT_SENT, RESULT_SPARED, RESULT_FAILED };

/* In look and act. `text` may be nullptr. */
void plugin_result(const char *id, enum plugin_outcome outcome, const char *text);
/* In check. `remedy` may be nullptr. */
void plugin_check(const char *name, bool ok, const char *text, const char *remedy);

/* At any time; each goes out with every poll until it is changed. nullptr clears it. */
void plugin_warning(const char *text);
void plugin_cluster_name(const char *name);
void plugin_domain(const char *name);
