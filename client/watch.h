/* What `watch` and `wait` share. */
#pragma once

#include "client/call.h"

/* clang-format off */
#define FLAG_LABEL {"label", FLAG_TEXTS, "KEY=VALUE", "label the jobs; KEY= removes the label", false, nullptr}
/* clang-format on */

/* A new body for POST /v1/watches, from the call's ids, cluster, labels and keys. */
json_t *watch_body(const struct call *call);
/* Passes on what the reply says of rules that cannot act. */
void watch_remark_notes(const json_t *reply);
