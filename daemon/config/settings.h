/* Reads the keys of common/keys.h, for the file's policies and the API's watches alike. */
#pragma once

#include "daemon/policy/policy.h"

/* `value` is a string, a number, a boolean or a list of strings. */
int settings_set(struct policy *policy, enum key_place place, const char *name, const json_t *value,
                 struct error *err);
/* Checks that the keys make sense together. */
int settings_check(const struct policy *policy, enum key_place place, struct error *err);
/* Writes the names of the keys allowed in `place`, then a nullptr, and returns their number. */
size_t settings_names(enum key_place place, const char *names[KEY_COUNT + 1]);
/* Frees what the policy holds. */
void settings_clear(struct policy *policy);

/* Frees a nullptr-terminated list and its strings. Accepts nullptr. */
void texts_free(char **texts);
