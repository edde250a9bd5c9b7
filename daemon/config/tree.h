/* A YAML document as a tree that remembers its lines. Calls that return int give 0, or -1 with
 * "FILE:LINE: sentence" in `err`. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

enum { YAML_SIZE_MAX = 1 << 20 };

struct node {
    enum { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP } kind;
    const char *file;
    int line;  /* of its key, where it has one */
    char *key; /* in a map; no key is there twice */
    char *text;
    struct node *items;
    size_t count;
};

/* Goes through a list or a map. */
#define NODE_EACH(item, all)                                                                       \
    for (const struct node *(item) = (all)->items; (item) && (item) < (all)->items + (all)->count; \
         (item)++)

/* `file` names the text in messages, and must outlive the tree. */
struct node *tree_read(const char *file, const char *text, size_t length, struct error *err);
void tree_free(struct node *root);

/* Puts the node's place before the sentence that `err` holds. */
int node_blame(const struct node *node, struct error *err);
#define node_error(node, err, ...) (error_format(err, __VA_ARGS__), node_blame(node, err), -1)

/* A map's entry, or nullptr. */
const struct node *node_get(const struct node *map, const char *key);
/* Demands a map, all of whose keys are among the nullptr-terminated `known`; nullptr allows any. */
int node_map(const struct node *node, const char *const *known, struct error *err);
/* The items of a list; one value stands for a list of one, and none for an empty list. */
const struct node *node_list(const struct node *node, size_t *count);

/* These leave their result alone if `node` is nullptr. The caller frees text and lists. */
int node_text(const struct node *node, char **text, struct error *err);
/* A relative path starts from the file's folder. */
int node_path(const struct node *node, char **path, struct error *err);
int node_bool(const struct node *node, bool *value, struct error *err);
/* Longer than 0. */
int node_duration(const struct node *node, int64_t *duration, struct error *err);
/* At least one text, nullptr-terminated. `words` forbids commas and spaces within them. */
int node_texts(const struct node *node, bool words, char ***texts, struct error *err);
/* With every scalar as a string. */
json_t *node_json(const struct node *node);
