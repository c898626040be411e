/*
 * A program removes at its end the temporary files that it made at its start. Forked runs have one
 * start between them, so they leave those files for each other.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "inject/record/interposition.h"
#include "inject/record/session.h"

static __typeof__(unlink) *real_unlink, *real_rmdir, *real_remove;
static __typeof__(unlinkat) *real_unlinkat;

/* Ahead of time, because programs remove files inside signal handlers. */
__attribute__((constructor)) static void find_real_functions(void)
{
    real_unlink = real_dlsym()(RTLD_NEXT, "unlink");
    real_rmdir = real_dlsym()(RTLD_NEXT, "rmdir");
    real_remove = real_dlsym()(RTLD_NEXT, "remove");
    real_unlinkat = real_dlsym()(RTLD_NEXT, "unlinkat");
}

/* 0 if the file system does not say. */
static uint64_t time_of_birth(int folder, const char *path)
{
    int saved_errno = errno;
    struct statx info;
    bool is_known = statx(folder, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &info) == 0 &&
                    (info.stx_mask & STATX_BTIME);

    errno = saved_errno;
    return is_known ? (uint64_t)info.stx_btime.tv_sec * SECOND + info.stx_btime.tv_nsec : 0;
}

static bool spare(int folder, const char *path)
{
    struct forked_state *state = session.run ? &session.run->fork : NULL;

    if (!real_unlinkat)
        find_real_functions();
    if (!state || !state->spared_until)
        return false;

    uint64_t birth = time_of_birth(folder, path);
    if (birth < state->spared_from || birth > state->spared_until)
        return false;
    snprintf(state->spared, sizeof state->spared, "%s", path);
    return true;
}

EXPORT int unlink(const char *path)
{
    return spare(AT_FDCWD, path) ? 0 : real_unlink(path);
}

EXPORT int rmdir(const char *path)
{
    return spare(AT_FDCWD, path) ? 0 : real_rmdir(path);
}

EXPORT int remove(const char *path)
{
    return spare(AT_FDCWD, path) ? 0 : real_remove(path);
}

EXPORT int unlinkat(int folder, const char *path, int flags)
{
    return spare(folder, path) ? 0 : real_unlinkat(folder, path, flags);
}
