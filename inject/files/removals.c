#include "inject/files/removals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "inject/record/session.h"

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

bool removals_spare(int folder, const char *path)
{
    struct forked_state *state = session.run ? &session.run->fork : NULL;

    if (!state || !state->spared_until)
        return false;

    uint64_t birth = time_of_birth(folder, path);
    return birth >= state->spared_from && birth <= state->spared_until;
}
