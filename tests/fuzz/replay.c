/* Runs a fuzz target on the files that match each pattern given, with any compiler. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/promise.h"

static void replay(const char *path) {
    static uint8_t data[1 << 20];
    FILE *file = fopen(path, "rb");
    PROMISE(file);
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        glob_t found;
        PROMISE(glob(argv[i], 0, NULL, &found) == 0);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            replay(found.gl_pathv[j]);
        }
        globfree(&found);
    }
    return EXIT_SUCCESS;
}
