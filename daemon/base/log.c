#include "daemon/base/log.h"

#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum log_level log_threshold = LEVEL_INFO;

void log_line(enum log_level level, const char *format, ...)
{
    if (level > log_threshold)
        return;
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);

    struct buffer line = {};
    if (getenv("JOURNAL_STREAM")) {
        buffer_printf(&line, "<%d>", level);
    } else {
        char stamp[32];
        struct tm local;
        time_t now = time(nullptr);
        strftime(stamp, sizeof(stamp), "%F %T ", localtime_r(&now, &local));
        buffer_puts(&line, stamp);
    }
    buffer_puts(&line, level == LEVEL_ERROR     ? "error: "
                       : level == LEVEL_WARNING ? "warning: "
                                                : "");
    text_plain(&line, text);
    buffer_puts(&line, "\n");
    fwrite(line.data, 1, line.length, stderr);
    buffer_free(&line);
}
