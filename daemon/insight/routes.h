/* The handlers of the endpoints that read history in bulk. */
#pragma once

#include "daemon/api/request.h"

void stats_get(struct request *request);
void replay_post(struct request *request);
void summary_get(struct request *request);
void backup_get(struct request *request);
