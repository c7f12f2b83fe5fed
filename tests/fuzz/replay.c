/* In place of libFuzzer: runs a fuzzer on each file that is named, as an ordinary test. */
#include "fuzz.h"

int main(int count, char **paths) {
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
        const size_t size = (size_t)ftell(file);
        uint8_t *data = malloc(size);
        REQUIRE(data && fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
        fclose(file);
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
