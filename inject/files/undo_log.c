/* System calls are made directly here, since the C library's are hooked or can be cancelled. */
#include "inject/files/undo_log.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hash.h"
#include "inject/state/process_state.h"
#include "inject/state/session.h"

/* File times are no finer than the kernel's tick. */
#define RECENTLY (20 * MILLISECOND)

enum {
    MOST_LINKS = 16,
    SPARE_BYTES = 64 << 20, /* A copy leaves at least this much of its disk to the program. */
    MOVES_MARK = 0,         /* The size of this mark counts the renamed folders. */
};

enum change {
    CHANGE_WRITE,
    CHANGE_APPEND,
    CHANGE_MAKE,
    CHANGE_MADE,
    CHANGE_MODE,
    CHANGE_REMOVE,
};

/* Room for paths. It is mapped for each call, because a signal handler's stack may be small. */
struct work {
    int folder, log;
    char path[PATH_MAX], other[PATH_MAX], scratch[PATH_MAX];
    struct undo_record record;
    char record_paths[2 * PATH_MAX];
};

static int open_raw(int folder, const char *path, int flags)
{
    return (int)syscall(SYS_openat, folder, path, flags | O_CLOEXEC, 0600);
}

static void close_raw(int file)
{
    int saved_errno = errno;

    if (file >= 0)
        syscall(SYS_close, file);
    errno = saved_errno;
}

static bool read_link(int folder, const char *path, char *target)
{
    ssize_t length = readlinkat(folder, path, target, PATH_MAX - 1);

    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* Makes `resolved` the absolute name of what `path` leads to, if that exists. */
static bool resolve_existing(int folder, const char *path, char *resolved)
{
    char name[48];
    int file = open_raw(folder, path, O_PATH);

    snprintf(name, sizeof name, "/proc/thread-self/fd/%d", file);

    bool is_named = file >= 0 && read_link(AT_FDCWD, name, resolved) && *resolved == '/';
    close_raw(file);
    return is_named;
}

/* The last part of the path need not exist, and is not followed. The path is in `work->scratch`. */
static bool resolve_parent(struct work *work, int folder, char *resolved)
{
    char *path = work->scratch;

    for (char *end = path + strlen(path); end > path + 1 && end[-1] == '/';)
        *--end = '\0';

    char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (slash)
        *slash = '\0';
    if (!*name || !resolve_existing(folder, slash ? (*path ? path : "/") : ".", resolved))
        return false;

    size_t length = resolved[1] ? strlen(resolved) : 0;
    return snprintf(resolved + length, PATH_MAX - length, "/%s", name) < (int)(PATH_MAX - length);
}

static bool resolve_entry(struct work *work, int folder, const char *path, char *resolved)
{
    return snprintf(work->scratch, PATH_MAX, "%s", path) < PATH_MAX &&
           resolve_parent(work, folder, resolved);
}

/* Opening a link that leads nowhere makes the file at its end. */
static bool resolve_file(struct work *work, int folder, const char *path)
{
    if (resolve_existing(folder, path, work->path))
        return true;

    bool is_known = errno == ENOENT && resolve_entry(work, folder, path, work->path);
    for (int i = 0; is_known && i < MOST_LINKS && read_link(AT_FDCWD, work->path, work->other);
         i++) {
        int length = *work->other == '/' ? 0 : (int)(strrchr(work->path, '/') + 1 - work->path);

        is_known = snprintf(work->scratch, PATH_MAX, "%.*s%s", length, work->path, work->other) <
                       PATH_MAX &&
                   resolve_parent(work, AT_FDCWD, work->path);
    }
    return is_known;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;

    return length && !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

/* All programs on the machine share the driver's cache and Python's. Neither holds results. */
static bool is_exempt(const char *path)
{
    const struct undo_state *state = &session.run->undo;

    return is_within(path, state->exempt[0]) || is_within(path, state->exempt[1]) ||
           is_within(path, state->folder) || is_within(path, "/proc") || is_within(path, "/sys") ||
           is_within(path, getenv("CUDA_CACHE_PATH")) || strstr(path, "/.nv/") ||
           strstr(path, "/__pycache__");
}

static bool fill_copy(int copy, int original, off_t size)
{
    struct statvfs disk;

    if (ioctl(copy, FICLONE, original) == 0)
        return true;
    if (fstatvfs(copy, &disk) == 0 && size > SPARE_BYTES &&
        disk.f_bavail * disk.f_frsize < (uint64_t)size + SPARE_BYTES) {
        errno = ENOSPC;
        return false;
    }

    ssize_t sent = 1;
    while (sent > 0)
        sent = sendfile(copy, original, NULL, 1 << 30);
    return sent == 0;
}

/* A copy is named after the file's version, so one that no run changes is copied only once. */
static bool save_copy(struct work *work, const struct stat *file)
{
    struct undo_record *record = &work->record;
    uint64_t version = hash_mix(hash_mix(file->st_dev, record->inode), record->changed_at);
    char name[48];

    record->copy = hash_mix(version, record->is_recent ? now() : record->size);
    snprintf(name, sizeof name, UNDO_COPY_FORMAT, (unsigned long long)record->copy);
    if (faccessat(work->folder, name, F_OK, 0) == 0)
        return true;

    int original = open_raw(AT_FDCWD, work->path, O_RDONLY);
    int copy = original < 0 ? -1 : open_raw(work->folder, "part", O_WRONLY | O_CREAT | O_TRUNC);
    bool is_saved = copy >= 0 && fchmod(copy, 0600) == 0 &&
                    fill_copy(copy, original, file->st_size) &&
                    syscall(SYS_renameat2, work->folder, "part", work->folder, name, 0) == 0;
    close_raw(copy);
    close_raw(original);
    return is_saved;
}

static bool append_record(struct work *work)
{
    char *end = stpcpy(stpcpy(work->record_paths, work->path) + 1, work->other) + 1;
    off_t before = lseek(work->log, 0, SEEK_END);

    work->record.length = (uint32_t)(sizeof work->record + (size_t)(end - work->record_paths));
    if (syscall(SYS_write, work->log, (char *)work + offsetof(struct work, record),
                work->record.length) == work->record.length)
        return true;
    syscall(SYS_ftruncate, work->log, before);
    errno = ENOSPC;
    return false;
}

static int open_mark(const struct work *work, uint64_t mark, int flags)
{
    char name[48];

    snprintf(name, sizeof name, UNDO_MARKS "/%016llx", (unsigned long long)mark);
    return open_raw(work->folder, name, flags);
}

/* A path means another file once a folder has been renamed, so the marks then start afresh. */
static uint64_t mark_for(const struct work *work, bool is_append)
{
    int moves = open_mark(work, MOVES_MARK, O_PATH);
    struct stat count = {0};

    if (moves >= 0)
        fstat(moves, &count);
    close_raw(moves);
    return hash_mix(hash_bytes(HASH_START, work->path, strlen(work->path)),
                    2 * (uint64_t)count.st_size + is_append);
}

static bool has_mark(const struct work *work, uint64_t mark)
{
    int file = open_mark(work, mark, O_PATH);

    close_raw(file);
    return file >= 0;
}

static void count_in(int counter)
{
    syscall(SYS_write, counter, "+", 1);
    close_raw(counter);
}

/* Only the first change of a path needs a record. False if one was needed and cannot be made. */
static bool add_record(struct work *work, const struct stat *file)
{
    enum undo_type type = work->record.type;
    uint64_t mark = mark_for(work, type == UNDO_SHORTER);
    char opens[48];

    snprintf(opens, sizeof opens, UNDO_OPENS_FORMAT, (unsigned long long)file->st_ino);
    if (type == UNDO_FILE || type == UNDO_SHORTER)
        count_in(open_raw(work->folder, opens, O_WRONLY | O_CREAT | O_APPEND));
    if (type == UNDO_MOVED)
        count_in(open_mark(work, MOVES_MARK, O_WRONLY | O_CREAT | O_APPEND));
    if (type == UNDO_MOVED || type == UNDO_MODE)
        return append_record(work);
    if (has_mark(work, mark) || has_mark(work, mark_for(work, false)))
        return true;
    if ((type == UNDO_FILE && !save_copy(work, file)) || !append_record(work))
        return false;
    close_raw(open_mark(work, mark, O_WRONLY | O_CREAT));
    return true;
}

/*
 * Gives up on saving a file. A faulted run then ends, as it must not destroy what cannot be put
 * back.
 */
static void give_up(const struct work *work)
{
    struct undo_state *state = &session.run->undo;
    bool would_lose = work->record.type == UNDO_FILE && work->record.size && state->is_required;

    if (would_lose || !state->failure) {
        state->failure = errno ? errno : EIO;
        snprintf(state->unsaved, sizeof state->unsaved, "%.*s", UNDO_PATH_SIZE - 1, work->path);
    }
    if (would_lose) {
        state->has_ended_process = true;
        kill(getpid(), SIGKILL);
    }
}

static void record(struct work *work, enum undo_type type, const struct stat *file)
{
    work->record = (struct undo_record){
        .type = type,
        .mode = file->st_mode & ALLPERMS,
        .is_recent = time_on(CLOCK_REALTIME) < nanoseconds_of(file->st_ctim) + RECENTLY,
        .owner = file->st_uid,
        .group = file->st_gid,
        .inode = file->st_ino,
        .size = (uint64_t)file->st_size,
        .modified_at = nanoseconds_of(file->st_mtim),
        .changed_at = nanoseconds_of(file->st_ctim),
    };
    work->folder = open_raw(AT_FDCWD, session.run->undo.folder, O_PATH | O_DIRECTORY);
    work->log = work->folder < 0 ? -1 : open_raw(work->folder, UNDO_LOG, O_WRONLY | O_APPEND);
    if (work->log >= 0)
        flock(work->log, LOCK_EX);
    if (work->log < 0 || !add_record(work, file))
        give_up(work);
    /* A child that another thread has just forked would keep the lock. */
    flock(work->log, LOCK_UN);
    close_raw(work->log);
    close_raw(work->folder);
}

/* Devices, pipes and sockets hold nothing to put back. */
static void record_change(struct work *work, enum change change)
{
    struct stat file = {0};
    bool exists = change != CHANGE_MADE && lstat(work->path, &file) == 0;

    *work->other = '\0';
    if (is_exempt(work->path) || (exists && change == CHANGE_MAKE))
        return;
    if (exists && change == CHANGE_MODE)
        record(work, UNDO_MODE, &file);
    else if (!exists && change < CHANGE_MODE && (change == CHANGE_MADE || errno == ENOENT))
        record(work, UNDO_NOTHING, &file);
    else if (S_ISREG(file.st_mode) && change == CHANGE_REMOVE)
        record(work, UNDO_FILE, &file);
    else if (S_ISREG(file.st_mode) && faccessat(AT_FDCWD, work->path, W_OK, AT_EACCESS) == 0)
        record(work, change == CHANGE_APPEND ? UNDO_SHORTER : UNDO_FILE, &file);
    else if (S_ISDIR(file.st_mode) && change == CHANGE_REMOVE)
        record(work, UNDO_FOLDER, &file);
    else if (S_ISLNK(file.st_mode) && read_link(AT_FDCWD, work->path, work->other))
        record(work, UNDO_LINK, &file);
}

struct visit {
    struct work *work; /* This is NULL if there is nothing to do. */
    int saved_errno;
    sigset_t mask;
};

/* A library's constructor may write a file before the injector's own has joined the run. */
static struct visit begin(const char *path)
{
    struct visit visit = {.saved_errno = errno};
    sigset_t all;

    if (path && !session.run && !is_within(path, getenv(STATE_VARIABLE)))
        process_join_run();
    if (!path || !session.run || !*session.run->undo.folder || is_within(path, session.folder))
        return visit;

    void *work =
        mmap(NULL, sizeof *visit.work, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (work == MAP_FAILED)
        return visit;
    visit.work = work;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &visit.mask);
    return visit;
}

static void end(const struct visit *visit)
{
    if (visit->work) {
        munmap(visit->work, sizeof *visit->work);
        pthread_sigmask(SIG_SETMASK, &visit->mask, NULL);
    }
    errno = visit->saved_errno;
}

/* False for a path inside the undo log's own folder. */
static bool before_change(int folder, const char *path, enum change change)
{
    struct visit visit = begin(path);
    struct work *work = visit.work;
    bool follows_links = change == CHANGE_WRITE || change == CHANGE_APPEND || change == CHANGE_MODE;
    bool is_known = work && (follows_links ? resolve_file(work, folder, path)
                                           : resolve_entry(work, folder, path, work->path));
    bool is_own = is_known && is_within(work->path, session.run->undo.exempt[0]);

    if (is_known)
        record_change(work, change);
    end(&visit);
    return !is_own;
}

void undo_before_open(int folder, const char *path, int flags)
{
    bool only_makes = (flags & O_CREAT && flags & O_EXCL) ||
                      ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC));

    if (flags & (O_PATH | O_DIRECTORY) || (only_makes && !(flags & O_CREAT)))
        return;
    if (only_makes)
        before_change(folder, path, CHANGE_MAKE);
    else
        before_change(folder, path,
                      (flags & (O_APPEND | O_TRUNC)) == O_APPEND ? CHANGE_APPEND : CHANGE_WRITE);
}

void undo_before_use(int descriptor, int flags)
{
    int saved_errno = errno;
    struct stat file;
    char name[48];

    snprintf(name, sizeof name, "/proc/thread-self/fd/%d", descriptor);
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink)
        undo_before_open(AT_FDCWD, name, flags);
    errno = saved_errno;
}

void undo_before_making(int folder, const char *path)
{
    before_change(folder, path, CHANGE_MAKE);
}

void undo_after_making(const char *path)
{
    before_change(AT_FDCWD, path, CHANGE_MADE);
}

void undo_before_chmod(int folder, const char *path)
{
    before_change(folder, path, CHANGE_MODE);
}

bool undo_before_removal(int folder, const char *path)
{
    return before_change(folder, path, CHANGE_REMOVE);
}

/* A folder is simply renamed back. For anything else, both paths are put back as they were. */
void undo_before_rename(int from_folder, const char *from, int to_folder, const char *to)
{
    struct visit visit = begin(to ? from : NULL);
    struct work *work = visit.work;
    struct stat source;
    bool exists = work && fstatat(from_folder, from, &source, AT_SYMLINK_NOFOLLOW) == 0;

    if (exists)
        undo_before_removal(to_folder, to);
    if (exists && !S_ISDIR(source.st_mode)) {
        undo_before_making(to_folder, to);
        undo_before_removal(from_folder, from);
    } else if (exists && resolve_entry(work, from_folder, from, work->path) &&
               resolve_entry(work, to_folder, to, work->other) && !is_exempt(work->other)) {
        record(work, UNDO_MOVED, &source);
    }
    end(&visit);
}
