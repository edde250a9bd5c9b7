/* This only finds where values begin and end; jansson parses whatever is kept. Leaving out blanks
 * and unwanted members first makes that a fifth of the work. */
#include "plugins/slurm/rest/reply.h"

#include "common/text.h"
#include "plugins/slurm/pool.h"

#include <stdlib.h>
#include <strings.h>

/* The reply is at depth 1, its list at 2, and the members of an element at 3. */
enum { IN_REPLY = 1, IN_LIST = 2, IN_ELEMENT = 3, PIECE_MAX = 64 << 20 };

struct reply {
    const struct listing *listing;
    struct pool wanted;
    struct buffer rest, element, valid;
    size_t key_at, key_length; /* the last string, in the buffer being written */
    size_t member_at;
    int depth;
    bool in_string, escaped, in_list, skipping, broken;
};

static bool *is_wanted(struct reply *reply, const char *name, size_t length)
{
    return pool_record(&reply->wanted, name, length, sizeof(bool));
}

struct reply *reply_new(const struct listing *listing)
{
    struct reply *reply = mem_alloc(sizeof(*reply));
    reply->listing = listing;
    for (const char *const *name = listing ? listing->members : nullptr; name && *name; name++)
        *is_wanted(reply, *name, strcspn(*name, "/")) = true;
    return reply;
}

void reply_free(struct reply *reply)
{
    pool_clear(&reply->wanted);
    buffer_free(&reply->rest);
    buffer_free(&reply->element);
    buffer_free(&reply->valid);
    free(reply);
}

static json_t *parse(struct reply *reply, struct buffer *text)
{
    reply->valid.length = 0;
    text_repair(&reply->valid, buffer_text(text), text->length);
    text->length = 0;
    return json_loadb(buffer_text(&reply->valid), reply->valid.length,
                      JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, nullptr);
}

static struct buffer *output(struct reply *reply)
{
    return reply->in_list ? &reply->element : &reply->rest;
}

static void keep(struct reply *reply, const char *bytes, size_t length)
{
    if (!reply->skipping)
        buffer_add(output(reply), bytes, length);
}

static const char *read_string(struct reply *reply, const char *at, const char *end)
{
    const char *first = at;
    for (; at < end && reply->in_string; at++) {
        reply->in_string = reply->escaped || *at != '"';
        reply->escaped = !reply->escaped && *at == '\\';
    }
    keep(reply, first, at - first);
    if (!reply->in_string && !reply->skipping)
        reply->key_length = output(reply)->length - 1 - reply->key_at;
    return at;
}

static void end_element(struct reply *reply)
{
    struct buffer *text = &reply->element;
    text->length -= text->length && text->data[text->length - 1] == ',';
    buffer_puts(text, "}");
    json_t *element = parse(reply, text);
    reply->broken = !json_is_object(element);
    if (!reply->broken)
        reply->listing->take(element, reply->listing->context);
    json_decref(element);
}

/* Takes a character that stands directly in an element. */
static void read_in_element(struct reply *reply, char c)
{
    struct buffer *text = &reply->element;
    if (c == ':' && !reply->skipping && reply->listing->members &&
        !*is_wanted(reply, text->data + reply->key_at, reply->key_length)) {
        text->length = reply->member_at;
        reply->skipping = true;
    }
    if (c != '}')
        keep(reply, &c, 1);
    if (c == ',' || c == '}') {
        reply->skipping = false;
        reply->member_at = text->length;
    }
    if (c == '}')
        end_element(reply);
}

static bool opens_list(const struct reply *reply)
{
    const char *key = reply->listing ? reply->listing->key : nullptr;
    return key && reply->depth == IN_REPLY && strlen(key) == reply->key_length &&
           strncasecmp(reply->rest.data + reply->key_at, key, reply->key_length) == 0;
}

static void read_mark(struct reply *reply, char c)
{
    if (reply->in_list && reply->depth == IN_LIST) {
        reply->broken = c != '{' && c != ',' && c != ']';
        reply->in_list = c != ']';
        reply->key_at = reply->key_length = 0;
        reply->member_at = 1;
        if (c != ',')
            keep(reply, &c, 1);
    } else if (reply->in_list && reply->depth == IN_ELEMENT) {
        reply->broken = c == ']';
        read_in_element(reply, c);
    } else {
        keep(reply, &c, 1);
        reply->in_list |= c == '[' && opens_list(reply);
    }
    reply->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    if (c == '"') {
        reply->in_string = true;
        reply->key_at = reply->skipping ? reply->key_at : output(reply)->length;
        reply->key_length = 0;
    }
}

bool reply_feed(struct reply *reply, const char *bytes, size_t length)
{
    for (const char *at = bytes, *end = bytes + length; at < end && !reply->broken;) {
        if (reply->in_string)
            at = read_string(reply, at, end);
        else if ((unsigned char)*at++ > ' ')
            read_mark(reply, at[-1]);
    }
    reply->broken |= output(reply)->length > PIECE_MAX || abs(reply->depth) > PIECE_MAX;
    return !reply->broken;
}

json_t *reply_finish(struct reply *reply)
{
    return reply->broken || reply->in_list ? nullptr : parse(reply, &reply->rest);
}
