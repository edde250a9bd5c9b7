#include "daemon/engine/watch.h"

#include "daemon/config/settings.h"

#include <stdlib.h>

static struct watch *blank(void)
{
    struct watch *watch = mem_alloc(sizeof(*watch));
    watch->refs = 1;
    watch->policy.name = mem_copy(WATCH_POLICY);
    return watch;
}

static int set_settings(struct watch *watch, const json_t *settings, struct error *err)
{
    const char *key;
    const json_t *value;
    watch->policy.values = json_dumps(settings, JSON_COMPACT);
    if (strlen(watch->policy.values) > WATCH_SIZE_MAX)
        return error_set(err, "a watch's settings may take up to %d bytes", WATCH_SIZE_MAX);
    json_object_foreach ((json_t *)settings, key, value)
        if (settings_set(&watch->policy, IN_WATCH, key, value, err) < 0)
            return -1;
    return settings_check(&watch->policy, IN_WATCH, err);
}

static int set_labels(struct watch *watch, const json_t *labels, struct error *err)
{
    const char *key;
    const json_t *value;
    if (!json_is_object(labels) || json_object_size(labels) > LABELS_MAX)
        return error_set(err, "labels must be an object of up to %d keys", LABELS_MAX);
    json_object_foreach ((json_t *)labels, key, value)
        if (!*key || strchr(key, '=') || strlen(key) > LABEL_SIZE_MAX ||
            !(json_is_null(value) || json_is_string(value)) ||
            json_string_length(value) > LABEL_SIZE_MAX)
            return error_set(err,
                             "the label '%.80s' needs a key with no '=' and a text value, "
                             "each of up to %d bytes",
                             key, LABEL_SIZE_MAX);
    watch->labels = json_object_size(labels) ? json_dumps(labels, JSON_COMPACT) : nullptr;
    return 0;
}

struct watch *watch_new(const json_t *settings, const json_t *labels, struct error *err)
{
    struct watch *watch = blank();
    if ((settings && set_settings(watch, settings, err) < 0) ||
        (labels && set_labels(watch, labels, err) < 0)) {
        watch_release(watch);
        return nullptr;
    }
    return watch;
}

struct watch *watch_load(const char *settings, const char *labels)
{
    struct error err;
    json_t *json = settings ? json_loads(settings, 0, nullptr) : nullptr;
    struct watch *watch = watch_new(json, nullptr, &err);
    json_decref(json);
    /* Rules that this release cannot read are dropped whole: half of them could cancel more. */
    watch = watch ? watch : blank();
    watch->labels = mem_copy(labels);
    return watch;
}

static json_t *overlay(const char *old, const char *next)
{
    json_t *merged = json_loads(old ? old : "{}", 0, nullptr);
    json_t *more = json_loads(next ? next : "{}", 0, nullptr);
    json_object_update(merged, more);
    json_decref(more);
    return merged;
}

static void drop_nulls(json_t *labels)
{
    const char *key;
    json_t *value;
    void *rest;
    json_object_foreach_safe (labels, rest, key, value)
        if (json_is_null(value))
            json_object_del(labels, key);
}

char *watch_labels(const struct watch *watch)
{
    if (!watch->labels)
        return nullptr;
    json_t *labels = overlay(nullptr, watch->labels);
    drop_nulls(labels);
    char *text = json_dumps(labels, JSON_COMPACT);
    json_decref(labels);
    return text;
}

struct watch *watch_merge(const struct watch *old, const struct watch *next, bool bound,
                          struct error *err)
{
    json_t *settings = overlay(old ? old->policy.values : nullptr, next->policy.values);
    json_t *labels = overlay(old ? old->labels : nullptr, next->labels);
    if (bound)
        drop_nulls(labels);
    struct watch *watch = watch_new(settings, labels, err);
    json_decref(settings);
    json_decref(labels);
    return watch;
}

struct watch *watch_hold(struct watch *watch)
{
    if (watch)
        watch->refs++;
    return watch;
}

void watch_release(struct watch *watch)
{
    if (!watch || --watch->refs > 0)
        return;
    settings_clear(&watch->policy);
    free(watch->labels);
    free(watch);
}
