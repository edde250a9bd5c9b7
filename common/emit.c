#include "common/emit.h"

#include "common/text.h"

#include <math.h>
#include <stdlib.h>

static void begin(struct buffer *out, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    buffer_reserve(out, length + 4);
    char *at = out->data + out->length;
    if (out->length && at[-1] != '{' && at[-1] != '[' && at[-1] != '\n')
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = mempcpy(at, key, length);
        *at++ = '"';
        *at++ = ':';
    }
    out->length = at - out->data;
}

void emit_raw(struct buffer *out, const char *key, const char *json)
{
    begin(out, key);
    buffer_puts(out, json);
}

void emit_object(struct buffer *out, const char *key)
{
    emit_raw(out, key, "{");
}

void emit_object_end(struct buffer *out)
{
    buffer_puts(out, "}");
}

void emit_array(struct buffer *out, const char *key)
{
    emit_raw(out, key, "[");
}

void emit_array_end(struct buffer *out)
{
    buffer_puts(out, "]");
}

void emit_text(struct buffer *out, const char *key, const char *text)
{
    if (!text) {
        emit_raw(out, key, "null");
        return;
    }
    emit_raw(out, key, "\"");
    for (const char *end = text + strlen(text);;) {
        const unsigned char *at = (const unsigned char *)text;
        while (*at >= 0x20 && *at < 0x7f && *at != '"' && *at != '\\')
            at++;
        buffer_add(out, text, (const char *)at - text);
        text = (const char *)at;
        if (text == end)
            break;
        size_t size = text_character(text, end - text);
        if (!size)
            buffer_puts(out, TEXT_REPLACEMENT);
        else if (*at == '"' || *at == '\\')
            buffer_printf(out, "\\%c", *at);
        else if (size == 1 || (at[0] == 0xc2 && at[1] < 0xa0))
            buffer_printf(out, "\\u%04x", at[size - 1]);
        else
            buffer_add(out, text, size);
        text += size ? size : 1;
    }
    buffer_puts(out, "\"");
}

void emit_number(struct buffer *out, const char *key, int64_t number)
{
    begin(out, key);
    buffer_number(out, number);
}

void emit_optional(struct buffer *out, const char *key, int64_t number, int64_t unset)
{
    if (number == unset)
        emit_raw(out, key, "null");
    else
        emit_number(out, key, number);
}

void emit_real(struct buffer *out, const char *key, double number)
{
    begin(out, key);
    if (isfinite(number))
        buffer_printf(out, "%.15g", number);
    else
        buffer_puts(out, "null");
}

void emit_bool(struct buffer *out, const char *key, bool value)
{
    emit_raw(out, key, value ? "true" : "false");
}

void emit_json(struct buffer *out, const char *key, const json_t *value)
{
    char *text = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : nullptr;
    emit_raw(out, key, text ? text : "null");
    free(text);
}
