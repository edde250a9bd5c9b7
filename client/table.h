/* Tables on stdout. They are cut to fit a terminal, and come out whole anywhere else. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

enum column_kind {
    COLUMN_TEXT, /* text, a number or a boolean, as it is */
    COLUMN_TIME,
    COLUMN_DURATION,
};

enum column_style {
    COLUMN_RIGHT = 1,
    COLUMN_SHRINKS = 2,    /* may be cut short */
    COLUMN_COLOURED = 4,   /* its words are states, verdicts or outcomes */
    COLUMN_IF_ANY = 8,     /* left out if all its cells are empty */
    COLUMN_IF_VARIED = 16, /* left out if all its cells are the same */
    COLUMN_BELOW = 32,     /* on a terminal it goes under its row, whole */
    COLUMN_SPARE = 64,     /* left out on a terminal that has little room */
};

/* A row is a JSON object. A cell shows its member `field`, or what `write` appends. */
struct column {
    const char *title, *field;
    enum column_kind kind;
    unsigned style;
    void (*write)(struct buffer *cell, const json_t *row);
};

struct table;

/* `columns` ends with {0}, and must outlive the table. */
struct table *table_create(const struct column *columns);
void table_add(struct table *table, const json_t *row);
/* Prints the table, unless it has no rows, and frees it. Gives the number of rows. */
size_t table_finish(struct table *table);
/* All three, for an array of rows. */
size_t table_print(const struct column *columns, const json_t *rows);

/* Appends a cell as it is, with none of its bytes escaped. */
void column_write(const struct column *column, const json_t *row, struct buffer *cell);
