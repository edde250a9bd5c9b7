/* What several commands show. */
#pragma once

#include "client/call.h"
#include "client/table.h"

extern const struct column job_columns[];
#define JOB_COLUMN_FIELDS                                                                          \
    "cluster,id,user,name,state,verdict,reason,evidence,submitted,started,ended,nodes,findings,"   \
    "stale,ending"
/* Rules that are due or running, each with its job. */
extern const struct column due_columns[];

/* For a rule: when it is due, and what holds it back. */
void write_hindrance(struct buffer *cell, const json_t *rule);
void write_due(struct buffer *cell, const json_t *rule);
/* Says in a line that a list was cut short, if the reply's `more` is true. */
void remark_more(const json_t *reply);
void say_pauses(const json_t *reply);
void say_breakers(const json_t *reply);
/* Appends where a job or an event stands, as in `pending (Resources, queued)`. */
void write_standing(struct buffer *out, const json_t *job);

/* Sends DELETE to `path` for the call's ids, and says how many things went. */
int run_removal(struct call *call, const char *path, const char *one, const char *many);
