#include "client/complete.h"

#include "client/command.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

static void offer_value(const struct flag *flag)
{
    if (flag->kind == FLAG_FILE)
        puts("/");
    for (const char *const *word = flag->words; word && *word; word++)
        puts(*word);
}

static void offer_next(const struct command *command, const struct flag *flags)
{
    for (size_t i = 0; !command && commands[i]; i++)
        puts(commands[i]->name);
    if (command && command->operand_kind == OPERANDS_FILES)
        puts("/");
    for (; flags->name; flags++)
        puts(flag_spelling(flags->name).text);
}

void complete_print(char **words)
{
    const struct command *command = nullptr;
    struct flag *flags = command_flags(nullptr);
    const struct flag *open = nullptr;
    for (; *words; words++) {
        /* bash splits --flag=value into three words. */
        if (text_equal(*words, "="))
            continue;
        bool is_value = open;
        open = is_value ? nullptr : flag_find(flags, *words);
        if (open && open->kind == FLAG_SWITCH) {
            open = nullptr;
        } else if (!open && !is_value && !command) {
            free(flags);
            flags = command_flags(command = command_find(*words));
        }
    }
    if (open)
        offer_value(open);
    else
        offer_next(command, flags);
    free(flags);
}
