/* A program of the build: writes qwarden(1) from the tables of the commands. */
#include "config.h"

#include "client/command.h"
#include "client/print.h"
#include "client/route.h"
#include "common/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `Quoted` words come out bold, and \n starts a paragraph. */
static void put_text(const char *text)
{
    fputs("\\&", stdout);
    for (bool bold = false; *text; text++) {
        if (*text == '`')
            fputs((bold = !bold) ? "\\fB" : "\\fR", stdout);
        else if (*text == '\n')
            fputs("\n.PP\n\\&", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (strchr("\\'^~", *text))
            printf("\\[%s]", *text == '\\'   ? "rs"
                             : *text == '\'' ? "aq"
                             : *text == '^'  ? "ha"
                                             : "ti");
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_item(const char *tag, const char *value, const char *text)
{
    char *line = mem_printf("`%s`%s%s", tag, value ? " " : "", value ? value : "");
    puts(".TP");
    put_text(line);
    put_text(text);
    free(line);
}

/* Leaves out those that are among `except`. */
static void put_flags(const struct flag *flags, const struct flag *except)
{
    for (; flags->name; flags++)
        if (!except || !flag_find(except, flag_spelling(flags->name).text))
            put_item(flag_spelling(flags->name).text, flags->value, flags->help);
}

static void put_command(const struct command *command, const struct flag *shared)
{
    printf(".SS \"qwarden %s%s%s\"\n", command->name, command->most ? " " : "",
           command->most ? command->operands : "");
    put_text(command->about);
    struct flag *flags = command_flags(command);
    put_flags(flags, shared);
    free(flags);
    for (const struct example *example = command->examples; example->what; example++) {
        puts(".PP\n.EX");
        fputs("# ", stdout);
        put_text(example->what);
        put_text(example->line);
        puts(".EE");
    }
}

static void put_surroundings(void)
{
    puts(".SH ENVIRONMENT");
    put_item("QWARDEN_SOCKET", nullptr, "stands for `--socket`");
    put_item("QWARDEN_SERVER", nullptr,
             "stands for `--server`, unless a socket is named. USER is the account that the daemon "
             "runs as, by default " DEFAULT_ACCOUNT ", and PORT is by default " DEFAULT_PORT ".");
    put_item("QWARDEN_MUNGE_SOCKET", nullptr,
             "this host's munged, if it is not in its usual place");
    put_item("NO_COLOR", nullptr, "turns off colour, which is used only on a terminal");
    put_item("TZ", nullptr, "the zone in which times are read and shown");
    puts(".SH FILES");
    put_text("Where no daemon is named, the first of these that answers is used.");
    put_item("$XDG_RUNTIME_DIR/qwarden/qwarden.sock", nullptr, "your own daemon");
    put_item("$XDG_STATE_HOME/qwarden/HOST.sock", nullptr,
             "your own daemon, where it has no runtime folder; by default under ~/.local/state");
    put_item(SYSTEM_SOCKET, nullptr, "the system's daemon");
    puts(".SH \"EXIT STATUS\"");
    put_item("0", nullptr, "success");
    put_item("1", nullptr,
             "bad news: a job is not known or has failed, or the daemon is not healthy");
    put_item("2", nullptr, "a wrong call");
    put_item("3", nullptr, "no daemon, or no permission");
    puts(".PP");
    put_text("`qwarden wait` has more, which are listed with it.");
    puts(".SH \"SEE ALSO\"\n.BR qwardend (8),\n.BR qwarden.yaml (5)");
}

int main(void)
{
    struct flag *shared = command_flags(nullptr);
    printf(".TH QWARDEN 1 \"\" \"qwarden %s\"\n.nh\n.ad l\n", PACKAGE_VERSION);
    puts(".SH NAME\nqwarden \\- ask about batch jobs, wait for them, and set their limits");
    puts(".SH SYNOPSIS");
    put_text("`qwarden` COMMAND [ID...] [FLAGS]");
    puts(".SH DESCRIPTION");
    put_text("`qwarden` talks to `qwardend`, which watches batch queues, remembers why every job "
             "waited, and cancels only the jobs that a rule names and the evidence condemns.\n"
             "An ID is the scheduler's own, as `sbatch --parsable` gives it; that of an array or a "
             "heterogeneous job means all of its parts. A TIME has a unit, as in 90s, 1h30m or 2d, "
             "or is [D-]HH:MM:SS. A WHEN is a TIME ago, or a date such as yesterday or "
             "'2024-03-09 14:00'.");
    puts(".SH OPTIONS");
    put_flags(shared, nullptr);
    puts(".SH COMMANDS");
    for (size_t i = 0; commands[i]; i++)
        put_command(commands[i], shared);
    put_surroundings();
    free(shared);
    finish(0);
}
