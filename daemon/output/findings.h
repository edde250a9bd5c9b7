/* From a job's streams to its findings. They cancel nothing, and hold no text from its files. */
#pragma once

#include "daemon/output/stream.h"

/* Judges the stream's steps and records its run, once its baseline is known. Returns whether
 * there is anything new. */
bool findings_judge(struct stream *stream, const struct wants *wants);
/* Sets the findings from the watch's steps or else the site's, and tells of each kind once. */
void findings_of_steps(struct job *job);
/* The same for a running job that has shown no step, from its whole time. */
void findings_of_time(struct job *job);
