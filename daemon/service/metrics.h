/* GET /metrics, in Prometheus's text format. */
#pragma once

#include "daemon/api/request.h"

void metrics_start(void);
/* May be called without metrics_start. */
void metrics_stop(void);
void metrics_count_action(const char *cluster, const char *policy, const char *outcome);
void metrics_get(struct request *request);
