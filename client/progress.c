#include "client/progress.h"

#include "client/field.h"
#include "client/print.h"

#include <stdio.h>
#include <unistd.h>

static int shown;

void progress_show(const char *doing, double share)
{
    progress_clear();
    if (isatty(STDERR_FILENO))
        shown = fprintf(stderr, "%s: %.0f%%", doing, 100 * share);
}

void progress_clear(void)
{
    if (shown > 0)
        fprintf(stderr, "\r%*s\r", shown, "");
    shown = 0;
}

/* Whether the text starts with `start`, or may yet. */
static bool may_open_with(const struct buffer *text, const char *start)
{
    return !text->length ||
           !memcmp(text->data, start, text->length < strlen(start) ? text->length : strlen(start));
}

/* Takes the lines that come before the reply out of `text`. True once the reply has begun. */
static bool take_preamble(struct buffer *text, const char *doing)
{
    while (may_open_with(text, "{\"progress\":") || may_open_with(text, "{\"error\":")) {
        const char *end = strchr(buffer_text(text), '\n');
        if (!end)
            return false;
        json_t *line = json_loadb(text->data, end - text->data, 0, NULL);
        if (field_known(line, "error")) {
            progress_clear();
            fail(api_exit_status((int)field_number(line, "status")), "%s",
                 field_text(line, "error"));
        }
        progress_show(doing, field_real(line, "progress"));
        json_decref(line);
        text->length -= end + 1 - text->data;
        memmove(text->data, end + 1, text->length);
    }
    return true;
}

void progress_stream(struct call *call, const char *path, json_t *body, const char *doing,
                     void (*take)(void *context, const char *bytes, size_t length), void *context)
{
    struct buffer target = target_of(call, path), text = {0};
    target_add(&target, "progress", "1");
    struct http *stream = api_stream(call, body ? "POST" : "GET", buffer_text(&target), body);
    struct error err = {"its reply was empty"};
    bool begun = false;
    int more;
    while ((more = http_read(stream, &text, &err)) > 0) {
        if (begun || (begun = take_preamble(&text, doing))) {
            take(context, text.data, text.length);
            text.length = 0;
        }
    }
    progress_clear();
    if (more < 0 || !begun)
        fail(EXIT_NO_DAEMON, "lost the daemon: %s", err.text);
    http_destroy(stream);
    buffer_free(&text);
    buffer_free(&target);
}

static void gather(void *text, const char *bytes, size_t length)
{
    buffer_add(text, bytes, length);
}

json_t *progress_ask(struct call *call, const char *path, json_t *body, const char *doing)
{
    struct buffer text = {0};
    json_t *reply = NULL;
    json_error_t fault;
    progress_stream(call, path, body, doing, gather, &text);
    if (call_has(call, "json"))
        fputs(buffer_text(&text), stdout);
    else if (!(reply = json_loads(buffer_text(&text), 0, &fault)))
        fail(EXIT_NO_DAEMON, "the reply is not JSON: %s", fault.text);
    buffer_free(&text);
    return reply;
}
