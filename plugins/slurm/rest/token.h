/* The JSON Web Token in a file that a site renews. Start with {0}. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct token {
    char *text;
    char *user;      /* as the token claims, or nullptr */
    int64_t expires; /* as it claims, or 0 */
};

/* Takes the bare token, or a line that assigns it as `scontrol token` prints. No error quotes it.
 */
int token_read(struct token *token, const char *path, struct error *err);
bool token_has_expired(const struct token *token);
/* Whether any sizeable piece of the token is in `text`. */
bool token_appears(const struct token *token, const char *text);
/* Printable ASCII with no blank, and so safe in a header. */
bool token_is_word(const char *text);
