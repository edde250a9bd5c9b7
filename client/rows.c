/* Jobs that follow each other have most members in common, so one object serves for all of them,
 * and jansson parses only the members whose text differs from the row before. */
#include "client/rows.h"

#include "common/mem.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    const char *end;
    json_t *row;
    struct member {
        const char *text; /* "name":value */
        size_t length;
    } *members;
    size_t count;
};

static bool ends_member(const char *at)
{
    return *at == ',' || *at == '}';
}

/* Gives where the member ends, or nullptr if it is malformed. */
static const char *read_member(struct reader *reader, struct member *last, const char *at)
{
    if (last->length && strncmp(at, last->text, last->length) == 0 &&
        ends_member(at + last->length))
        return at + last->length;
    const char *quote = *at == '"' ? strchr(at + 1, '"') : nullptr;
    if (!quote || quote[1] != ':')
        return nullptr;
    json_error_t read;
    json_t *value = json_loadb(quote + 2, reader->end - quote - 2,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &read);
    char *name = strndup(at + 1, quote - at - 1);
    int status = json_object_set_new_nocheck(reader->row, name, value);
    free(name);
    *last = (struct member){at, quote + 2 + read.position - at};
    return status == 0 && ends_member(at + last->length) ? at + last->length : nullptr;
}

static const char *read_row(struct reader *reader, const char *at)
{
    for (size_t i = 0; at && *at != '}'; i++) {
        if (i == reader->count)
            APPEND(reader->members, reader->count) = (struct member){};
        at = read_member(reader, &reader->members[i], at + 1);
    }
    return at;
}

const char *rows_each(const char *text, void (*take)(void *context, const json_t *row),
                      void *context)
{
    struct reader reader = {.end = text + strlen(text), .row = json_object()};
    for (const char *last; *text == '{' && (last = read_row(&reader, text));) {
        take(context, reader.row);
        text = last + 1 + strspn(last + 1, ",\n");
    }
    json_decref(reader.row);
    free(reader.members);
    return text;
}
