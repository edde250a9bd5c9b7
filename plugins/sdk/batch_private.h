/* What batch.c, batch_look.c and batch_act.c share. */
#pragma once

#include "plugins/sdk/batch.h"

struct batch_setup {
    const struct batch *scheduler;
    const struct plugin_config *config;
    bool hold;
    int64_t recall_interval;
};

extern struct batch_setup batch_setup;

/* Starts the clock of a request, so that it can fail before the daemon kills it. */
void batch_begin(void);
/* Whether so much of the request's time is left that more work may be started. */
bool batch_has_time(void);
/* Reads the jobs of these entries that have valid ids. */
int batch_read(const struct job_ref *refs, size_t count, struct listing *jobs, struct error *err);
bool batch_same_owner(const struct job_facts *a, const struct job_facts *b);
/* The last second that a printed time may stand for. */
int64_t batch_latest(int64_t time);
/* Whether two records of one id are the same job, and not a recycled id. */
bool batch_same_job(const struct job_facts *a, const struct job_facts *b);

/* These fit struct plugin. */
int batch_look(const struct job_ref *refs, size_t count, struct error *err);
int batch_act(enum plugin_act act, const char *signal, const struct job_ref *refs, size_t count,
              struct error *err);

/* Releases the hold, if the job is in one that a cancel decided at `intent` may have placed. */
bool batch_undo_hold(const struct job_facts *job, int64_t intent);
/* Releases the holds that earlier cancels have left. */
void batch_settle_holds(void);
