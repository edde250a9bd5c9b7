/* Writes JSON straight into a buffer, where building a jansson tree would cost ten times as much.
 * `key` is a plain ASCII member name, or nullptr inside an array and at the top. Commas are
 * implied. Any bytes are safe as text: invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>
#include <stdint.h>

void emit_object(struct buffer *out, const char *key);
void emit_object_end(struct buffer *out);
void emit_array(struct buffer *out, const char *key);
void emit_array_end(struct buffer *out);
/* nullptr gives null. */
void emit_text(struct buffer *out, const char *key, const char *text);
void emit_number(struct buffer *out, const char *key, int64_t number);
/* null where `number` is `unset`. */
void emit_optional(struct buffer *out, const char *key, int64_t number, int64_t unset);
void emit_real(struct buffer *out, const char *key, double number);
void emit_bool(struct buffer *out, const char *key, bool value);
/* `json` is valid JSON already. */
void emit_raw(struct buffer *out, const char *key, const char *json);
/* nullptr gives null. */
void emit_json(struct buffer *out, const char *key, const json_t *value);
