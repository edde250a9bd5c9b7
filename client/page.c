#include "client/page.h"

#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    ":root { color-scheme: light dark; --ink: #1c2128; --faint: #59636e; --rule: #d8dee4;\n"
    "  --paper: #fff; --plain: #0969da; --good: #1a7f37; --bad: #cf222e; --idle: #9aa4af }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --faint: #9198a1;\n"
    "  --rule: #3d444d; --paper: #0d1117; --plain: #4493f8; --good: #3fb950; --bad: #f85149 } }\n"
    "body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: var(--ink);\n"
    "  background: var(--paper); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.6rem } h3 { font-size: 1rem; margin: 1.5rem 0 .4rem }\n"
    "h2 { font-size: 1.25rem; margin-top: 2.2rem; border-bottom: 1px solid var(--rule) }\n"
    "dl { display: grid; grid-template-columns: 9rem 1fr; margin: 0 } dd { margin: 0 }\n"
    "dt, th { color: var(--faint) }\n"
    ".callout { border-left: 4px solid var(--bad); padding: .2rem .8rem }\n"
    ".wide { overflow-x: auto } table { border-collapse: collapse; overflow-wrap: normal }\n"
    "th { font-size: .8rem } .right { text-align: right; font-variant-numeric: tabular-nums }\n"
    "th, td { text-align: left; padding: .2rem 1.2rem .2rem 0; vertical-align: top;\n"
    "  border-bottom: 1px solid var(--rule) }\n"
    "svg { width: 100%; height: auto } svg text { font-size: 12px; fill: var(--faint) }\n"
    "svg .grid { stroke: var(--rule) } svg polyline { fill: none; stroke: currentColor }\n"
    "svg circle, svg rect, svg .label { fill: currentColor }\n"
    "svg .level { stroke: currentColor; stroke-dasharray: 6 4 }\n"
    ".plain { color: var(--plain) } .good { color: var(--good) } .bad { color: var(--bad) }\n"
    ".idle { color: var(--idle) } .warm { color: #c98500 } g rect { shape-rendering: crispEdges }\n"
    "</style>\n";

void page_text(const char *text)
{
    struct buffer plain = {};
    text_plain(&plain, text);
    for (const char *at = buffer_text(&plain); *at; at++) {
        if (strchr("<>&\"'", *at))
            printf("&#%d;", *at);
        else
            putchar(*at);
    }
    buffer_free(&plain);
}

static void put_element(const char *name, const char *text)
{
    printf("<%s>", name);
    page_text(text);
    printf("</%s>\n", name);
}

/* Declares `text`, for the caller to free. */
#define FORMAT(text, format)                                                                       \
    char *text;                                                                                    \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    if (vasprintf(&(text), format, args) < 0)                                                      \
        abort();                                                                                   \
    va_end(args)

void page_begin(const char *format, ...)
{
    FORMAT(title, format);
    fputs(head, stdout);
    put_element("title", title);
    puts("</head>\n<body>");
    put_element("h1", title);
    free(title);
}

void page_end(void)
{
    puts("</body>\n</html>");
}

void page_heading(int level, const char *format, ...)
{
    FORMAT(text, format);
    put_element(level == 2 ? "h2" : "h3", text);
    free(text);
}

void page_paragraph(const char *format, ...)
{
    FORMAT(text, format);
    put_element("p", text);
    free(text);
}

void page_callout(const char *label, const char *text)
{
    fputs("<p class=\"callout\">", stdout);
    put_element("b", label);
    page_text(text);
    puts("</p>");
}

void page_fact(const char *name, const char *value)
{
    if (!*value)
        return;
    fputs("<dl>", stdout);
    put_element("dt", name);
    put_element("dd", value);
    puts("</dl>");
}

static const char *cell_of(const struct column *column, const json_t *row, struct buffer *cell)
{
    cell->length = 0;
    column_write(column, row, cell);
    return buffer_text(cell);
}

static bool is_shown(const struct column *column, const json_t *rows)
{
    if (!(column->style & (COLUMN_IF_ANY | COLUMN_IF_VARIED)))
        return true;
    struct buffer first = {}, cell = {};
    const char *dull =
        column->style & COLUMN_IF_VARIED ? cell_of(column, json_array_get(rows, 0), &first) : "";
    bool shown = false;
    for (size_t i = 0; i < json_array_size(rows) && !shown; i++)
        shown = !text_equal(dull, cell_of(column, json_array_get(rows, i), &cell));
    buffer_free(&first);
    buffer_free(&cell);
    return shown;
}

static void put_cell(const char *name, const struct column *column, const char *text)
{
    printf("<%s%s>", name, column->style & COLUMN_RIGHT ? " class=\"right\"" : "");
    page_text(text);
    printf("</%s>", name);
}

void page_table(const struct column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    const struct column **shown = nullptr;
    size_t count = 0;
    for (const struct column *column = columns; column->title; column++)
        if (is_shown(column, rows))
            APPEND(shown, count) = column;
    fputs("<div class=\"wide\"><table>\n<tr>", stdout);
    for (size_t i = 0; i < count; i++)
        put_cell("th", shown[i], shown[i]->title);
    struct buffer cell = {};
    for (size_t row = 0; row < json_array_size(rows); row++) {
        fputs("</tr>\n<tr>", stdout);
        for (size_t i = 0; i < count; i++)
            put_cell("td", shown[i], cell_of(shown[i], json_array_get(rows, row), &cell));
    }
    puts("</tr>\n</table></div>");
    buffer_free(&cell);
    free(shown);
}
