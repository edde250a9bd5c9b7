/* What the parsers of schedulers' printed output have in common. */
#pragma once

#include "common/buffer.h"

#include <stdint.h>
#include <stdio.h>

#define DIGITS "0123456789"

/* Start with {.from = stream}, and free `text` at the end. */
struct lines {
    FILE *from;
    char *text; /* the current line, without its newline */
    size_t length, capacity;
};

bool scan_line(struct lines *lines);

/* What follows `prefix`, or nullptr if the text does not start with it. */
static inline const char *scan_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

/* Cuts the blanks off the end, and gives the first character that is none. */
char *scan_trim(char *text);

/* Reads a date in any form that LSF or LoadLeveler prints, as UTC unless it names another zone,
 * which is then taken for the local one. One with no year is the last such date up to `latest`. */
bool scan_time(const char *text, int64_t latest, int64_t *time);

/* Sorts the comma-separated names, drops repeats, and gives their number. */
int64_t scan_nodes(struct buffer *names);

/* Makes `path` absolute against `folder`, without `.` steps. Gives its text, or nullptr where it is
 * empty, a device, or relative to no absolute folder. */
const char *scan_path(struct buffer *out, const char *folder, const char *path);
