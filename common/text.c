#include "common/text.h"

#include <errno.h>
#include <stdlib.h>

size_t text_character(const char *bytes, size_t length)
{
    const unsigned char *at = (const unsigned char *)bytes;
    if (*at < 0x80)
        return 1;
    size_t size = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    if (*at < 0xc2 || *at > 0xf4 || size > length)
        return 0;
    uint32_t code = *at & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : size;
}

void text_repair(struct buffer *out, const char *bytes, size_t length)
{
    size_t clean = 0;
    for (size_t at = 0; at < length;) {
        size_t size = text_character(bytes + at, length - at);
        if (!size) {
            buffer_add(out, bytes + clean, at - clean);
            buffer_puts(out, TEXT_REPLACEMENT);
            clean = at + 1;
        }
        at += size ? size : 1;
    }
    buffer_add(out, bytes + clean, length - clean);
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool is_control(const unsigned char *at, size_t size)
{
    if (size == 1)
        return *at < 0x20 || *at == 0x7f;
    if (size == 2)
        return at[0] == 0xc2 && at[1] < 0xa0;
    return at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

void text_plain(struct buffer *out, const char *text)
{
    const char *clean = text, *end = text + strlen(text);
    while (text < end) {
        size_t size = text_character(text, end - text);
        if (size && !is_control((const unsigned char *)text, size)) {
            text += size;
        } else {
            buffer_add(out, clean, text - clean);
            buffer_printf(out, "\\x%02x", (unsigned char)*text++);
            clean = text;
        }
    }
    buffer_add(out, clean, end - clean);
}

int text_index(const char *word, const char *const *words)
{
    for (int i = 0; word && words[i]; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return -1;
}

bool text_number(const char *text, int64_t *number)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *number = strtoll(text, nullptr, 10);
    return errno == 0;
}
