#pragma once

#include "common/buffer.h"
#include "common/lines.h"

#include <jansson.h>

/* Reads what is new in a request's files until about the monotonic time `deadline`, and writes
 * the members of the answer into an open object. */
void follow(const json_t *request, struct scanner *scanner, int64_t deadline, struct buffer *out);
