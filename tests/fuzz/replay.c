/* Stands in for libFuzzer: gives a target each file that is named, or is in a named folder. */
#include <stdlib.h>

#include "harness/util/files.h"
#include "tests/fuzz/fuzz.h"

static void replay(const char *path)
{
    size_t size;
    const char *input = read_file(path, SIZE_MAX - 1, &size);

    fprintf(stderr, "%s\n", path);
    INSIST(input != NULL);
    LLVMFuzzerTestOneInput((const uint8_t *)input, size);
}

int main(int argc, char **argv)
{
    INSIST(argc > 1);
    for (int i = 1; i < argc; i++) {
        size_t count = folder_names(argv[i]).count;

        if (!count)
            replay(argv[i]);
        /* Each input releases the list. */
        for (size_t k = 0; k < count; k++)
            replay(format("%s/%s", argv[i], folder_names(argv[i]).items[k]));
    }
    return EXIT_SUCCESS;
}
