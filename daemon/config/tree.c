#include "daemon/config/tree.h"

#include "common/text.h"

#include <yaml.h>

enum { DEPTH_MAX = 16, NODES_MAX = 100000 };

struct reader {
    const char *file;
    yaml_document_t document;
    size_t nodes;
};

int node_blame(const struct node *node, struct error *err)
{
    return error_set(err, "%s:%d: %s", node->file, node->line, err->text);
}

/* A word processor's quotes and spaces would become part of a name, which then matches nothing. */
static bool has_typographic_edge(const char *text)
{
    static const char *const marks[] = {"\u201c", "\u201d", "\u2018", "\u2019",
                                        "\u201e", "\u00a0", "\u200b"};
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT(marks); i++) {
        size_t size = strlen(marks[i]);
        if (length >= size &&
            (!strncmp(text, marks[i], size) || !strcmp(text + length - size, marks[i])))
            return true;
    }
    return false;
}

static int read_scalar(const yaml_node_t *from, struct node *node, struct error *err)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", nullptr};
    const char *text = (const char *)from->data.scalar.value;
    bool plain = from->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(text) != from->data.scalar.length)
        return node_error(node, err, "text cannot hold a NUL character");
    /* It may be a webhook's URL, which is a secret. */
    if (plain && has_typographic_edge(text))
        return node_error(node, err, "'%.80s' has a curly quote or a special space; retype it",
                          strstr(text, "://") ? "the URL" : text);
    if (strcmp((const char *)from->tag, YAML_STR_TAG) != 0)
        return node_error(node, err,
                          "YAML takes '%.80s' as a tag; a glob cannot be negated, and "
                          "text that starts with ! needs quotes",
                          from->tag);
    if (!plain || text_index(text, nulls) < 0) {
        node->kind = NODE_TEXT;
        node->text = mem_copy(text);
    }
    return 0;
}

static int read_key(const yaml_node_t *from, const struct node *map, struct node *item,
                    struct error *err)
{
    item->line = (int)from->start_mark.line + 1;
    if (from->type != YAML_SCALAR_NODE)
        return node_error(item, err, "a key must be plain text");
    const char *key = (const char *)from->data.scalar.value;
    const struct node *first = node_get(map, key);
    if (first)
        return node_error(item, err, "the key '%.80s' is repeated; it first stands on line %d", key,
                          first->line);
    item->key = mem_copy(key);
    return 0;
}

static int read_node(struct reader *reader, int index, int depth, struct node *node,
                     struct error *err)
{
    const yaml_node_t *from = yaml_document_get_node(&reader->document, index);
    if (!node->line)
        node->line = (int)from->start_mark.line + 1;
    if (depth > DEPTH_MAX || ++reader->nodes > NODES_MAX)
        return node_error(node, err, "the file is nested too deeply, or has too many values");
    if (from->type == YAML_SCALAR_NODE)
        return read_scalar(from, node, err);

    bool map = from->type == YAML_MAPPING_NODE;
    const yaml_node_pair_t *pairs = from->data.mapping.pairs.start;
    const yaml_node_item_t *items = from->data.sequence.items.start;
    size_t count =
        map ? from->data.mapping.pairs.top - pairs : from->data.sequence.items.top - items;
    if (map && count > 1000)
        return node_error(node, err, "a map cannot have more than 1000 keys");
    node->kind = map ? NODE_MAP : NODE_LIST;
    node->items = mem_alloc(count * sizeof(*node->items));
    for (size_t i = 0; i < count; i++) {
        struct node *item = &node->items[i];
        item->file = reader->file;
        if (map &&
            read_key(yaml_document_get_node(&reader->document, pairs[i].key), node, item, err) < 0)
            return -1;
        node->count++;
        if (read_node(reader, map ? pairs[i].value : items[i], depth + 1, item, err) < 0)
            return -1;
    }
    return 0;
}

static int line_of(const char *text, const char *at)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* The first such mark that stands before any comment or quote on its line, or nullptr. */
static const char *find_bare(const char *text, size_t length, const char *mark)
{
    bool bare = true;
    for (const char *at = text; at + strlen(mark) <= text + length; at++) {
        if (bare && memcmp(at, mark, strlen(mark)) == 0)
            return at;
        bare = *at == '\n' || (bare && !strchr("#'\"", *at));
    }
    return nullptr;
}

static int syntax_error(const yaml_parser_t *parser, const char *file, const char *text,
                        size_t length, struct error *err)
{
    static const char *const pasted[][2] = {
        {"\u00a0", "this line has a no-break space, as from a web page; retype its spaces"},
        {"```", "this line is a Markdown fence; remove it"},
    };
    struct node place = {.file = file, .line = (int)parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        place.line = line_of(text, text + parser->problem_offset);
        return node_error(&place, err, "%s; save the file as plain UTF-8 text", parser->problem);
    }
    for (size_t i = 0; i < COUNT(pasted); i++) {
        const char *at = find_bare(text, length, pasted[i][0]);
        if (at && line_of(text, at) <= place.line) {
            place.line = line_of(text, at);
            return node_error(&place, err, "%s", pasted[i][1]);
        }
    }
    return node_error(&place, err,
                      "%s%s%s (indent with spaces, not tabs, and put patterns and text that starts "
                      "with @ or * in single quotes)",
                      parser->problem ? parser->problem : "this is not YAML",
                      parser->context ? " " : "", parser->context ? parser->context : "");
}

/* The parser takes quadratic time over deep nesting, so that is refused as it is met. */
static int check_depth(const char *file, const char *text, size_t length, struct error *err)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    struct node place = {.file = file};
    int depth = 0;
    for (yaml_event_t event; depth <= DEPTH_MAX && yaml_parser_parse(&parser, &event);) {
        yaml_event_type_t type = event.type;
        place.line = (int)event.start_mark.line + 1;
        yaml_event_delete(&event);
        if (type == YAML_STREAM_END_EVENT)
            break;
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
    }
    yaml_parser_delete(&parser);
    return depth > DEPTH_MAX ? node_error(&place, err, "the file is nested too deeply") : 0;
}

struct node *tree_read(const char *file, const char *text, size_t length, struct error *err)
{
    struct node *root = mem_alloc(sizeof(*root));
    *root = (struct node){.file = file, .line = 1};
    struct reader reader = {.file = file};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    int status = check_depth(file, text, length, err);
    for (bool more = true; more && status == 0;) {
        if (!yaml_parser_load(&parser, &reader.document)) {
            status = syntax_error(&parser, file, text, length, err);
            break;
        }
        const yaml_node_t *top = yaml_document_get_root_node(&reader.document);
        more = top != nullptr;
        if (top && root->kind == NODE_EMPTY) {
            status = read_node(&reader, 1, 0, root, err);
        } else if (top && (top->type != YAML_SCALAR_NODE || top->data.scalar.length)) {
            root->line = (int)reader.document.start_mark.line + 1;
            status = node_error(root, err, "a second document starts here; remove the ---");
        }
        yaml_document_delete(&reader.document);
    }
    yaml_parser_delete(&parser);
    if (status == 0)
        return root;
    tree_free(root);
    return nullptr;
}

static void clear(struct node *node)
{
    for (size_t i = 0; i < node->count; i++)
        clear(&node->items[i]);
    free(node->items);
    free(node->key);
    free(node->text);
}

void tree_free(struct node *root)
{
    if (root)
        clear(root);
    free(root);
}
