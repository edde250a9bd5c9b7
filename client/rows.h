/* Reads a long list of the daemon's, whose objects all have the same members, with plain names. */
#pragma once

#include <jansson.h>

/* Hands over each object from `text` on, and gives the first byte that begins none. `row` is good
 * only during the call. */
const char *rows_each(const char *text, void (*take)(void *context, const json_t *row),
                      void *context);
