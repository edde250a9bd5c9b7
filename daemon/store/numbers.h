/* The numbers that the loop hands out ahead of the writes. For daemon/store/ alone. */
#pragma once

#include "daemon/store/store.h"

struct reason;

struct numbers {
    int64_t job, change, action, reason; /* the last of each */
    struct reason *reasons;
};

struct numbers *store_numbers(struct store *store);
void numbers_load(struct numbers *numbers, struct db *db);
void numbers_free(struct numbers *numbers);
/* `code` comes from store_reason. */
int64_t reason_number(const char *code);
