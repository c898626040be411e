#include "harness/files/undo_records.h"

#include <sys/stat.h>

#include "common/clock.h"
#include "harness/util/files.h"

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
