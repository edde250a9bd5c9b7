#pragma once

#include "client/command.h"

/* The help of one command, or for nullptr the list of them all. */
void help_print(const struct command *command);
