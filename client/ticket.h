/* The jobs of GET /v1/runs, as text or as a page. */
#pragma once

#include <jansson.h>

void ticket_print(const json_t *reply, bool html);
