#include "common/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { WORD_MAX = 64 };

void error_format(struct error *err, const char *format, ...)
{
    struct error next;
    va_list args;
    va_start(args, format);
    vsnprintf(next.text, sizeof(next.text), format, args);
    va_end(args);
    *err = next;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[WORD_MAX + 1];
    size_t a_length = strnlen(a, WORD_MAX), b_length = strnlen(b, WORD_MAX);
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t swap = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(swap, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

int error_unknown(struct error *err, const char *what, const char *word, const char *const *known)
{
    const char *nearest = nullptr;
    size_t least = SIZE_MAX;
    for (; *known; known++) {
        size_t distance = edit_distance(word, *known);
        if (**known && distance < least) {
            least = distance;
            nearest = *known;
        }
    }
    if (!nearest)
        return error_set(err, "unknown %s '%.80s'", what, word);
    return error_set(err, "unknown %s '%.80s'; did you mean '%s'?", what, word, nearest);
}
