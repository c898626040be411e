#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

void insist(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

void insist_on_refusal(const struct error *error)
{
    INSIST(error->status == EXIT_USAGE);
    INSIST(*error->message && !error->signal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(copy_text(size ? (const char *)data : "", size), size);
    release_memory();
    return 0;
}
