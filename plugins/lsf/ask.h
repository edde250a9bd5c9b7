/* Runs bjobs and bhist, and decides whether their answers can be believed. */
#pragma once

#include "plugins/lsf/parse.h"
#include "plugins/sdk/command.h"

/* Whose jobs a list covers, and whether it has the ones that have lately finished. */
void ask_setup(const char *user, bool finished);

typedef int ask_parser(FILE *from, record_sink *sink, void *context, struct error *err);

/* The jobs that a command is asked about: with `count` 0, the list. */
struct ask {
    const char *const *ids;
    size_t count;
    record_sink *sink;
    void *context;
    struct command_end end;
};

/* Runs `bjobs OPTIONS -json -o FIELDS`. An empty answer fails if it could be an outage's. */
int ask_json(struct ask *ask, const char *option, const char *fields, struct error *err);
/* Runs the nullptr-terminated `command`, with `-a` where it is a list and `finished_too`. */
int ask_text(struct ask *ask, const char *const *command, bool finished_too, ask_parser *parser,
             struct error *err);

/* A job_sink that puts the job in, unless a livelier one has its id already. `context` is
 * the struct listing. */
void ask_keep(void *context, const struct job_facts *facts, const struct job_why *why);
/* Whether the record is an error about one id. Any but "not found" puts a doubt into `jobs`. */
bool ask_error(struct record *record, struct listing *jobs);
