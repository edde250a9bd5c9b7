/* Takes a batch of due jobs through the last steps: a fresh look, the intent on disk, the request.
 * The calls come in this order, and the requests are nullptr where no job is left. */
#pragma once

#include "daemon/engine/judge.h"

char *act_look_request(struct cluster *cluster, const struct batch *batch);
/* Judges the jobs again once the look with this number is applied, and writes their intents. */
void act_intend(struct cluster *cluster, struct batch *batch, unsigned exchange);
/* `saved` says whether the intents are on disk; `looked` is the monotonic time of the look. */
char *act_request(struct cluster *cluster, struct batch *batch, bool saved, int64_t looked);
void act_result(struct cluster *cluster, struct batch *batch, const json_t *result);
/* `fault` says why some job may have had no result. */
void act_conclude(struct cluster *cluster, struct batch *batch, const char *fault);
