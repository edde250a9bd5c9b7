#include "client/csv.h"

#include "common/text.h"

#include <stdio.h>

static bool opens_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

/* Where the decimal mark is a comma, spreadsheets start a new cell at each semicolon. */
static void put_text(const char *text)
{
    bool quoted = strpbrk(text, ",;\"");
    if (quoted)
        putchar('"');
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && opens_formula(at))
            putchar('\'');
        if (*at == '"')
            putchar('"');
        putchar(*at);
    }
    if (quoted)
        putchar('"');
}

void csv_print(const struct column *columns, const json_t *rows)
{
    struct buffer raw = {}, plain = {};
    for (const struct column *column = columns; column->title; column++)
        printf("%s%s", column->title, column[1].title ? "," : "\r\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        for (const struct column *column = columns; column->title; column++) {
            raw.length = plain.length = 0;
            column_write(column, row, &raw);
            text_plain(&plain, buffer_text(&raw));
            if (!column->write && json_is_number(json_object_get(row, column->field)))
                fputs(buffer_text(&plain), stdout);
            else
                put_text(buffer_text(&plain));
            fputs(column[1].title ? "," : "\r\n", stdout);
        }
    }
    buffer_free(&raw);
    buffer_free(&plain);
}
