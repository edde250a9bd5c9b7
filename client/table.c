#include "client/table.h"

#include "client/field.h"
#include "client/print.h"
#include "common/text.h"

#include <libsmartcols.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { BELOW_INDENT = 4 };

struct table {
    const struct column *columns;
    size_t column_count, row_count;
    struct buffer cells; /* row by row, each plain and terminated */
    struct buffer raw;
};

static const char *colour_of(const char *word)
{
    static const struct {
        const char *colour, *words[12];
    } colours[] = {
        {"green", {"running", "completed", "ok", "spared"}},
        {"brown", {"transient", "suspended", "unknown", "unseen", "cancelled", "withheld", "sent"}},
        {"red", {"blocked", "doomed", "failed", "timeout", "interrupted", "lost", "stale"}},
    };
    for (size_t i = 0; i < COUNT(colours); i++)
        if (text_index(word, colours[i].words) >= 0)
            return colours[i].colour;
    return NULL;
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
    while (columns[table->column_count].title)
        table->column_count++;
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

static bool is_below(const struct column *column)
{
    return column->style & COLUMN_BELOW && terminal_width();
}

/* The caller frees the array. */
static bool *choose_columns(const struct table *table)
{
    bool *shown = mem_alloc(table->column_count * sizeof(*shown));
    const char *cell = table->cells.data;
    for (size_t row = 0; row < table->row_count; row++) {
        const char *top = table->cells.data;
        for (size_t i = 0; i < table->column_count; i++) {
            unsigned style = table->columns[i].style;
            shown[i] |= style & COLUMN_IF_VARIED ? strcmp(cell, top) != 0
                                                 : *cell || !(style & COLUMN_IF_ANY);
            cell = next_cell(cell);
            top = next_cell(top);
        }
    }
    for (size_t i = 0; i < table->column_count; i++)
        shown[i] &= !is_below(&table->columns[i]);
    return shown;
}

/* The part of the terminal that a column keeps while others can still shrink. */
static double share(const struct table *table, const bool *shown, size_t column)
{
    if (!(table->columns[column].style & COLUMN_SHRINKS))
        return 0;
    bool last = !memchr(shown + column + 1, true, table->column_count - column - 1);
    return last ? 0.01 : 0.2;
}

static void print_with_cells_below(const struct table *table, struct libscols_table *out)
{
    char *lines = NULL;
    scols_print_table_to_string(out, &lines);
    char *rest = lines;
    const char *cell = table->cells.data;
    for (size_t row = 0; rest && row <= table->row_count; row++) {
        puts(strsep(&rest, "\n"));
        for (size_t i = 0; row && i < table->column_count; i++, cell = next_cell(cell))
            if (*cell && is_below(&table->columns[i]))
                say_wrapped("", BELOW_INDENT, cell);
    }
    free(lines);
}

static void print_rows(const struct table *table, const bool *shown)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    bool coloured = terminal_has_colour();
    struct libscols_table *out = scols_new_table();
    scols_table_enable_colors(out, coloured);
    scols_table_enable_noencoding(out, true);
    scols_table_set_column_separator(out, "  ");
    if (terminal_width())
        scols_table_set_termwidth(out, terminal_width());
    for (size_t i = 0; i < table->column_count; i++) {
        unsigned style = table->columns[i].style;
        if (shown[i])
            scols_table_new_column(out, table->columns[i].title, share(table, shown, i),
                                   (style & COLUMN_RIGHT ? SCOLS_FL_RIGHT : 0) |
                                       (style & COLUMN_SHRINKS ? SCOLS_FL_TRUNC : 0));
    }
    const char *cell = table->cells.data;
    for (size_t row = 0; row < table->row_count; row++) {
        struct libscols_line *line = scols_table_new_line(out, NULL);
        for (size_t i = 0, place = 0; i < table->column_count; i++, cell = next_cell(cell)) {
            if (!shown[i])
                continue;
            struct libscols_cell *slot = scols_line_get_cell(line, place++);
            scols_cell_set_data(slot, cell);
            if (coloured && table->columns[i].style & COLUMN_COLOURED)
                scols_cell_set_color(slot, colour_of(cell));
        }
    }
    if (terminal_width())
        print_with_cells_below(table, out);
    else
        scols_print_table(out);
    scols_unref_table(out);
}

size_t table_finish(struct table *table)
{
    size_t row_count = table->row_count;
    if (row_count) {
        bool *shown = choose_columns(table);
        print_rows(table, shown);
        free(shown);
    }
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
