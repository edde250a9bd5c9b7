/* The parameters of a request. */
#include "daemon/api/request.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/cluster.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdarg.h>
#include <stdio.h>

enum { LIST_MAX = 100000 };

void request_fault(struct request *request, const char *format, ...)
{
    if (*request->fault.text)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(request->fault.text, sizeof(request->fault.text), format, args);
    va_end(args);
}

bool request_refused(struct request *request)
{
    if (!*request->fault.text)
        return false;
    request_fail(request, STATUS_BAD, "%s", request->fault.text);
    return true;
}

static void add_pair(struct request *request, json_t *query, char *pair)
{
    char *name = evhttp_uridecode(strsep(&pair, "="), 1, nullptr);
    size_t length;
    char *value = evhttp_uridecode(pair ? pair : "", 1, &length);
    if (!length || strlen(value) != length)
        request_fault(request, "the parameter '%.80s' needs a value, with no NUL in it", name);
    if (!json_object_get(query, name))
        json_object_set_new_nocheck(query, name, json_array());
    json_array_append_new(json_object_get(query, name), json_string_nocheck(value));
    free(name);
    free(value);
}

static void read_query(struct request *request)
{
    const char *name;
    json_t *query = json_object(), *values;
    char *copy = mem_copy(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request->http)));
    for (char *rest = copy, *pair; (pair = strsep(&rest, "&"));)
        if (*pair)
            add_pair(request, query, pair);
    free(copy);
    json_object_foreach (query, name, values) {
        if (json_object_get(request->params, name))
            request_fault(request, "'%.80s' is given in both the query and the body", name);
        json_object_set_nocheck(request->params, name,
                                json_array_size(values) == 1 ? json_array_get(values, 0) : values);
    }
    json_decref(query);
}

void request_read(struct request *request, const char *const *known)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request->http);
    size_t length = evbuffer_get_length(body);
    json_error_t fault;
    request->params = length ? json_loadb((char *)evbuffer_pullup(body, -1), length,
                                          JSON_REJECT_DUPLICATES, &fault)
                             : json_object();
    evbuffer_drain(body, length);
    if (!json_is_object(request->params)) {
        request_fault(request, "the body is not a JSON object%s%s", request->params ? "" : ": ",
                      request->params ? "" : fault.text);
        return;
    }
    read_query(request);
    const char *name;
    const json_t *value;
    json_object_foreach (request->params, name, value)
        if (known && !*request->fault.text && text_index(name, known) < 0)
            error_unknown(&request->fault, "parameter", name, known);
}

static json_t *param(struct request *request, const char *name)
{
    json_t *value = json_object_get(request->params, name);
    return json_is_null(value) ? nullptr : value;
}

const char *request_text(struct request *request, const char *name)
{
    const json_t *value = param(request, name);
    if (value && !json_is_string(value))
        request_fault(request, "'%s' takes one text value", name);
    return json_string_value(value);
}

int64_t request_number(struct request *request, const char *name, int64_t otherwise)
{
    const json_t *value = param(request, name);
    int64_t number = json_integer_value(value);
    if (!value)
        return otherwise;
    if (json_is_string(value) ? text_number(json_string_value(value), &number)
                              : json_is_integer(value) && number >= 0)
        return number;
    request_fault(request, "'%s' takes a whole number, 0 or more", name);
    return otherwise;
}

int64_t request_duration(struct request *request, const char *name, int64_t otherwise)
{
    const char *text = request_text(request, name);
    struct error err;
    if (text && duration_parse(text, &otherwise, &err) < 0)
        request_fault(request, "%s: %s", name, err.text);
    return otherwise;
}

static void add_split(json_t *list, const char *text)
{
    bool bracketed = false;
    for (const char *at = text; json_array_size(list) <= LIST_MAX; at++) {
        bracketed = *at == '[' || (bracketed && *at != ']');
        if (*at && (*at != ',' || bracketed))
            continue;
        json_array_append_new(list, json_stringn_nocheck(text, at - text));
        if (!*at)
            return;
        text = at + 1;
    }
}

const json_t *request_list(struct request *request, const char *name, bool split)
{
    json_t *given = param(request, name);
    if (!given)
        return nullptr;
    json_t *list = json_array();
    for (size_t i = 0; i < (json_is_array(given) ? json_array_size(given) : 1); i++) {
        json_t *item = json_is_array(given) ? json_array_get(given, i) : given;
        if (json_is_integer(item))
            json_array_append_new(list, json_sprintf("%lld", json_integer_value(item)));
        else if (!json_is_string(item))
            request_fault(request, "'%s' takes text, or a list of it", name);
        else if (split)
            add_split(list, json_string_value(item));
        else
            json_array_append(list, item);
    }
    if (!json_array_size(list) || json_array_size(list) > LIST_MAX)
        request_fault(request, "'%s' takes 1 to %d values", name, LIST_MAX);
    json_object_set_new(request->params, name, list);
    return list;
}

const json_t *request_choices(struct request *request, const char *name, const char *const *known)
{
    const json_t *list = request_list(request, name, true), *item;
    size_t index;
    json_array_foreach (list, index, item)
        if (!*request->fault.text && text_index(json_string_value(item), known) < 0)
            error_unknown(&request->fault, name, json_string_value(item), known);
    return list;
}

struct cluster *request_find_cluster(struct request *request, const char *name)
{
    struct cluster *found = engine_find(request->engine, name), *cluster;
    if (found || *request->fault.text)
        return found;
    const char **names = nullptr;
    size_t count = 0;
    for (cluster = request->engine->clusters; cluster; cluster = cluster->next) {
        APPEND(names, count) = cluster->name;
        found = text_equal(cluster->name, name) ? cluster : found;
    }
    APPEND(names, count) = nullptr;
    if (!found)
        error_unknown(&request->fault, "cluster", name, names);
    free(names);
    return found;
}

struct cluster *request_cluster(struct request *request)
{
    const char *name = request_text(request, "cluster");
    return name ? request_find_cluster(request, name) : nullptr;
}

bool list_allows(const json_t *list, const char *text)
{
    size_t index;
    const json_t *item;
    json_array_foreach (list, index, item)
        if (text_equal(json_string_value(item), text))
            return true;
    return !list;
}
