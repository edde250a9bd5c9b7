#include "plugins/sdk/scan.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

bool scan_line(struct lines *lines)
{
    ssize_t length = getline(&lines->text, &lines->capacity, lines->from);
    if (length <= 0)
        return false;
    lines->length = length - (lines->text[length - 1] == '\n');
    lines->text[lines->length] = '\0';
    return true;
}

char *scan_trim(char *text)
{
    char *end = text + strlen(text);
    while (end > text && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r'))
        *--end = '\0';
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* No text fits two of these. */
static const char *const time_formats[] = {
    "%b %d %H:%M %Y", "%b %d %H:%M",    "%b %d %T %Y", "%b %d %T",          "%m/%d-%T",
    "%Y/%m/%d-%T",    "%a %b %d %T %Y", "%a %b %d %T", "%a %b %d %T %Z %Y", "%a %d %b %Y %r %Z",
};

/* Gives the format that fits, or nullptr. */
static const char *split_time(const char *text, struct tm *parts)
{
    static size_t likely;
    for (size_t i = 0; i < COUNT(time_formats); i++) {
        size_t format = (likely + i) % COUNT(time_formats);
        *parts = (struct tm){.tm_isdst = -1};
        const char *end = strptime(text, time_formats[format], parts);
        if (end && !*end) {
            likely = format;
            return time_formats[format];
        }
    }
    return nullptr;
}

/* -1 if the month has no such day. */
static int64_t join_time(struct tm parts, bool local)
{
    int day = parts.tm_mday;
    time_t time = local ? mktime(&parts) : timegm(&parts);
    return parts.tm_mday == day ? time : -1;
}

bool scan_time(const char *text, int64_t latest, int64_t *time)
{
    struct tm parts, limit;
    const char *format = split_time(text, &parts);
    if (!format)
        return false;
    if (strchr(format, 'Y')) {
        *time =
            join_time(parts, strchr(format, 'Z') && !strstr(text, "UTC") && !strstr(text, "GMT"));
        return *time > 0;
    }
    time_t bound = latest;
    if (!gmtime_r(&bound, &limit))
        return false;
    /* The 29th of February can be eight years back. */
    for (parts.tm_year = limit.tm_year; parts.tm_year >= limit.tm_year - 8; parts.tm_year--) {
        *time = join_time(parts, false);
        if (*time > 0 && *time <= latest)
            return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

int64_t scan_nodes(struct buffer *names)
{
    if (!strchr(buffer_text(names), ','))
        return names->length > 0;
    char *text = buffer_take(names), **each = nullptr, *rest;
    size_t count = 0;
    for (char *name = strtok_r(text, ", ", &rest); name; name = strtok_r(nullptr, ", ", &rest))
        if (!count || strcmp(name, each[count - 1]) != 0)
            APPEND(each, count) = name;
    if (count)
        qsort(each, count, sizeof(*each), compare_names);
    int64_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(each[i], each[i - 1]) == 0)
            continue;
        buffer_puts(names, distinct++ ? "," : "");
        buffer_puts(names, each[i]);
    }
    free(each);
    free(text);
    return distinct;
}

static void add_steps(struct buffer *out, const char *path)
{
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.')) {
            buffer_add(out, "/", 1);
            buffer_add(out, path, length);
        }
    }
}

const char *scan_path(struct buffer *out, const char *folder, const char *path)
{
    out->length = 0;
    if (!*path || (*path != '/' && (!folder || *folder != '/')))
        return nullptr;
    if (*path != '/')
        add_steps(out, folder);
    add_steps(out, path);
    if (!out->length)
        buffer_puts(out, "/");
    const char *text = buffer_text(out);
    bool device = scan_after(text, "/dev/") && !scan_after(text, "/dev/shm/");
    return device || out->length >= PATH_MAX ? nullptr : text;
}
