#include "tests/fuzz/fuzz.h"

#include "common/emit.h"
#include "common/text.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *property, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
    abort();
}

void fuzz_dispatch(const struct fuzz_parser *parsers, const uint8_t *data, size_t size)
{
    for (const struct fuzz_parser *parser = parsers; parser->name; parser++) {
        size_t head = strlen(parser->name) + 1;
        if (size < head || memcmp(data, parser->name, head - 1) != 0 || data[head - 1] != '\n')
            continue;
        /* Of the exact size, so that the sanitizer sees a read past the end. */
        char *text = mem_alloc(size - head + 1);
        memcpy(text, data + head, size - head);
        parser->parse(text, size - head);
        free(text);
    }
}

void fuzz_check_job(void *, const struct job_facts *facts, const struct job_why *why)
{
    struct buffer line = {};
    emit_object(&line, nullptr);
    job_facts_emit(&line, facts);
    job_why_emit(&line, why);
    emit_object_end(&line);
    json_t *record = json_loadb(line.data, line.length, JSON_REJECT_DUPLICATES, nullptr);
    struct job_facts got;
    struct job_why got_why;
    struct error err;
    REQUIRE(job_facts_read(record, &got, &err) == 0 && job_why_read(record, &got_why, &err) == 0);
    REQUIRE(text_equal(got.id, facts->id) && got.state == facts->state);
    REQUIRE(got.state != STATE_UNSEEN && got.state != STATE_LOST);
    json_decref(record);
    buffer_free(&line);
}

static char *folder;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *fuzz_path(const char *name)
{
    if (!folder) {
        folder = mem_printf("%s/qwarden-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder));
        atexit(remove_folder);
    }
    return mem_printf("%s/%s", folder, name);
}
