/* The job record of docs/plugin-protocol.md, in two halves: the facts, and why it waits. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

/* Both enums are stored by number: add to their ends only. */
enum job_state {
    STATE_UNSEEN,
    STATE_PENDING,
    STATE_STARTING,
    STATE_RUNNING,
    STATE_SUSPENDED,
    STATE_UNKNOWN,
    STATE_COMPLETED,
    STATE_FAILED,
    STATE_TIMEOUT,
    STATE_INTERRUPTED,
    STATE_CANCELLED,
    STATE_LOST,
};

/* From the most hopeful to the least. */
enum verdict {
    VERDICT_NONE,
    VERDICT_QUEUED,
    VERDICT_WAITING,
    VERDICT_TRANSIENT,
    VERDICT_BLOCKED,
    VERDICT_DOOMED,
};

/* Indexed by the enums, and nullptr-terminated. VERDICT_NONE is "". */
extern const char *const state_names[];
extern const char *const verdict_names[];

static inline bool state_is_final(enum job_state state)
{
    return state >= STATE_COMPLETED;
}

enum { JOB_ID_MAX = 255 };

/* Unset text is nullptr or "", and an unset number is 0, except for the three in JOB_FACTS_INIT. */
struct job_facts {
    const char *id, *group, *tasks, *leader, *protected;
    const char *user, *account, *queue, *qos, *name, *workdir;
    const char *native_state, *cancelled_by, *nodes, *stdout_path, *stderr_path;
    int64_t uid, task, exit_code;
    int64_t attempt, submitted, started, ended, time_limit, node_count;
    enum job_state state;
};

#define JOB_FACTS_INIT ((struct job_facts){.uid = -1, .task = -1, .exit_code = -1})

struct job_why {
    const char *reason, *detail, *evidence;
    enum verdict verdict;
    bool expected_start;
};

/* A copy owns its text, in which unset is always "". It is immutable and counted; the counts are
 * not atomic. Hold and release take copies only, and release accepts nullptr. */
const struct job_facts *job_facts_copy(const struct job_facts *facts);
const struct job_facts *job_facts_hold(const struct job_facts *copy);
void job_facts_release(const struct job_facts *copy);
const struct job_why *job_why_copy(const struct job_why *why);
const struct job_why *job_why_hold(const struct job_why *copy);
void job_why_release(const struct job_why *copy);

bool job_facts_equal(const struct job_facts *a, const struct job_facts *b);
bool job_why_equal(const struct job_why *a, const struct job_why *b);

/* Write the fields that are set into an open object. Overlong text is cut and ends in "...". */
void job_facts_emit(struct buffer *out, const struct job_facts *facts);
void job_why_emit(struct buffer *out, const struct job_why *why);

/* The text points into `object`. */
int job_facts_read(const json_t *object, struct job_facts *facts, struct error *err);
int job_why_read(const json_t *object, struct job_why *why, struct error *err);

/* Printable ASCII with no space or slash, no leading dash, and within JOB_ID_MAX. */
bool job_id_valid(const char *id);
