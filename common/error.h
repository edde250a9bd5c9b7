/* Every failure carries a sentence for the user. */
#pragma once

#include "common/mem.h"

struct error {
    char text[1024];
};

/* The arguments may include err->text. */
PRINTF(2, 3) void error_format(struct error *err, const char *format, ...);

static inline int error_result(void)
{
    return -1;
}

/* Sets the sentence and gives -1: `return error_set(err, "...")`. */
#define error_set(...) (error_format(__VA_ARGS__), error_result())

/* Says that `word` is no known `what`, and names the nearest of the nullptr-terminated `known`. */
int error_unknown(struct error *err, const char *what, const char *word, const char *const *known);
