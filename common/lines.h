/* Finds fatal lines and progress lines in bytes of any kind. A line ends at \n or \r. The reader
 * and `qwarden try` both use it, so that they cannot differ. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* A longer line is searched in pieces for fatal patterns, and is never a progress line. */
enum { SCAN_CHUNK = 64 * 1024 };

struct line {
    const char *text; /* among the bytes that were fed */
    size_t length;
    size_t match; /* where the match starts */
};

/* The named groups of a progress line. A number is -1 where it is absent or is no number. */
struct progress {
    double seconds, done, total;
    const char *nodes;
    size_t nodes_length;
};

struct scan {
    void (*fatal)(struct scan *scan, const struct line *line, size_t pattern);
    void (*progress)(struct scan *scan, const struct line *line, const struct progress *progress);
    bool inside;    /* the next byte is not the first of its line */
    int64_t costly; /* lines on which a pattern passed the match limit */
};

struct scanner;

/* `fatal` is nullptr-terminated. Either may be nullptr. */
struct scanner *scanner_new(const char *const *fatal, const char *progress, struct error *err);
/* Accepts nullptr. */
void scanner_free(struct scanner *scanner);
/* The name of the progress pattern's nth named group, or nullptr. */
const char *scanner_group(const struct scanner *scanner, size_t index);

/* Takes up to SCAN_CHUNK bytes, and returns how many it is done with: feed the rest again, with
 * what follows. It is done with none only if they are fewer than SCAN_CHUNK. */
size_t scanner_feed(struct scanner *scanner, struct scan *scan, const char *bytes, size_t length);
/* For an unfinished last line: finds a fatal match that no further bytes could undo. */
void scanner_peek(struct scanner *scanner, struct scan *scan, const char *bytes, size_t length);

/* The part of a line around its match that is worth showing, for the caller to free. */
char *line_excerpt(const struct line *line);
