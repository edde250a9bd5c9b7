#include "client/api.h"

#include "client/credential.h"
#include "client/print.h"
#include "client/route.h"
#include "client/rows.h"
#include "common/duration.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int64_t PATIENCE = 5 * MINUTE;
#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

struct api {
    struct route *route;
    struct buffer text;
    json_t *reply;
};

/* How one exchange waits. */
struct patience {
    int64_t deadline;
    void (*waiting)(int seconds);
};

void api_destroy(struct api *api)
{
    if (!api)
        return;
    route_destroy(api->route);
    buffer_free(&api->text);
    json_decref(api->reply);
    free(api);
}

void target_encode(struct buffer *target, const char *text)
{
    while (*text) {
        size_t clean = strspn(text, UNRESERVED);
        buffer_add(target, text, clean);
        text += clean;
        if (*text)
            buffer_printf(target, "%%%02X", (unsigned char)*text++);
    }
}

void target_add(struct buffer *target, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(target, "%c%s=", strchr(buffer_text(target), '?') ? '&' : '?', name);
    target_encode(target, value);
}

void target_add_number(struct buffer *target, const char *name, int64_t value)
{
    target_add(target, name, "");
    buffer_number(target, value);
}

void target_add_flags(struct buffer *target, const struct call *call)
{
    for (const struct flag *flag = call->flags; flag->name; flag++) {
        const json_t *value = flag->query ? json_object_get(call->values, flag->name) : nullptr;
        target_add(target, flag->name, json_is_true(value) ? "1" : json_string_value(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            target_add(target, flag->name, json_string_value(json_array_get(value, i)));
    }
}

static void target_add_ids(struct buffer *target, const struct call *call)
{
    target_add(target, "id", call_operand(call, 0));
    for (size_t i = 1; call_operand(call, i); i++) {
        buffer_puts(target, ",");
        target_encode(target, call_operand(call, i));
    }
}

struct buffer target_of(const struct call *call, const char *path)
{
    struct buffer target = {};
    buffer_puts(&target, path);
    if (call->command->operand_kind == OPERANDS_IDS)
        target_add_ids(&target, call);
    target_add_flags(&target, call);
    return target;
}

static int read_body(struct api *api, struct http *http, struct error *err)
{
    int more;
    while ((more = http_read(http, &api->text, err)) > 0)
        continue;
    return more;
}

static int describe(struct api *api, int status, struct error *err)
{
    if (status < 0)
        return error_set(err, "lost the daemon at %s: %s", route_name(api->route), err->text);
    if (status != 200) {
        json_t *fault = json_loads(buffer_text(&api->text), 0, nullptr);
        const char *sentence = json_string_value(json_object_get(fault, "error"));
        if (sentence)
            error_format(err, "%s", sentence);
        else
            error_format(err, "the daemon refused the request with HTTP status %d", status);
        json_decref(fault);
    }
    return status;
}

/* Gives 0, or the status with which the daemon would refuse. */
static int vouch(const struct api *api, int fd, struct credential *credential, const char *method,
                 const char *target, const char *body, struct error *err)
{
    uid_t daemon_uid;
    if (!route_is_remote(api->route, &daemon_uid))
        return 0;
    if (strlen(target) + strlen(body) > CREDENTIAL_REQUEST_MAX) {
        error_format(err, "a request to another host may have up to %d KiB; name fewer jobs",
                     CREDENTIAL_REQUEST_MAX >> 10);
        return 413;
    }
    return credential_make(credential, fd, daemon_uid, method, target, body, err) < 0 ? 401 : 0;
}

/* Only the faults that come before a credential is read may go without proof. */
static bool is_impostor(const struct credential *credential, const struct http *http, int status)
{
    return status >= 0 && status != 401 && status != 413 && status != 429 && status != 503 &&
           !credential_is_proven(credential, http_header(http, "Qwarden-Proof"));
}

/* Reads the body too, unless the status is 200 and `stream` is set. */
static int exchange(struct call *call, const char *method, const char *target, const char *body,
                    struct patience patience, struct http **stream, struct error *err)
{
    if (!call->api) {
        call->api = mem_alloc(sizeof(*call->api));
        call->api->route = route_create(call);
    }
    struct api *api = call->api;
    api->text.length = 0;
    json_decref(api->reply);
    api->reply = nullptr;
    int fd = route_connect(api->route, err);
    if (fd < 0)
        return -1;
    struct http *http = http_create(fd, patience.deadline, patience.waiting);
    struct credential credential = {};
    int status = vouch(api, fd, &credential, method, target, body, err);
    if (status) {
        http_destroy(http);
        return status;
    }
    status = http_ask(http, method, target, credential.header ? credential.header : "", body, err);
    free(credential.header);
    if (*credential.nonce && is_impostor(&credential, http, status)) {
        http_destroy(http);
        error_format(err, "what answers at %s has not shown that it is qwardend",
                     route_name(api->route));
        return 401;
    }
    if (status == 200 && stream) {
        *stream = http;
        return status;
    }
    if (status >= 0 && read_body(api, http, err) < 0)
        status = -1;
    http_destroy(http);
    return describe(api, status, err);
}

static char *body_text(const json_t *body)
{
    char *text = body ? json_dumps(body, JSON_COMPACT) : mem_copy("");
    if (!text)
        fail(EXIT_USAGE, "an argument is not valid UTF-8");
    return text;
}

int api_try(struct call *call, const char *method, const char *target, const json_t *body,
            int64_t deadline, struct error *err)
{
    char *text = body_text(body);
    int status = exchange(call, method, target, text, (struct patience){deadline}, nullptr, err);
    free(text);
    return status;
}

int api_try_stream(struct call *call, const char *target, struct http **stream, struct error *err)
{
    return exchange(call, "GET", target, "", (struct patience){monotonic_now() + DURATION_MAX},
                    stream, err);
}

bool api_may_recover(const struct call *call, int status)
{
    return route_name(call->api->route) && (status < 0 || status == 429 || status == 503);
}

int api_exit_status(int status)
{
    if (status == 404 || status == 410)
        return EXIT_FAILURE;
    bool turned_away = status == 401 || status == 403 || status == 429;
    return status >= 400 && status < 500 && !turned_away ? EXIT_USAGE : EXIT_NO_DAEMON;
}

json_t *api_reply(struct call *call)
{
    struct api *api = call->api;
    json_error_t fault;
    if (!api->reply && !(api->reply = json_loads(buffer_text(&api->text), 0, &fault)))
        fail(EXIT_NO_DAEMON, "the reply from %s is not JSON: %s", route_name(api->route),
             fault.text);
    return api->reply;
}

json_t *api_take_rows(struct call *call, const char *name,
                      void (*take)(void *context, const json_t *row), void *context)
{
    struct buffer *text = &call->api->text;
    buffer_text(text);
    char *opening = mem_printf("\"%s\":[", name),
         *first = memmem(text->data, text->length, opening, strlen(opening));
    if (!first)
        fail(EXIT_NO_DAEMON, "the reply is not that of qwardend");
    first += strlen(opening);
    free(opening);
    const char *at = rows_each(first, take, context), *end = text->data + text->length;
    text->length = (char *)memmove(first, at, end - at) - text->data + (end - at);
    return api_reply(call);
}

static void show_wait(int seconds)
{
    ticker_show("Waiting for the daemon: %ds", seconds);
}

struct buffer *api_fetch(struct call *call, const char *method, const char *target, json_t *body)
{
    struct error err;
    char *text = body_text(body);
    struct patience patience = {monotonic_now() + PATIENCE, show_wait};
    int status = exchange(call, method, target, text, patience, nullptr, &err);
    ticker_wipe();
    free(text);
    json_decref(body);
    if (status != 200)
        fail(api_exit_status(status), "%s", err.text);
    return &call->api->text;
}

struct http *api_stream(struct call *call, const char *method, const char *target, json_t *body)
{
    struct error err;
    struct http *stream = nullptr;
    char *text = body_text(body);
    int status = exchange(call, method, target, text,
                          (struct patience){monotonic_now() + DURATION_MAX}, &stream, &err);
    free(text);
    json_decref(body);
    if (status != 200)
        fail(api_exit_status(status), "%s", err.text);
    return stream;
}

json_t *api_ask(struct call *call, const char *method, const char *target, json_t *body)
{
    api_fetch(call, method, target, body);
    return api_reply(call);
}

json_t *api_get(struct call *call, const char *path)
{
    struct buffer target = target_of(call, path);
    json_t *reply = api_ask(call, "GET", buffer_text(&target), nullptr);
    buffer_free(&target);
    return reply;
}

bool api_print_json(struct call *call)
{
    if (!call_has(call, "json"))
        return false;
    const struct buffer *text = &call->api->text;
    fwrite(text->data, 1, text->length, stdout);
    if (!text->length || text->data[text->length - 1] != '\n')
        putchar('\n');
    return true;
}
