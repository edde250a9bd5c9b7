/* Runs a scheduler's commands: with no shell, in a fixed environment, under one deadline, and so
 * that nothing which a command starts outlives it or the plugin, however the plugin dies. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <stdio.h>

/* Commands are found in `bin_dir`, or on PATH if that is nullptr. They get the plugin's environment
 * as changed by the nullptr-terminated `settings`: `NAME=VALUE` sets, and `NAME` removes. Both
 * arguments must last. */
void command_setup(const char *bin_dir, const char *const *settings);
bool command_exists(const char *name);

/* Sets the deadline of all the commands that follow, in milliseconds from now. */
void command_allow(int64_t duration);
int64_t command_time_left(void);

struct command_end {
    const char *name;
    int status;         /* the exit status, or -1 if the command did not come to one */
    bool late;          /* the deadline passed */
    char errors[32768]; /* the start of its stderr */
};

/* Reads a command's stdout as it arrives. Returns 0, or -1 with a sentence in `err`. */
typedef int command_reader(FILE *output, void *context, struct error *err);

/* Runs the nullptr-terminated `argv`. With no `reader`, stdout is gathered in `errors` too. Fails
 * if the command cannot start, is late or is killed, or if the reader fails; any exit status is for
 * the caller to judge. */
int command_run(const char *const *argv, command_reader *reader, void *context,
                struct command_end *end, struct error *err);

/* Says that the command `did` this, with its exit status and its last complaint. Returns -1. */
int command_blame(const struct command_end *end, const char *did, struct error *err);
