#include "client/progress.h"

#include "client/field.h"
#include "client/print.h"

#include <stdio.h>

void progress_show(const char *doing, double share)
{
    ticker_show("%s: %.0f%%", doing, 100 * share);
}

/* Whether the text starts with `start`, or may yet. */
static bool may_open_with(const struct buffer *text, const char *start)
{
    return !text->length ||
           !memcmp(text->data, start, text->length < strlen(start) ? text->length : strlen(start));
}

static bool is_preamble(const struct buffer *text)
{
    return may_open_with(text, "{\"progress\":") || may_open_with(text, "{\"error\":");
}

/* Takes the lines that come before the reply out of `text`, and gives 0 or an exit status. */
static int take_preamble(struct buffer *text, const char *doing, struct error *err)
{
    int status = 0;
    for (const char *end;
         !status && is_preamble(text) && (end = strchr(buffer_text(text), '\n'));) {
        json_t *line = json_loadb(text->data, end - text->data, 0, nullptr);
        if (field_known(line, "error")) {
            status = api_exit_status((int)field_number(line, "status"));
            error_format(err, "%s", field_text(line, "error"));
        } else {
            progress_show(doing, field_real(line, "progress"));
        }
        json_decref(line);
        text->length -= end + 1 - text->data;
        memmove(text->data, end + 1, text->length);
    }
    return status;
}

int progress_stream(struct call *call, const char *path, json_t *body, const char *doing,
                    void (*take)(void *context, const char *bytes, size_t length), void *context,
                    struct error *err)
{
    struct buffer target = target_of(call, path), text = {};
    target_add(&target, "progress", "1");
    struct http *stream = api_stream(call, body ? "POST" : "GET", buffer_text(&target), body);
    bool begun = false;
    int more = 0, status = 0;
    while (!status && (more = http_read(stream, &text, err)) > 0) {
        status = begun ? 0 : take_preamble(&text, doing, err);
        begun = begun || !is_preamble(&text);
        if (begun && !status) {
            take(context, text.data, text.length);
            text.length = 0;
        }
    }
    ticker_wipe();
    if (!status && (more < 0 || !begun)) {
        status = EXIT_NO_DAEMON;
        error_format(err, "lost the daemon: %s", more < 0 ? err->text : "its reply was empty");
    }
    http_destroy(stream);
    buffer_free(&text);
    buffer_free(&target);
    return status;
}

static void gather(void *text, const char *bytes, size_t length)
{
    buffer_add(text, bytes, length);
}

json_t *progress_ask(struct call *call, const char *path, json_t *body, const char *doing)
{
    struct buffer text = {};
    json_t *reply = nullptr;
    json_error_t fault;
    struct error err;
    int status = progress_stream(call, path, body, doing, gather, &text, &err);
    if (status)
        fail(status, "%s", err.text);
    if (call_has(call, "json"))
        fputs(buffer_text(&text), stdout);
    else if (!(reply = json_loads(buffer_text(&text), 0, &fault)))
        fail(EXIT_NO_DAEMON, "the reply is not JSON: %s", fault.text);
    buffer_free(&text);
    return reply;
}
