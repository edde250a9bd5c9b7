#pragma once

#include "daemon/api/routes.h"

void get_nodes(struct request *request);
void get_runs(struct request *request);
