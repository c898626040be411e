/* Usage: host-embeds LIBPYTHON ARGUMENT... It uses CUDA first, and only then loads Python. */
#include <dlfcn.h>

#include "tests/programs/scenario.h"

int main(int argc, char **argv)
{
    MUST(is_short_of_memory());

    void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    MUST(!python);

    int (*run)(int argc, char **argv) = dlsym(python, "Py_BytesMain");
    return run(argc - 2, argv + 2);
}
