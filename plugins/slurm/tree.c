#include "plugins/slurm/tree.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { KEY_SIZE = 64 };

/* Copies the path's first key, and returns the rest, or nullptr if it is the last. */
static const char *take_key(const char *path, char key[KEY_SIZE])
{
    const char *slash = strchr(path, '/');
    if (slash)
        snprintf(key, KEY_SIZE, "%.*s", (int)(slash - path), path);
    return slash ? slash + 1 : nullptr;
}

const json_t *tree_get(const json_t *tree, const char *path)
{
    char key[KEY_SIZE];
    for (const char *rest; (rest = take_key(path, key)); path = rest)
        tree = json_object_get(tree, key);
    return json_object_get(tree, path);
}

const char *tree_text(const json_t *tree, const char *path)
{
    const char *text = json_string_value(tree_get(tree, path));
    return text ? text : "";
}

double tree_real(const json_t *tree, const char *path, double unset)
{
    const json_t *value = tree_get(tree, path);
    if (json_is_true(json_object_get(value, "set")) &&
        !json_is_true(json_object_get(value, "infinite")))
        value = json_object_get(value, "number");
    double number = json_is_number(value) ? json_number_value(value) : -1;
    /* Older versions let Slurm's own marks for "unset" and "infinite" through. */
    bool marked = number == UINT32_MAX || number == UINT32_MAX - 1 || number > 0x1p53;
    return number < 0 || marked ? unset : number;
}

int64_t tree_number(const json_t *tree, const char *path, int64_t unset)
{
    double number = tree_real(tree, path, -1);
    return number < 0 ? unset : (int64_t)number;
}

const char *tree_word(const json_t *tree, const char *path, size_t index)
{
    const json_t *value = tree_get(tree, path);
    return json_string_value(json_is_array(value) || index ? json_array_get(value, index) : value);
}

bool tree_has(const json_t *tree, const char *path, const char *word)
{
    const char *found;
    for (size_t i = 0; (found = tree_word(tree, path, i)); i++)
        if (strcasecmp(found, word) == 0)
            return true;
    return false;
}

void tree_put(json_t *tree, const char *path, json_t *value)
{
    char key[KEY_SIZE];
    for (const char *rest; (rest = take_key(path, key)); path = rest) {
        if (!json_object_get(tree, key))
            json_object_set_new(tree, key, json_object());
        tree = json_object_get(tree, key);
    }
    json_object_set_new(tree, path, value);
}
