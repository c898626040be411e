/* Stands in for the functions of the C library that make, change or remove a file. */
#undef _FORTIFY_SOURCE /* It would define some of them in the headers. */

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "inject/base/interposition.h"
#include "inject/files/undo_log.h"
#include "inject/state/session.h"

/* When the file was made, or 0 if the file system does not say. */
static uint64_t time_of_birth(int folder, const char *path)
{
    int saved_errno = errno;
    struct statx info;
    bool is_known = statx(folder, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &info) == 0 &&
                    (info.stx_mask & STATX_BTIME);

    errno = saved_errno;
    return is_known ? (uint64_t)info.stx_btime.tv_sec * SECOND + info.stx_btime.tv_nsec : 0;
}

/*
 * A program removes at its end the temporary files that it made at its start. Forked runs have one
 * start between them, so those that go side by side leave these files for each other. The program
 * is still told that the file was removed.
 */
static bool must_keep_for_other_runs(int folder, const char *path)
{
    struct forked_state *state = session.run ? &session.run->fork : NULL;

    if (!state || !state->kept_files_until)
        return false;

    uint64_t birth = time_of_birth(folder, path);
    return birth >= state->kept_files_from && birth <= state->kept_files_until;
}

/* Programs that are built with _FORTIFY_SOURCE call these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);
// NOLINTEND(bugprone-reserved-identifier)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and lists in parentheses
#define BEFORE(type, name, parameters, arguments, ...) \
    DECLARE_REAL(name)                                 \
    EXPORT type name parameters                        \
    {                                                  \
        __VA_ARGS__;                                   \
        return REAL(name) arguments;                   \
    }

#define OPEN(name, parameters, arguments, folder)                                              \
    BEFORE(int, name, parameters, arguments, va_list rest; va_start(rest, flags);              \
           mode_t mode =                                                                       \
               flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
           va_end(rest); undo_before_open(folder, path, flags))

#define REMOVE(name, parameters, arguments, folder)      \
    BEFORE(int, name, parameters, arguments,             \
           if (must_keep_for_other_runs(folder, path) || \
               !undo_before_removal(folder, path)) return 0)

#define TEMPORARY(name, parameters, arguments) \
    DECLARE_REAL(name)                         \
    EXPORT int name parameters                 \
    {                                          \
        int file = REAL(name) arguments;       \
        if (file >= 0)                         \
            undo_after_making(pattern);        \
        return file;                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

static int flags_of(const char *mode)
{
    int flags = strchr(mode, '+') ? O_RDWR : O_RDONLY;

    if (*mode == 'w' || *mode == 'a')
        flags = O_WRONLY | O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC);
    return flags | (strchr(mode, 'x') ? O_EXCL : 0);
}

/* A file that was opened for appending has no copy yet. */
static void before_cut(int file)
{
    int flags = fcntl(file, F_GETFL);

    if (flags >= 0 && flags & O_APPEND)
        undo_before_use(file, O_WRONLY);
}

/*
 * Each of these functions has a twin for large files. `size` is the end of the names: 64, or
 * nothing.
 */
#define TWINS(size)                                                                          \
    OPEN(open##size, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD)      \
    OPEN(openat##size, (int folder, const char *path, int flags, ...),                       \
         (folder, path, flags, mode), folder)                                                \
    BEFORE(int, __open##size##_2, (const char *path, int flags), (path, flags),              \
           undo_before_open(AT_FDCWD, path, flags))                                          \
    BEFORE(int, __openat##size##_2, (int folder, const char *path, int flags),               \
           (folder, path, flags), undo_before_open(folder, path, flags))                     \
    BEFORE(int, creat##size, (const char *path, mode_t mode), (path, mode),                  \
           undo_before_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC))                   \
    BEFORE(FILE *, fopen##size, (const char *path, const char *mode), (path, mode),          \
           undo_before_open(AT_FDCWD, path, flags_of(mode)))                                 \
    BEFORE(FILE *, freopen##size, (const char *path, const char *mode, FILE *stream),        \
           (path, mode, stream), undo_before_open(AT_FDCWD, path, flags_of(mode)))           \
    BEFORE(int, truncate##size, (const char *path, off_t length), (path, length),            \
           undo_before_open(AT_FDCWD, path, O_WRONLY))                                       \
    BEFORE(int, ftruncate##size, (int file, off_t length), (file, length), before_cut(file)) \
    TEMPORARY(mkstemp##size, (char *pattern), (pattern))                                     \
    TEMPORARY(mkostemp##size, (char *pattern, int flags), (pattern, flags))                  \
    TEMPORARY(mkstemps##size, (char *pattern, int suffix), (pattern, suffix))                \
    TEMPORARY(mkostemps##size, (char *pattern, int suffix, int flags), (pattern, suffix, flags))

TWINS()
TWINS(64)

BEFORE(int, posix_spawn_file_actions_addopen,
       (posix_spawn_file_actions_t * actions, int file, const char *path, int flags, mode_t mode),
       (actions, file, path, flags, mode), undo_before_open(AT_FDCWD, path, flags))

BEFORE(int, mkdir, (const char *path, mode_t mode), (path, mode),
       undo_before_making(AT_FDCWD, path))
BEFORE(int, mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode),
       undo_before_making(folder, path))
BEFORE(int, link, (const char *from, const char *to), (from, to), undo_before_making(AT_FDCWD, to))
BEFORE(int, linkat, (int from_folder, const char *from, int folder, const char *to, int flags),
       (from_folder, from, folder, to, flags), undo_before_making(folder, to))
BEFORE(int, symlink, (const char *from, const char *to), (from, to),
       undo_before_making(AT_FDCWD, to))
BEFORE(int, symlinkat, (const char *from, int folder, const char *to), (from, folder, to),
       undo_before_making(folder, to))

BEFORE(int, chmod, (const char *path, mode_t mode), (path, mode), undo_before_chmod(AT_FDCWD, path))
BEFORE(int, fchmodat, (int folder, const char *path, mode_t mode, int flags),
       (folder, path, mode, flags), undo_before_chmod(folder, path))

BEFORE(int, rename, (const char *from, const char *to), (from, to),
       undo_before_rename(AT_FDCWD, from, AT_FDCWD, to))
BEFORE(int, renameat, (int from_folder, const char *from, int folder, const char *to),
       (from_folder, from, folder, to), undo_before_rename(from_folder, from, folder, to))
BEFORE(int, renameat2,
       (int from_folder, const char *from, int folder, const char *to, unsigned flags),
       (from_folder, from, folder, to, flags), undo_before_rename(from_folder, from, folder, to))

REMOVE(unlink, (const char *path), (path), AT_FDCWD)
REMOVE(rmdir, (const char *path), (path), AT_FDCWD)
REMOVE(remove, (const char *path), (path), AT_FDCWD)
REMOVE(unlinkat, (int folder, const char *path, int flags), (folder, path, flags), folder)

DECLARE_REAL(mkdtemp)

EXPORT char *mkdtemp(char *pattern)
{
    char *made = REAL(mkdtemp)(pattern);

    undo_after_making(made);
    return made;
}
