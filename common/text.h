/* Users' text, which may hold any bytes. */
#pragma once

#include "common/buffer.h"

#include <stdint.h>

#define TEXT_REPLACEMENT "\xef\xbf\xbd"

/* The length of the valid UTF-8 character that starts the `length` > 0 bytes, or 0. */
size_t text_character(const char *bytes, size_t length);
/* Appends the bytes, with U+FFFD for each that is not valid UTF-8. */
void text_repair(struct buffer *out, const char *bytes, size_t length);
/* Appends text for one line of a terminal or log: controls and invalid bytes become \xNN. */
void text_plain(struct buffer *out, const char *text);

/* nullptr counts as "". */
static inline bool text_equal(const char *a, const char *b)
{
    return a == b || strcmp(a ? a : "", b ? b : "") == 0;
}

/* The index of `word` in the nullptr-terminated `words`, or -1. */
int text_index(const char *word, const char *const *words);
/* Reads a whole string of decimal digits. */
bool text_number(const char *text, int64_t *number);
