#include "client/table.h"

#include "client/field.h"
#include "client/print.h"
#include "common/text.h"

#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

enum { GREEN = 32, YELLOW = 33, RED = 31 };
enum { GAP = 2, BELOW_INDENT = 4, NARROWEST = 6, READABLE = 16 };

struct layout {
    bool shown;
    int width;
};

struct table {
    const struct column *columns;
    size_t column_count, row_count, first_row;
    struct buffer cells; /* the titles and then row by row, each plain and terminated */
    struct buffer raw;
    struct layout *layout;
};

static int colour_of(const char *word)
{
    static const struct {
        int colour;
        const char *words[12];
    } colours[] = {
        {GREEN, {"running", "completed", "ok", "spared"}},
        {YELLOW, {"transient", "suspended", "unknown", "unseen", "cancelled", "withheld", "sent"}},
        {RED, {"blocked", "doomed", "failed", "timeout", "interrupted", "lost", "stale"}},
    };
    for (size_t i = 0; i < COUNT(colours); i++)
        if (text_index(word, colours[i].words) >= 0)
            return colours[i].colour;
    return 0;
}

static void write_value(struct buffer *cell, const json_t *value)
{
    if (json_is_string(value))
        buffer_puts(cell, json_string_value(value));
    else if (json_is_integer(value))
        buffer_number(cell, json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(cell, "%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        buffer_puts(cell, json_is_true(value) ? "yes" : "no");
}

void column_write(const struct column *column, const json_t *row, struct buffer *cell)
{
    if (column->write)
        column->write(cell, row);
    else if (column->kind == COLUMN_TIME)
        buffer_puts(cell, field_time(row, column->field).text);
    else if (column->kind == COLUMN_DURATION)
        buffer_puts(cell, field_duration(row, column->field).text);
    else
        write_value(cell, json_object_get(row, column->field));
}

struct table *table_create(const struct column *columns)
{
    struct table *table = mem_alloc(sizeof(*table));
    table->columns = columns;
    for (const char *title; (title = columns[table->column_count].title); table->column_count++)
        buffer_add(&table->cells, title, strlen(title) + 1);
    table->first_row = table->cells.length;
    table->layout = mem_alloc(table->column_count * sizeof(*table->layout));
    return table;
}

void table_add(struct table *table, const json_t *row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        table->raw.length = 0;
        column_write(&table->columns[i], row, &table->raw);
        text_plain(&table->cells, buffer_text(&table->raw));
        buffer_add(&table->cells, "", 1);
    }
    table->row_count++;
}

static const char *next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}

static void choose_columns(struct table *table)
{
    const char *cell = table->cells.data + table->first_row;
    for (size_t row = 0; row < table->row_count; row++) {
        const char *top = table->cells.data + table->first_row;
        for (size_t i = 0; i < table->column_count; i++) {
            unsigned style = table->columns[i].style;
            table->layout[i].shown |= style & COLUMN_IF_VARIED ? strcmp(cell, top) != 0
                                                               : *cell || !(style & COLUMN_IF_ANY);
            cell = next_cell(cell);
            top = next_cell(top);
        }
    }
}

/* Gives the width of the longest start of `text` that fits in `room`, and where that ends. */
static int measure(const char *text, int room, const char **end)
{
    int width = 0;
    for (int size; *text; text += size) {
        wchar_t letter = 0;
        size = *text & 0x80 ? MAX(mbtowc(&letter, text, MB_LEN_MAX), 1) : 1;
        int more = letter ? abs(wcwidth(letter)) : 1;
        if (more > room - width)
            break;
        width += more;
    }
    *end = text;
    return width;
}

static void measure_columns(struct table *table)
{
    const char *cell = table->cells.data, *end;
    for (size_t row = 0; row <= table->row_count; row++)
        for (size_t i = 0; i < table->column_count; i++, cell = end + 1) {
            int width = measure(cell, INT_MAX, &end);
            table->layout[i].width = MAX(table->layout[i].width, width);
        }
}

/* With the columns that shrink no wider than `limit`. */
static int table_width(const struct table *table, int limit)
{
    int total = -GAP;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->layout[i].shown)
            total += GAP + MIN(table->layout[i].width,
                               table->columns[i].style & COLUMN_SHRINKS ? limit : INT_MAX);
    return total;
}

static void fit(struct table *table, int room)
{
    for (size_t i = 0; i < table->column_count; i++)
        table->layout[i].shown &= !(table->columns[i].style & COLUMN_BELOW);
    for (size_t i = table->column_count; i-- && table_width(table, READABLE) > room;)
        table->layout[i].shown &= !(table->columns[i].style & COLUMN_SPARE);
    int limit = room;
    while (limit > NARROWEST && table_width(table, limit) > room)
        limit--;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].style & COLUMN_SHRINKS)
            table->layout[i].width = MIN(table->layout[i].width, limit);
}

static void add_blanks(struct buffer *line, int count)
{
    buffer_reserve(line, count);
    memset(line->data + line->length, ' ', count);
    line->length += count;
}

static void add_cell(struct buffer *line, const char *cell, int room, bool right, int colour)
{
    const char *end;
    int width = measure(cell, room, &end);
    bool cut = *end;
    if (cut)
        width = measure(cell, room - 1, &end) + 1;
    add_blanks(line, right ? room - width : 0);
    if (colour)
        buffer_printf(line, "\033[%dm", colour);
    buffer_add(line, cell, end - cell);
    buffer_puts(line, cut ? "\u2026" : "");
    buffer_puts(line, colour ? "\033[0m" : "");
    add_blanks(line, (right ? 0 : room - width) + GAP);
}

static void print_rows(const struct table *table, bool on_terminal)
{
    bool coloured = terminal_has_colour();
    struct buffer line = {};
    const char *cell = table->cells.data;
    for (size_t row = 0; row <= table->row_count; row++) {
        const char *below = cell;
        line.length = 0;
        for (size_t i = 0; i < table->column_count; i++, cell = next_cell(cell)) {
            unsigned style = table->columns[i].style;
            if (table->layout[i].shown)
                add_cell(&line, cell, table->layout[i].width, style & COLUMN_RIGHT,
                         coloured && style & COLUMN_COLOURED ? colour_of(cell) : 0);
        }
        while (line.length && line.data[line.length - 1] == ' ')
            line.length--;
        puts(buffer_text(&line));
        for (size_t i = 0; on_terminal && row && below < cell; i++, below = next_cell(below))
            if (*below && table->columns[i].style & COLUMN_BELOW)
                say_wrapped("", BELOW_INDENT, below);
    }
    buffer_free(&line);
}

size_t table_finish(struct table *table)
{
    size_t row_count = table->row_count;
    if (row_count) {
        int room = terminal_width();
        setlocale(LC_CTYPE, "C.UTF-8");
        choose_columns(table);
        measure_columns(table);
        if (room)
            fit(table, room);
        print_rows(table, room);
    }
    free(table->layout);
    buffer_free(&table->cells);
    buffer_free(&table->raw);
    free(table);
    return row_count;
}

size_t table_print(const struct column *columns, const json_t *rows)
{
    struct table *table = table_create(columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        table_add(table, json_array_get(rows, i));
    return table_finish(table);
}
