/* One run of the command, with its flags and operands checked. */
#pragma once

#include "client/command.h"

#include <jansson.h>

struct call {
    const struct command *command; /* nullptr if none was named */
    struct flag *flags;
    json_t *values;   /* by flag name: true, a string, or an array of strings */
    json_t *operands; /* an array of strings */
    struct api *api;  /* made by the first request */
};

/* Ends the process with EXIT_USAGE if the call is wrong. */
struct call *call_parse(char **arguments);
void call_free(struct call *call);

bool call_has(const struct call *call, const char *flag);
/* nullptr if the flag was not given. */
const char *call_text(const struct call *call, const char *flag);
/* The value of a FLAG_COUNT or FLAG_TIME, or of a FLAG_DURATION in milliseconds. */
int64_t call_number(const struct call *call, const char *flag, int64_t otherwise);
int64_t call_duration(const struct call *call, const char *flag, int64_t otherwise);
/* nullptr past the last. */
const char *call_operand(const struct call *call, size_t index);

/* A new object for the body of a request: `id`, if there are any, and the flags that were given
 * among the command's keys and the nullptr-terminated `flags`. */
json_t *call_body(const struct call *call, const char *const *flags);
