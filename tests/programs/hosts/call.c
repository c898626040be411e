/* A host that links no CUDA library: call LIBRARY FUNCTION. An empty name is the program itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = argc == 3 ? dlopen(argv[1][0] ? argv[1] : NULL, RTLD_NOW) : NULL;
    void (*function)(void) = library ? dlsym(library, argv[2]) : NULL;

    if (!function) {
        fprintf(stderr, "nothing to call: %s\n", argc == 3 ? dlerror() : "bad usage");
        return 98;
    }
    function();
    return 0;
}
