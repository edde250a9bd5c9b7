/* What the fuzz targets share. Each is one program, with libFuzzer's main or that of replay.c. */
#pragma once

#include "common/job.h"

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the process, as a finding, unless the property holds. */
#define REQUIRE(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__, __LINE__))
[[noreturn]] void fuzz_fail(const char *property, const char *file, int line);

/* An input whose first line names the parser that is to read the rest. */
struct fuzz_parser {
    const char *name;
    void (*parse)(char *text, size_t length); /* the text is terminated, and may be changed */
};

/* `parsers` ends in a row of zeros. An input that names none of them is passed over. */
void fuzz_dispatch(const struct fuzz_parser *parsers, const uint8_t *data, size_t size);

/* A job_sink: whatever a plugin makes of its scheduler's output, the record must be well-formed,
 * and reach the daemon with its id and state. */
void fuzz_check_job(void *context, const struct job_facts *facts, const struct job_why *why);

/* A path in a folder that is removed at exit. The caller frees it. */
char *fuzz_path(const char *name);
