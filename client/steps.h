/* What `why`, `report` and `try` show of a job's output. `run` is the reply's member, or null. */
#pragma once

#include "client/plot.h"

#include <jansson.h>

/* The steps whose times are known, for the caller to free. */
struct point *steps_points(const json_t *run, size_t *count);
/* Each appends nothing if there is nothing to show. */
void write_sparkline(struct buffer *out, const json_t *run);
void write_usual_speed(struct buffer *out, const json_t *run);
void write_present_speed(struct buffer *out, const json_t *run);

/* The lines `Steps` and `Fatal line`, for a job that has them. */
void say_output(const json_t *job, int indent);
