#include "plugins/slurm/rest/token.h"

#include "common/buffer.h"
#include "plugins/slurm/tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#define BLANKS " \t\r\n\"'"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FILE_MAX = 16 * 1024, PIECE = 12 };

bool token_is_word(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~')
            return false;
    return *text;
}

/* The token's middle part is JSON in base64url. */
static json_t *read_claims(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    struct buffer claims = {};
    const char *dot = strchr(text, '.'), *digit;
    unsigned bits = 0, count = 0;
    for (const char *at = dot ? dot + 1 : ""; *at && (digit = strchr(digits, *at)); at++) {
        bits = bits << 6 | (unsigned)(digit - digits);
        if ((count += 6) >= 8)
            buffer_add(&claims, &(unsigned char){bits >> (count -= 8)}, 1);
    }
    json_t *tree = json_loads(buffer_text(&claims), 0, nullptr);
    buffer_free(&claims);
    return tree;
}

static char *unwrap(char *text)
{
    static const char *const prefixes[] = {BYTE_ORDER_MARK, "export ", "SLURM_JWT="};
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        text += strncmp(text, prefixes[i], strlen(prefixes[i])) == 0 ? strlen(prefixes[i]) : 0;
        text += strspn(text, BLANKS);
    }
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

int token_read(struct token *token, const char *path, struct error *err)
{
    char content[FILE_MAX + 1];
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(content, 1, FILE_MAX, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return error_set(err, "the token file %s cannot be read: %s", path, strerror(failure));
    content[length] = '\0';
    bool whole = length < FILE_MAX && strlen(content) == length;
    const char *text = unwrap(content);
    if (!whole || !token_is_word(text))
        return error_set(err, "the token file %s %s; it should hold what `scontrol token` prints",
                         path, whole && !*text ? "is empty" : "holds more than one token's text");
    json_t *claims = read_claims(text);
    const char *user = tree_text(claims, json_object_get(claims, "sun") ? "sun" : "username");
    mem_replace(&token->text, text);
    mem_replace(&token->user, token_is_word(user) ? user : nullptr);
    token->expires = tree_number(claims, "exp", 0);
    json_decref(claims);
    return 0;
}

bool token_has_expired(const struct token *token)
{
    return token->expires && token->expires <= time(nullptr);
}

bool token_appears(const struct token *token, const char *text)
{
    size_t length = token->text ? strlen(token->text) : 0, piece = MIN(length, PIECE);
    for (size_t i = 0; length && i + piece <= length; i++)
        if (memmem(text, strlen(text), token->text + i, piece))
            return true;
    return false;
}
