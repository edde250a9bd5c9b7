/* Turns a scheduler's sentences about why a job waits into one stable code and one verdict. */
#pragma once

#include "common/job.h"

enum reason_scope {
    SCOPE_JOB,   /* about the job itself: it decides alone */
    SCOPE_HOST,  /* about some hosts: the most hopeful one wins */
    SCOPE_ASIDE, /* counts only where there is no other, such as hosts it was never meant for */
};

struct reason {
    const char *code;
    enum verdict verdict;
    enum reason_scope scope;
    const char *pattern; /* a glob for the wording without its host count and closing mark */
};

/* In hello. `table` ends in a row of zeros; of two equal reasons its earlier one names the code.
 * `site` is nullptr or the `reasons` option, which maps globs or codes to verdicts. */
int reasons_setup(const char *scheduler, const struct reason *table, const json_t *site,
                  struct error *err);

/* `why` points into this struct and into the text that was judged. */
struct judgement {
    struct job_why why;
    bool of_job; /* a reason about the job itself decided */
    char code[160], evidence[400];
};

/* Judges sentences that end in a semicolon or a newline. If there is none, or one is not
 * recognised, the verdict is no worse than `waiting`. Host reasons never add up to `doomed`. */
void reasons_judge(const char *text, struct judgement *judgement);

/* Whether `a` is further from a cancel than `b`. Nothing is further than `waiting`. */
bool verdict_is_safer(enum verdict a, enum verdict b);
