/* What a command is. Parsing, --help, the man page and completion all come from these tables. */
#pragma once

#include "common/keys.h"

#include <stddef.h>
#include <stdint.h>

struct call;

enum flag_kind {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_FILE,
    FLAG_TEXTS, /* may be repeated */
    FLAG_WORDS, /* may be repeated, and is split at commas */
    FLAG_DURATION,
    FLAG_COUNT,
    FLAG_TIME, /* a past moment, which is kept as epoch seconds */
};

struct flag {
    const char *name; /* without the dashes, and with _ for - */
    enum flag_kind kind;
    const char *value; /* what to call its value in --help */
    const char *help;
    bool query;               /* api_get passes it on as a parameter of the same name */
    const char *const *words; /* if set, the values that it may have */
};

struct example {
    const char *what, *line;
};

enum operand_kind { OPERANDS_IDS, OPERANDS_FILES };

#define KEY_BIT(key) (UINT32_C(1) << (key))
#define ALL_KEYS UINT32_MAX
#define MANY SIZE_MAX

struct command {
    const char *name;
    const char *summary; /* a line of `qwarden --help` */
    const char *about;   /* paragraphs, with \n between them */
    const char *operands;
    enum operand_kind operand_kind;
    size_t least, most;             /* operands */
    const struct flag *flags;       /* ends with {0} */
    uint32_t keys;                  /* the keys of a watch that it takes as flags */
    const struct example *examples; /* ends with {0} */
    int (*run)(struct call *call);  /* gives the exit status */
};

/* nullptr-terminated, in the order of --help. */
extern const struct command *const commands[];

/* nullptr if there is none. */
const struct command *command_find(const char *name);

/* Every flag of `command`: its own, its keys, and those that all commands take, which are all
 * there is for nullptr. The list ends with {0}, and the caller frees it. */
struct flag *command_flags(const struct command *command);

/* The flag that an argument such as `--max-pending=2h` names, or nullptr. */
const struct flag *flag_find(const struct flag *flags, const char *argument);

struct flag_spelling {
    char text[64];
};

/* `max_pending` as `--max-pending`. */
struct flag_spelling flag_spelling(const char *name);

/* clang-format off */
#define FLAG_CLUSTER {"cluster", FLAG_TEXT, "NAME", "the cluster, where an id alone is ambiguous", true, nullptr}
#define FILTER(name, value, help) {name, FLAG_WORDS, value, help, true, nullptr}
#define FILTER_CLUSTER FILTER("cluster", "NAMES", "only on these clusters")
#define FILTER_USER FILTER("user", "NAMES", "only these users' jobs")
#define FILTER_POLICY FILTER("policy", "NAMES", "only under these policies")
#define FILTER_SINCE(help) {"since", FLAG_TIME, "WHEN", help, true, nullptr}
#define FILTER_LIMIT {"limit", FLAG_COUNT, "N", "show at most this many", true, nullptr}
/* clang-format on */
