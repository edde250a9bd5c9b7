/* One plain line on stderr for each call, whatever bytes the text holds. */
#pragma once

#include "common/mem.h"

/* The values are syslog's. LEVEL_NONE is only a threshold. */
enum log_level { LEVEL_NONE, LEVEL_ERROR = 3, LEVEL_WARNING = 4, LEVEL_INFO = 6, LEVEL_DEBUG = 7 };

/* Lines less urgent than this are dropped. */
extern enum log_level log_threshold;

PRINTF(2, 3) void log_line(enum log_level level, const char *format, ...);

#define log_error(...) log_line(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LEVEL_DEBUG, __VA_ARGS__)
