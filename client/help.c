#include "client/help.h"

#include "client/print.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMAND_INDENT = 12, FLAG_INDENT = 29 };

static const struct example first_steps[] = {
    {"Why is this job waiting, or why was it killed?", "qwarden why 4711"},
    {"Wait for a job, and give up on it only if it cannot start",
     "qwarden wait $(sbatch --parsable test.sh) --max-blocked 30m"},
    {"The flags of one command", "qwarden wait --help"},
    {},
};

static void print_flags(const struct command *command)
{
    struct flag *flags = command_flags(command);
    say_heading("Flags");
    for (const struct flag *flag = flags; flag->name; flag++) {
        char *lead =
            mem_printf("  %s %s", flag_spelling(flag->name).text, flag->value ? flag->value : "");
        say_wrapped(lead, FLAG_INDENT, flag->help);
        free(lead);
    }
    free(flags);
}

static void print_examples(const struct example *examples)
{
    say_heading("Examples");
    for (; examples->what; examples++)
        printf("  # %s\n  %s\n", examples->what, examples->line);
}

static void print_overview(void)
{
    puts("usage: qwarden COMMAND [FLAGS]\n");
    say_wrapped("", 0, "Asks qwardend about batch jobs, waits for them, and sets their limits.");
    say_heading("Commands");
    for (size_t i = 0; commands[i]; i++) {
        char *lead = mem_printf("  %s", commands[i]->name);
        say_wrapped(lead, COMMAND_INDENT, commands[i]->summary);
        free(lead);
    }
    print_flags(nullptr);
    say_wrapped("  --version", FLAG_INDENT, "show the version");
    print_examples(first_steps);
}

void help_print(const struct command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("usage: qwarden %s %s%s[FLAGS]\n", command->name, command->most ? command->operands : "",
           command->most ? " " : "");
    char *about = mem_copy(command->about);
    for (char *rest = about, *paragraph; (paragraph = strsep(&rest, "\n"));) {
        putchar('\n');
        say_wrapped("", 0, paragraph);
    }
    free(about);
    print_flags(command);
    print_examples(command->examples);
}
