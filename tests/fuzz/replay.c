/* Runs a fuzz target on the files named, where there is no libFuzzer. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");
        struct buffer input = {};
        char block[4096];
        REQUIRE(file);
        while (!feof(file) && !ferror(file))
            buffer_add(&input, block, fread(block, 1, sizeof(block), file));
        fclose(file);
        printf("%s\n", argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput((const uint8_t *)buffer_text(&input), input.length);
        buffer_free(&input);
    }
    return 0;
}
