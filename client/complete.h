#pragma once

/* For `qwarden --complete WORD...`, the words of a command line before the one being typed.
 * Prints what may come next, one on a line, with `/` for the name of any file. */
void complete_print(char **words);
