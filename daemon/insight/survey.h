/* A study that goes through the history of each job that its caller may see, as history stood when
 * it began. It reads the parameters `since`, `cluster`, `user` and `queue`. */
#pragma once

#include "daemon/insight/study.h"
#include "daemon/insight/trace.h"

struct survey;

/* All but `destroy` run on a thread. */
struct survey_ops {
    /* Called once the timelines are loaded. It may fail the study. */
    void (*begin)(struct survey *survey);
    /* Whether the history of the trace's `job` is worth reading. nullptr wants all. */
    bool (*wants)(struct survey *survey, const struct trace *trace);
    /* The trace has at least one step. */
    void (*visit)(struct survey *survey, const struct trace *trace);
    /* Adds members to the open object of the reply. */
    void (*end)(struct survey *survey, struct db *db, struct buffer *out);
    /* Frees the struct of which the survey is the first member. */
    void (*destroy)(struct survey *survey);
};

struct survey {
    struct study study;
    int64_t since;
    json_t *clusters; /* the names asked for, as list_allows takes them */
    struct timelines lines;

    const struct survey_ops *ops;
    const json_t *users, *queues;
    struct past past;
    uint8_t *chosen; /* a bit for each job from past.first_job on */
    int64_t next, total, done;
};

/* As study_start. */
void survey_start(struct survey *survey, const struct survey_ops *ops, struct request *request);
/* Whether the caller may see, and has asked for, what belongs to this owner. */
bool survey_wants(const struct survey *survey, int64_t uid, const char *user);

static inline size_t survey_line_index(const struct survey *survey, const struct timeline *line)
{
    return line - survey->lines.items;
}
