#include "client/command.h"

#include "common/mem.h"

#include <stdio.h>
#include <string.h>

extern const struct command status_command;
extern const struct command why_command;
extern const struct command history_command;
extern const struct command upcoming_command;
extern const struct command health_command;
extern const struct command doctor_command;
extern const struct command watch_command;
extern const struct command unwatch_command;
extern const struct command try_command;
extern const struct command wait_command;
extern const struct command events_command;
extern const struct command pause_command;
extern const struct command resume_command;
extern const struct command exempt_command;
extern const struct command stats_command;
extern const struct command replay_command;
extern const struct command nodes_command;
extern const struct command report_command;
extern const struct command backup_command;

/* clang-format off */
const struct command *const commands[] = {
    &status_command,
    &why_command,
    &history_command,
    &upcoming_command,
    &health_command,
    &doctor_command,
    &watch_command,
    &unwatch_command,
    &wait_command,
    &events_command,
    &pause_command,
    &resume_command,
    &exempt_command,
    &stats_command,
    &replay_command,
    &try_command,
    &nodes_command,
    &report_command,
    &backup_command,
    nullptr,
};
/* clang-format on */

const struct command *command_find(const char *name)
{
    size_t i = 0;
    while (commands[i] && strcmp(commands[i]->name, name) != 0)
        i++;
    return commands[i];
}

static const struct flag shared_flags[] = {
    {"socket", FLAG_FILE, "PATH", "the daemon's socket (or QWARDEN_SOCKET)"},
    {"server", FLAG_TEXT, "ADDRESS",
     "a daemon on another host, as [USER@]HOST[:PORT] (or QWARDEN_SERVER)"},
    {"json", FLAG_SWITCH, nullptr, "print the daemon's reply as it came"},
    {"help", FLAG_SWITCH, nullptr, "show this help"},
};

static const char *const action_words[] = {"cancel", "requeue", "report", nullptr};

/* The daemon judges the values of keys, so that the file, the API and the flags cannot differ. */
static struct flag key_flag(enum key key)
{
    static const enum flag_kind kinds[] = {
        [TYPE_DURATION] = FLAG_TEXT,  [TYPE_COUNT] = FLAG_TEXT,    [TYPE_FACTOR] = FLAG_TEXT,
        [TYPE_WORD] = FLAG_TEXT,      [TYPE_SWITCH] = FLAG_SWITCH, [TYPE_PATTERN] = FLAG_TEXT,
        [TYPE_PATTERNS] = FLAG_TEXTS, [TYPE_REASONS] = FLAG_WORDS, [TYPE_TEXTS] = FLAG_TEXTS,
    };
    return (struct flag){.name = keys[key].name,
                         .kind = kinds[keys[key].type],
                         .value = keys[key].value,
                         .help = keys[key].help,
                         .words = key == KEY_ACTION ? action_words : nullptr};
}

struct flag *command_flags(const struct command *command)
{
    struct flag *flags = nullptr;
    size_t count = 0;
    for (const struct flag *own = command ? command->flags : nullptr; own && own->name; own++)
        APPEND(flags, count) = *own;
    for (enum key key = 0; command && key < KEY_COUNT; key++)
        if (command->keys & KEY_BIT(key) && keys[key].place & IN_WATCH)
            APPEND(flags, count) = key_flag(key);
    for (size_t i = 0; i < COUNT(shared_flags); i++)
        APPEND(flags, count) = shared_flags[i];
    APPEND(flags, count) = (struct flag){};
    return flags;
}

struct flag_spelling flag_spelling(const char *name)
{
    struct flag_spelling out;
    snprintf(out.text, sizeof(out.text), "--%s", name);
    for (char *at = out.text; (at = strchr(at, '_'));)
        *at = '-';
    return out;
}

const struct flag *flag_find(const struct flag *flags, const char *argument)
{
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    if (strncmp(argument, "--", 2) != 0)
        return nullptr;
    struct flag_spelling typed = flag_spelling(argument + 2);
    typed.text[strcspn(typed.text, "=")] = '\0';
    for (; flags->name; flags++)
        if (strcmp(typed.text, flag_spelling(flags->name).text) == 0)
            return flags;
    return nullptr;
}
