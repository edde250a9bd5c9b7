/* The parts of /v1/health that the brakes give too. */
#pragma once

#include "daemon/api/request.h"

void health_render_pauses(struct buffer *out, const struct engine *engine);
void health_render_breakers(struct buffer *out, const struct request *request);
