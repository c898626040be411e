/*
 * Calls work(). With no argument it is linked in. Otherwise the first argument is a plugin that has
 * it, the second says how to open that, and the rest are libraries to open after it.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#pragma weak work
int work(void);

int main(int argc, char **argv)
{
    if (argc < 3)
        return work();

    int binding = strstr(argv[2], "lazy") ? RTLD_LAZY : RTLD_NOW;
    void *plugin = dlopen(argv[1], binding | (strstr(argv[2], "deep") ? RTLD_DEEPBIND : 0));
    for (int i = 3; plugin && i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL))
            plugin = NULL;
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    return ((__typeof__(work) *)dlsym(plugin, "work"))();
}
