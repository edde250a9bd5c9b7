/* The parser of `llq -l` and `llsummary -l`. It reads any stream to its end, so fmemopen serves as
 * well as a command. A failure's sentence follows the command's name: "llq printed ...". */
#pragma once

#include "plugins/loadleveler/step.h"

#include <stdio.h>

/* The sink may change the step. 0, or -1 to end the parse. */
typedef int step_sink(void *context, struct step *step, struct error *err);

struct outline {
    size_t steps;
    int64_t counted;  /* by the closing line, or -1 if the output does not end in one */
    bool no_jobs;     /* it said that there is no job status to report */
    char remark[300]; /* the last other line before the first step */
};

/* Users' text can forge a step here: it then shows as `repeats`, or as more steps than counted.
 * Fails only if the sink does. */
int parse_steps(FILE *from, step_sink *sink, void *context, struct outline *outline,
                struct error *err);
