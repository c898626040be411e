#include "harness/files/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/state/run.h"
#include "harness/util/files.h"
#include "harness/util/table.h"

undo_entries undo_read(const char *folder)
{
    const char *path = format("%s/" UNDO_LOG, folder);
    undo_entries entries = {0};
    struct undo_entry entry;
    struct stat info;
    size_t size = 0;
    const char *log =
        stat(path, &info) == 0 && info.st_size ? read_file(path, SIZE_MAX - 1, &size) : NULL;

    for (size_t offset = 0; log && size - offset > sizeof entry.record;
         offset += entry.record.length) {
        memcpy(&entry.record, log + offset, sizeof entry.record);
        if (entry.record.length <= sizeof entry.record || entry.record.length > size - offset ||
            log[offset + entry.record.length - 1])
            break;
        entry.path = log + offset + sizeof entry.record;
        entry.other = entry.path + strlen(entry.path) + 1;
        if (entry.other < log + offset + entry.record.length)
            PUSH(entries, entry);
    }
    return entries;
}

const char *undo_find_made(const char *folder)
{
    undo_entries entries = undo_read(folder);
    struct stat info;

    FOR_EACH (entry, entries)
        if (entry->record.type == UNDO_NOTHING && lstat(entry->path, &info) == 0)
            return entry->path;
    return NULL;
}

bool undo_may_have_changed(const struct undo_entry *entry)
{
    const struct undo_record *record = &entry->record;
    struct stat info;

    return lstat(entry->path, &info) != 0 || info.st_ino != record->inode ||
           (uint64_t)info.st_size != record->size ||
           (record->type == UNDO_FILE &&
            (record->is_recent || nanoseconds_of(info.st_ctim) != record->changed_at));
}

/*
 * The mark lies in the folder above the logs, so that it holds for both, and the guard sees it too.
 */
const char *undo_shared_mark(const char *folder, uint64_t inode)
{
    return format("%s/../shared-%" PRIu64, folder, inode);
}

static bool is_shared(const char *folder, const struct undo_entry *entry)
{
    struct stat info;

    return (entry->record.type == UNDO_FILE || entry->record.type == UNDO_SHORTER) &&
           access(undo_shared_mark(folder, entry->record.inode), F_OK) == 0 &&
           lstat(entry->path, &info) == 0 && info.st_ino == entry->record.inode && info.st_size;
}

static const char *copy_of(const char *folder, const struct undo_entry *entry)
{
    return format("%s/" UNDO_COPY_FORMAT, folder, (unsigned long long)entry->record.copy);
}

static bool copy_into(int file, const char *source)
{
    int from = open(source, O_RDONLY | O_CLOEXEC);
    bool done = copy_contents(file, from, 0);

    close_file(&from);
    return done;
}

/* Errors are ignored: only the file's owner may do this, and the contents matter more. */
static void put_back_attributes(int file, const struct undo_record *record)
{
    struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {(time_t)(record->modified_at / SECOND), (long)(record->modified_at % SECOND)}};

    if (fchown(file, record->owner, record->group) != 0)
        errno = 0;
    fchmod(file, record->mode);
    futimens(file, times);
}

/*
 * If the path still names the same file, that is written over, so that its other names and its open
 * descriptors stay good. Any other file may be a link to one that the program never wrote, so it is
 * replaced.
 */
static bool put_back_contents(const char *copy, const struct undo_entry *entry)
{
    struct stat info;
    bool is_same = lstat(entry->path, &info) == 0 && S_ISREG(info.st_mode) &&
                   info.st_ino == entry->record.inode;
    int file = is_same ? open(entry->path, O_WRONLY | O_CLOEXEC) : -1;
    const char *temporary = NULL;

    if (file < 0)
        file = create_beside(entry->path, 0600, &temporary);

    bool done = copy_into(file, copy) && ftruncate(file, (off_t)entry->record.size) == 0;
    if (done)
        put_back_attributes(file, &entry->record);
    done = done && (!temporary || rename(temporary, entry->path) == 0);

    int reason = errno;
    if (!done && temporary)
        unlink(temporary);
    close_file(&file);
    errno = reason;
    return done;
}

static bool cut_back(const struct undo_entry *entry)
{
    int file = open(entry->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    bool done = file < 0 || fstat(file, &info) != 0 || (uint64_t)info.st_size <= entry->record.size;

    if (!done && ftruncate(file, (off_t)entry->record.size) == 0) {
        put_back_attributes(file, &entry->record);
        done = true;
    }
    close_file(&file);
    return done;
}

static bool put_back_link(const struct undo_entry *entry)
{
    char target[PATH_MAX] = "";

    if (readlink(entry->path, target, sizeof target - 1) > 0 && same(target, entry->other))
        return true;
    unlink(entry->path);
    return symlink(entry->other, entry->path) == 0;
}

/* A folder that is not empty holds something that the program did not write, and so it stays. */
static bool take_away(const char *path)
{
    return remove(path) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == ENOTDIR ||
           faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
}

/* Undoes one record. The change may never have happened, because the record is written first. */
static bool undo(const char *folder, const struct undo_entry *entry)
{
    struct stat info;

    if (is_shared(folder, entry))
        return true;
    switch (entry->record.type) {
    case UNDO_NOTHING:
        return take_away(entry->path);
    case UNDO_FILE:
        return !undo_may_have_changed(entry) || put_back_contents(copy_of(folder, entry), entry);
    case UNDO_SHORTER:
        return cut_back(entry);
    case UNDO_LINK:
        return put_back_link(entry);
    case UNDO_FOLDER:
        if (lstat(entry->path, &info) == 0 && S_ISDIR(info.st_mode))
            return true;
        unlink(entry->path);
        return mkdir(entry->path, 0700) == 0 && chmod(entry->path, entry->record.mode) == 0;
    case UNDO_MODE:
        return lstat(entry->path, &info) != 0 || info.st_ino != entry->record.inode ||
               (info.st_mode & ALLPERMS) == entry->record.mode ||
               chmod(entry->path, entry->record.mode) == 0;
    case UNDO_MOVED:
        return lstat(entry->path, &info) == 0 || lstat(entry->other, &info) != 0 ||
               rename(entry->other, entry->path) == 0;
    default:
        return true;
    }
}

/* The copies of files that were not changed are kept, because they serve the next run too. */
static void empty_log(const char *folder, const undo_entries *entries)
{
    const char *marks = format("%s/" UNDO_MARKS, folder);

    if (!entries->count || truncate(format("%s/" UNDO_LOG, folder), 0) != 0)
        return;
    FOR_EACH (entry, *entries)
        if (entry->record.type == UNDO_FILE && undo_may_have_changed(entry))
            unlink(copy_of(folder, entry));
    state_remove_folder(marks);
    mkdir(marks, 0700);
}

static bool blame(const char *folder, const struct undo_entry *entry, struct error *error)
{
    return FAIL(
        error, EXIT_INTERNAL, "cannot put %s back as it was before a run: %m%s", entry->path,
        entry->record.type == UNDO_FILE ? format("; its copy is %s", copy_of(folder, entry)) : "");
}

bool restore_files(const char *folder, struct error *error)
{
    undo_entries entries = undo_read(folder);
    bool done = true;

    for (size_t i = entries.count; i-- > 0;)
        if (!undo(folder, &entries.items[i]))
            done = blame(folder, &entries.items[i], error);
    if (done)
        empty_log(folder, &entries);
    return done;
}

static bool keep_version(const char *keep, const char *path)
{
    const char *kept = format("%s%s", keep, path);

    if (access(path, F_OK) != 0)
        return true;

    int file = make_folders(folder_of(kept))
                   ? open(kept, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                   : -1;
    bool done = copy_into(file, path);
    close_file(&file);
    return done;
}

bool restore_overwritten(const char *folder, const char *keep, size_t *count, struct error *error)
{
    undo_entries entries = undo_read(folder);
    struct table seen = {0};

    FOR_EACH (entry, entries) {
        bool is_first = !table_get(&seen, entry->path);

        if (entry->record.type != UNDO_SHORTER)
            table_set(&seen, entry->path, entry);
        if (!is_first || entry->record.type != UNDO_FILE || !undo_may_have_changed(entry))
            continue;
        if (!keep_version(keep, entry->path) || !make_folders(folder_of(entry->path)) ||
            !undo(folder, entry))
            return blame(folder, entry, error);
        ++*count;
    }
    empty_log(folder, &entries);
    return true;
}

void restore_nothing(const char *folder)
{
    undo_entries entries = undo_read(folder);

    empty_log(folder, &entries);
}
