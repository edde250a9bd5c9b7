/* Members of a reply. One that is missing or null reads as "", 0 or false. */
#pragma once

#include "client/times.h"
#include "common/duration.h"

#include <jansson.h>

static inline const char *field_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static inline double field_real(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static inline long long field_number(const json_t *object, const char *name)
{
    return (long long)field_real(object, name);
}

static inline bool field_true(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static inline bool field_known(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return value && !json_is_null(value);
}

static inline struct time_text field_time(const json_t *object, const char *name)
{
    return time_text(field_number(object, name));
}

/* Seconds as in `1h30m`, or "" if not known. */
static inline struct duration_text field_duration(const json_t *object, const char *name)
{
    return json_is_number(json_object_get(object, name))
               ? duration_text((int64_t)(field_real(object, name) * SECOND + 0.5))
               : (struct duration_text){""};
}

/* Walks the array `name`, as the variable `item`. */
#define FIELD_FOREACH(object, name, item)                                                          \
    for (size_t item##_index = 0;                                                                  \
         ((item) = json_array_get(json_object_get(object, name), item##_index)); item##_index++)
