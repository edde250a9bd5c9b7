/* A mutator for lines of JSON. Nearly every change of a byte only breaks the syntax, so most of the
 * changes here move whole lines, members and values, and reach the code behind the parser. */
#include "common/buffer.h"

#include <stdint.h>
#include <stdlib.h>

[[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum piece { LINE, MEMBER, VALUE, PIECES };

static const char *const values[] = {
    "0",
    "1",
    "2",
    "-1",
    "4194303",
    "2147483647",
    "4294967295",
    "1099511627776",
    "1e300",
    "null",
    "true",
    "\"\"",
    "\"pending\"",
    "\"running\"",
    "\"completed\"",
    "\"cancelled\"",
    "\"unknown\"",
    "\"doomed\"",
    "\"spared\"",
    "\"failed\"",
    "\"2_[]\"",
    "\"2\"",
    "\"1-3,5\"",
};

struct span {
    size_t at, length;
};

/* The first such piece from a random place on. A member runs from its comma to its plain value. */
static struct span find(const char *text, size_t size, enum piece piece, unsigned *seed)
{
    size_t at = rand_r(seed) % size;
    if (piece == LINE) {
        while (at && text[at - 1] != '\n')
            at--;
        size_t length = strcspn(text + at, "\n");
        return (struct span){at, length + (text[at + length] != '\0')};
    }
    const char *first = strstr(text + at, piece == MEMBER ? ",\"" : "\":");
    const char *value = first ? strstr(first, "\":") : nullptr;
    if (!value || strchr("[{", value[2]))
        return (struct span){0, 0};
    value += 2;
    const char *close = *value == '"' ? strchr(value + 1, '"') : nullptr;
    const char *end = close ? close + 1 : value + strcspn(value, ",]}");
    first = piece == MEMBER ? first : value;
    return (struct span){first - text, end - first};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!size || memchr(data, '\0', size) || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    char *text = mem_printf("%.*s", (int)size, data);
    enum piece piece = rand_r(&seed) % PIECES;
    struct span from = find(text, size, piece, &seed), to = find(text, size, piece, &seed);
    int choice = rand_r(&seed) % 3;
    struct buffer out = {};
    buffer_add(&out, text, to.at);
    if (piece == VALUE && choice == 0)
        buffer_puts(&out, values[rand_r(&seed) % COUNT(values)]);
    else if (choice != 0)
        buffer_add(&out, text + from.at, from.length);
    buffer_puts(&out, text + to.at + (piece != VALUE && choice == 1 ? 0 : to.length));
    if (to.length && out.length && out.length <= max_size)
        memcpy(data, out.data, size = out.length);
    buffer_free(&out);
    free(text);
    return size;
}
