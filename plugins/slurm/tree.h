/* Reads slurmrestd's JSON, whose shapes differ between API versions. A path is `time/start`. */
#pragma once

#include <jansson.h>
#include <stdint.h>

const json_t *tree_get(const json_t *tree, const char *path);
/* "" unless it is a string. */
const char *tree_text(const json_t *tree, const char *path);
/* A bare number or `{set, infinite, number}`; `unset` where it is absent, negative or infinite. */
double tree_real(const json_t *tree, const char *path, double unset);
int64_t tree_number(const json_t *tree, const char *path, int64_t unset);
/* The words of a value that is one string or an array of them; nullptr past the last. */
const char *tree_word(const json_t *tree, const char *path, size_t index);
/* Whether one of those words is `word`, in either case. */
bool tree_has(const json_t *tree, const char *path, const char *word);
/* Takes `value`, and makes the objects on the way. */
void tree_put(json_t *tree, const char *path, json_t *value);
