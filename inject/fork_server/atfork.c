#include "inject/fork_server/atfork.h"

#include <dlfcn.h>
#include <string.h>

#include "inject/base/interposition.h"
#include "inject/loader/elf_symbols.h"
#include "inject/state/process_state.h"
#include "inject/state/session.h"

enum {
    MAX_HIDDEN = 16,
    OMP_PAUSE_SOFT = 1,
};

typedef void handler(void);
typedef int register_function(handler *prepare, handler *parent, handler *child, void *module);

static handler *_Atomic hidden_handlers[MAX_HIDDEN];
static _Atomic int hidden_count;

static void run_hidden_handlers(void)
{
    for (int i = 0; !process_is_fork_server && i < MAX_HIDDEN && hidden_handlers[i]; i++)
        hidden_handlers[i]();
}

/*
 * PyTorch's handler marks every child as unfit for CUDA. It is registered before cuInit, so it
 * cannot know that a fork server has not touched the driver yet.
 */
static bool marks_children_unfit(handler *child)
{
    Dl_info info;

    return child && dladdr(child, &info) && strstr(info.dli_fname, "/libtorch_python.so");
}

/*
 * Ours are registered first, even if a library starts before the injector. They then run closest to
 * the fork, so other handlers can call CUDA, or wait for a thread that does.
 */
static register_function *register_own_first(void)
{
    static _Atomic bool is_done;
    register_function *real = real_dlsym()(RTLD_NEXT, "__register_atfork");

    if (!atomic_exchange(&is_done, true))
        real(process_before_fork, process_after_fork, process_in_child, NULL);
    return real;
}

__attribute__((constructor)) static void watch_forks(void)
{
    register_own_first();
}

// NOLINTBEGIN(bugprone-reserved-identifier): pthread_atfork() calls this in the C library
EXPORT register_function __register_atfork;

int __register_atfork(handler *prepare, handler *parent, handler *child, void *module)
{
    register_function *real = register_own_first();
    bool is_server = session.run && session.run->fork_server.phase == FORK_SERVER_WANTED;
    int slot = is_server && marks_children_unfit(child) ? hidden_count++ : MAX_HIDDEN;

    if (slot >= MAX_HIDDEN)
        return real(prepare, parent, child, module);
    hidden_handlers[slot] = child;
    return real(prepare, parent, slot ? NULL : run_hidden_handlers, module);
}
// NOLINTEND(bugprone-reserved-identifier)

void atfork_pause_openmp(void)
{
    process_lock();

    int (*rest)(int kind) = symbols_find("GOMP_parallel", NULL).count
                                ? symbols_find("omp_pause_resource_all", NULL).first
                                : NULL;
    process_unlock();
    if (rest)
        rest(OMP_PAUSE_SOFT);
}
