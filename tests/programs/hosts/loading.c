/* Loads and unloads the plugins that FIRST and OTHER name, while CUDA stays loaded. */
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "tests/programs/hosts/churn.h"

static __typeof__(dlclose) *unload = dlclose;

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    PREMISE(value);
    return value;
}

static void *load(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);

    PREMISE(plugin);
    return plugin;
}

/* `find` returns the name under which to open a plugin. */
static int take_turns(const char *(*find)(const char *path))
{
    void *last = NULL;
    int replaced = 0;

    take(3);
    for (size_t i = 0; i < 2 * ROUNDS; i++) {
        void *plugin = load(find(setting(i % 2 ? "OTHER" : "FIRST")));
        uintptr_t (*enter)(size_t) = dlsym(plugin, "enter");

        enter(1 + i % 2);
        replaced += enter == last;
        last = enter;
        MUST(unload(plugin));
    }
    PREMISE(replaced > ROUNDS);
    return 0;
}

static const char *as_it_is(const char *path)
{
    return path;
}

static const char *in_folder(const char *path)
{
    MUST(chdir(path));
    return "./plugin.so";
}

static const char *through_link(const char *path)
{
    unlink(setting("LINK"));
    MUST(symlink(path, setting("LINK")));
    return setting("LINK");
}

static int by_path(void)
{
    return take_turns(as_it_is);
}

static int by_relative_name(void)
{
    return take_turns(in_folder);
}

static int by_one_path(void)
{
    return take_turns(through_link);
}

/* As ctypes.CDLL("libc.so.6").dlclose does, this passes by any preload's dlclose(). */
static int closed_unseen(void)
{
    unload = dlsym(load("libc.so.6"), "dlclose");
    if (!unload)
        unload = dlsym(load("libdl.so.2"), "dlclose");
    PREMISE(unload);
    return take_turns(as_it_is);
}

static int beside_threads(void)
{
    start_churn();
    for (int i = 0; i < 200; i++)
        MUST(dlclose(load(setting("FIRST"))));
    end_churn();
    return 0;
}

/* The context exists, but the plugin makes the first allocation. */
static int once(void)
{
    MUST(cudaFree(NULL));
    MUST(dlclose(load(setting("FIRST"))));
    return 0;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    take(1);
    return 1;
}

/* The callback runs under the lock of the loader's list. */
static int while_listing_objects(void)
{
    start_churn();
    for (int i = 0; i < 200; i++)
        dl_iterate_phdr(visit_object, NULL);
    end_churn();
    return 0;
}

SCENARIOS(SCENARIO(by_path), SCENARIO(by_relative_name), SCENARIO(by_one_path),
          SCENARIO(closed_unseen), SCENARIO(beside_threads), SCENARIO(once),
          SCENARIO(while_listing_objects))
