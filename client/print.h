/* Lines for people. Whatever passes through here comes out as plain text on one line. */
#pragma once

#include "common/mem.h"

/* Beside 0, and 1 for an answer that is bad news. */
enum { EXIT_USAGE = 2, EXIT_NO_DAEMON = 3 };

/* A line on stdout. */
PRINTF(1, 2) void say(const char *format, ...);
/* A line on stderr, after "qwarden: ". */
PRINTF(1, 2) void remark(const char *format, ...);
/* A remark, and the end of the process. */
[[noreturn]] PRINTF(2, 3) void fail(int status, const char *format, ...);
/* Flushes stdout and ends the process; a success becomes 1 if the output was not all written. */
[[noreturn]] void finish(int status);

/* Shows or replaces a line on stderr, if that is a terminal. Wipe it before any other output. */
PRINTF(1, 2) void ticker_show(const char *format, ...);
void ticker_wipe(void);

/* An empty line, and a heading that is bold on a terminal. */
void say_heading(const char *heading);
/* `lead`, padded to `indent` columns, and then text that wraps between words to fit a terminal. */
void say_wrapped(const char *lead, int indent, const char *text);

/* The columns of the terminal on stdout, or 0 if it is not one. */
int terminal_width(void);
bool terminal_has_colour(void);

/* "s", unless `count` is 1. */
const char *plural(long long count);
