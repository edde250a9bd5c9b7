/* The JSON of the things that several endpoints give. Each writes members into an open object. */
#pragma once

#include "daemon/engine/cluster.h"
#include "daemon/store/actions.h"
#include "daemon/store/changes.h"

/* nullptr-terminated. A mask has a bit for each, in this order. */
extern const char *const job_field_names[];
#define ALL_FIELDS UINT32_MAX

void render_job(struct buffer *out, const struct job *job, uint32_t fields);
/* As whole objects, into an open array. */
void render_jobs(struct buffer *out, struct job *const *jobs, size_t count, uint32_t fields);
void render_change(struct buffer *out, const struct stored_change *change);
/* A store_change_visitor that adds an object to the buffer's open array. */
void render_history_entry(void *out, const struct stored_change *change);
void render_action(struct buffer *out, const struct stored_action *action);
void render_ruling(struct buffer *out, const struct job *job, const struct ruling *ruling);

/* "" gives null. */
void render_text(struct buffer *out, const char *key, const char *text);
/* From milliseconds. */
void render_seconds(struct buffer *out, const char *key, int64_t duration);
void render_seconds_if(struct buffer *out, const char *key, bool known, int64_t duration);
