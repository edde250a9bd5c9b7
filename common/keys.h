/* The one table of rules and settings, for policies, watches and the command's flags. */
#pragma once

/* The rules come first. */
enum key {
    KEY_MAX_DOOMED,
    KEY_MAX_BLOCKED,
    KEY_MAX_TRANSIENT,
    KEY_MAX_PENDING,
    KEY_FATAL_OUTPUT,
    KEY_MAX_SILENCE,
    KEY_MAX_SLOWDOWN,
    KEY_CANCEL,
    RULE_COUNT,
    KEY_ACTION = RULE_COUNT,
    KEY_WARN_BEFORE,
    KEY_MAX_ACTIONS,
    KEY_BEFORE_ACTION,
    KEY_SIGNAL,
    KEY_SIGNAL_DELAY,
    KEY_TRANSIENT_REASONS,
    KEY_BLOCKED_REASONS,
    KEY_OUTPUT,
    KEY_PROGRESS,
    KEY_TOTAL,
    KEY_BASELINE,
    KEY_FATAL_GRACE,
    KEY_SLOW_STEPS,
    KEY_COUNT,
};

enum key_type {
    TYPE_DURATION,
    TYPE_COUNT,
    TYPE_FACTOR,
    TYPE_WORD,
    TYPE_SWITCH,
    TYPE_PATTERN,
    TYPE_PATTERNS, /* this and the rest are lists */
    TYPE_REASONS,
    TYPE_TEXTS,
};

enum key_place { IN_POLICY = 1, IN_WATCH = 2, ANYWHERE = IN_POLICY | IN_WATCH };

struct key_info {
    const char *name;
    enum key_type type;
    enum key_place place;
    const char *value; /* what to call its value in --help */
    const char *help;
};

extern const struct key_info keys[KEY_COUNT];
