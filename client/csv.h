/* CSV in which a spreadsheet finds no formula. */
#pragma once

#include "client/table.h"

/* Prints a header of the titles, and the array of rows. */
void csv_print(const struct column *columns, const json_t *rows);
