/* In place of libFuzzer: runs a fuzzer on each file that is named, as an ordinary test.
 * Files after --damage are also run with one fault at a time. */
#include "fuzz.h"

/* An odd step meets each byte of a number in turn. */
static void run_damaged(uint8_t *data, size_t size) {
    for (size_t at = 0; at < size; at += 3) {
        const uint8_t fault = (uint8_t)(1U << at % 7 | (at % 5 == 0) << 7);
        data[at] ^= fault;
        LLVMFuzzerTestOneInput(data, size);
        data[at] ^= fault;
    }
}

int main(int count, char **paths) {
    REQUIRE(count > 1);
    const bool damages = strcmp(paths[1], "--damage") == 0;
    for (int i = 1 + damages; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
        const size_t size = (size_t)ftell(file);
        uint8_t *data = malloc(size);
        REQUIRE(data && fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
        fclose(file);
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput(data, size);
        if (damages)
            run_damaged(data, size);
        free(data);
    }
    return 0;
}
