/* One self-contained HTML page on stdout. It has no script and loads nothing, and whatever text
 * is handed to these functions stays text. */
#pragma once

#include "client/table.h"

/* The title is also the first heading. */
PRINTF(1, 2) void page_begin(const char *format, ...);
void page_end(void);

/* `level` is 2 or 3. */
PRINTF(2, 3) void page_heading(int level, const char *format, ...);
PRINTF(1, 2) void page_paragraph(const char *format, ...);
/* A paragraph that stands out, after a label in bold. */
void page_callout(const char *label, const char *text);
/* One line of a list of facts. An empty value is left out. */
void page_fact(const char *name, const char *value);
/* As table_print: nothing for no rows, and COLUMN_IF_ANY and COLUMN_IF_VARIED apply. */
void page_table(const struct column *columns, const json_t *rows);

/* Escaped text, for an element or a quoted attribute that the caller has opened. */
void page_text(const char *text);
