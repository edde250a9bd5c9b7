#include "client/print.h"

#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80 };

PRINTF(3, 0) static void put_line(FILE *to, const char *lead, const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        abort();
    struct buffer line = {};
    buffer_puts(&line, lead);
    text_plain(&line, text);
    buffer_puts(&line, "\n");
    if (to == stderr)
        fflush(stdout);
    fwrite(line.data, 1, line.length, to);
    buffer_free(&line);
    free(text);
}

void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_line(stdout, "", format, args);
    va_end(args);
}

void remark(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_line(stderr, "qwarden: ", format, args);
    va_end(args);
}

void fail(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_line(stderr, "qwarden: ", format, args);
    va_end(args);
    _exit(status);
}

void finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(status ? status : EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    exit(status);
}

static int ticker_width;

void ticker_show(const char *format, ...)
{
    ticker_wipe();
    if (!isatty(STDERR_FILENO))
        return;
    va_list args;
    va_start(args, format);
    ticker_width = vfprintf(stderr, format, args);
    va_end(args);
}

void ticker_wipe(void)
{
    if (ticker_width > 0)
        fprintf(stderr, "\r%*s\r", ticker_width, "");
    ticker_width = 0;
}

void say_heading(const char *heading)
{
    bool bold = terminal_has_colour();
    printf("\n%s%s%s\n", bold ? "\033[1m" : "", heading, bold ? "\033[0m" : "");
}

void say_wrapped(const char *lead, int indent, const char *text)
{
    struct buffer plain = {};
    text_plain(&plain, text);
    buffer_text(&plain);
    int width = terminal_width(), column = printf("%-*s", indent, lead);
    const char *gap = column > indent ? " " : "";
    for (char *rest = plain.data, *word; (word = strsep(&rest, " ")); gap = " ") {
        if (width && *gap && column + 1 + (int)strlen(word) > width)
            column = printf("\n%*s%s", indent, "", word) - 1;
        else
            column += printf("%s%s", gap, word);
    }
    putchar('\n');
    buffer_free(&plain);
}

int terminal_width(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

bool terminal_has_colour(void)
{
    return terminal_width() && text_equal(getenv("NO_COLOR"), "") &&
           !text_equal(getenv("TERM"), "dumb");
}

const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}
