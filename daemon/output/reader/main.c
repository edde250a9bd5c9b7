/* Reads one owner's output for the daemon, as that owner. It keeps nothing but compiled patterns:
 * each line of stdin is a request that carries its own marks, and gets one line of stdout.
 *
 *   {"budget": MS}    starts a round, and gets no answer
 *   {"files": [..], "glob": B, "fatal": [..], "progress": P, "nodes": LIST,
 *    "started": T, "surely_started": T, "first_attempt": B,
 *    "rewind": "fatal" | "all" | "never" | "skip", "marks": M}
 *
 * An answer has only the members that say something: `trouble`, `marks` (if they changed), `keys`
 * (of the files written in this attempt), `active`, `behind`, `skipped`, `fatal`, and from progress
 * lines `lines`, `done`, `total`, `steps` and `tasks`. */
#include "common/duration.h"
#include "common/emit.h"
#include "common/text.h"
#include "daemon/output/reader/follow.h"
#include "daemon/output/reader/owner.h"

#include <stdio.h>
#include <stdlib.h>

/* Jobs under one policy come in a row, so the last scanner is most often the one needed. */
static struct scanner *scanner_for(const json_t *request, struct error *err)
{
    static struct scanner *scanner;
    static json_t *held;
    const json_t *fatal = json_object_get(request, "fatal");
    json_t *key = json_pack("[O?O?]", fatal, json_object_get(request, "progress"));
    if (!scanner || !json_equal(held, key)) {
        const char **patterns = mem_alloc((json_array_size(fatal) + 1) * sizeof(*patterns));
        for (size_t i = 0; i < json_array_size(fatal); i++)
            patterns[i] = json_string_value(json_array_get(fatal, i));
        scanner_free(scanner);
        scanner = scanner_new(patterns, json_string_value(json_array_get(key, 1)), err);
        free(patterns);
    }
    json_decref(held);
    held = key;
    return scanner;
}

static void answer(const json_t *request, int64_t round_ends)
{
    struct buffer out = {};
    struct error err;
    struct scanner *scanner = scanner_for(request, &err);
    int64_t now = monotonic_now();
    emit_object(&out, nullptr);
    /* However much one job writes, it leaves half of the time to those after it. */
    if (scanner)
        follow(request, scanner, now + (round_ends - now) / 2, &out);
    else
        emit_text(&out, "trouble", err.text);
    emit_object_end(&out);
    puts(buffer_text(&out));
    fflush(stdout);
    buffer_free(&out);
}

int main(int argc, char **argv)
{
    struct error err = {"qwardend starts this program, as: reader UID NAME"};
    if (argc != 3 || owner_become(argv[1], argv[2], &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return 1;
    }
    char *line = nullptr;
    size_t size = 0;
    int64_t round_ends = 0;
    for (ssize_t length; (length = getline(&line, &size, stdin)) > 0;) {
        json_t *request = json_loadb(line, length, 0, nullptr);
        const json_t *budget = json_object_get(request, "budget");
        if (budget)
            round_ends = monotonic_now() + json_integer_value(budget);
        else
            answer(request, round_ends);
        json_decref(request);
    }
    free(line);
    _Exit(0);
}
