/* Typed values out of the YAML tree. */
#include "daemon/config/tree.h"

#include "common/duration.h"
#include "common/text.h"

#include <stdlib.h>
#include <strings.h>

static const char *name_of(const struct node *node)
{
    return node->key ? node->key : "this entry";
}

const struct node *node_get(const struct node *map, const char *key)
{
    NODE_EACH (item, map)
        if (item->key && strcmp(item->key, key) == 0)
            return item;
    return nullptr;
}

int node_map(const struct node *node, const char *const *known, struct error *err)
{
    if (node->kind != NODE_MAP)
        return node_error(node, err, "%s needs 'key: value' lines, with a space after each colon",
                          name_of(node));
    NODE_EACH (item, node) {
        if (known && text_index(item->key, known) < 0) {
            error_unknown(err, "key", item->key, known);
            return node_blame(item, err);
        }
    }
    return 0;
}

const struct node *node_list(const struct node *node, size_t *count)
{
    bool list = node && node->kind == NODE_LIST;
    *count = list ? node->count : node && node->kind != NODE_EMPTY;
    return list ? node->items : node;
}

static int demand_text(const struct node *node, struct error *err)
{
    if (node->kind == NODE_TEXT && *node->text)
        return 0;
    return node_error(node, err, "%s needs %s value", name_of(node),
                      node->kind > NODE_TEXT ? "a single" : "a");
}

int node_text(const struct node *node, char **text, struct error *err)
{
    if (!node)
        return 0;
    if (demand_text(node, err) < 0)
        return -1;
    mem_replace(text, node->text);
    return 0;
}

int node_path(const struct node *node, char **path, struct error *err)
{
    if (node_text(node, path, err) < 0)
        return -1;
    if (!node || *node->text == '/')
        return 0;
    if (*node->text == '~' || *node->text == '$')
        return node_error(node, err, "%s: ~ and $ are not expanded; write the path out", node->key);
    const char *slash = strrchr(node->file, '/');
    free(*path);
    *path = mem_printf("%.*s%s", slash ? (int)(slash - node->file) + 1 : 0, node->file, node->text);
    return 0;
}

int node_bool(const struct node *node, bool *value, struct error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    if (!node)
        return 0;
    for (size_t i = 0; node->text && i < COUNT(words); i++) {
        if (strcasecmp(node->text, words[i]) == 0) {
            *value = i % 2;
            return 0;
        }
    }
    return node_error(node, err, "%s is true or false", name_of(node));
}

int node_duration(const struct node *node, int64_t *duration, struct error *err)
{
    if (!node)
        return 0;
    if (demand_text(node, err) < 0)
        return -1;
    if (duration_parse(node->text, duration, err) < 0)
        return node_error(node, err, "%s: %s", name_of(node), err->text);
    return *duration ? 0 : node_error(node, err, "%s must be longer than 0", name_of(node));
}

int node_texts(const struct node *node, bool words, char ***texts, struct error *err)
{
    if (!node)
        return 0;
    size_t count;
    const struct node *items = node_list(node, &count);
    if (!count)
        return node_error(node, err, "%s needs at least one value", name_of(node));
    *texts = mem_alloc((count + 1) * sizeof(**texts));
    for (size_t i = 0; i < count; i++) {
        if (demand_text(&items[i], err) < 0)
            return -1;
        (*texts)[i] = mem_copy(items[i].text);
        if (words && strpbrk(items[i].text, ",; \t\n"))
            return node_error(&items[i], err, "'%.80s' is not one name; write a list as [a, b]",
                              items[i].text);
    }
    return 0;
}

json_t *node_json(const struct node *node)
{
    if (node->kind <= NODE_TEXT)
        return node->text ? json_string(node->text) : json_null();
    json_t *json = node->kind == NODE_MAP ? json_object() : json_array();
    NODE_EACH (item, node) {
        if (item->key)
            json_object_set_new(json, item->key, node_json(item));
        else
            json_array_append_new(json, node_json(item));
    }
    return json;
}
