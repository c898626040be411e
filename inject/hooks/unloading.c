#include "inject/hooks/unloading.h"

#include <dlfcn.h>

#include "inject/hooks/bindings.h"
#include "inject/record/segments.h"

typedef int close_function(void *handle);

static close_function *_Atomic own_dlclose;

static int close_with(close_function *real, void *handle)
{
    bool has_bound = bindings_exist();
    uint64_t before = has_bound ? bindings_count_unloads() : 0;

    segments_begin_close();

    int result = real(handle);
    segments_end_close();
    if (has_bound && bindings_count_unloads() != before)
        bindings_forget();
    return result;
}

EXPORT int dlclose(void *handle)
{
    static close_function *_Atomic next;

    if (!next)
        next = real_dlsym()(RTLD_NEXT, "dlclose");
    return close_with(next, handle);
}

static int close_directly(void *handle)
{
    return close_with(own_dlclose, handle);
}

void *unloading_look_up(void *handle, const char *name)
{
    if (!own_dlclose)
        own_dlclose = dlvsym(RTLD_NEXT, "dlclose", "GLIBC_2.2.5");

    void *found = real_dlsym()(handle, name);
    return found && found == own_dlclose ? (void *)close_directly : found;
}
