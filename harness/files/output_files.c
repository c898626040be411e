#include "harness/files/output_files.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "harness/files/restore.h"
#include "harness/util/files.h"
#include "harness/util/table.h"

enum {
    CLOCK_TICK_MS = 20 /* File times are no finer than the kernel's tick. */
};

/* Files beyond this many bytes in one run are compared by their hashes, with no tolerance. */
#define KEPT_BYTES (UINT64_C(1) << 30)

struct change {
    const struct undo_entry *first;
    bool only_appends;
};

struct changes {
    struct table by_path;
    LIST(struct change *) all;
};

/* The files in a renamed folder go on under their new paths. */
static void follow_move(struct changes *changes, const struct undo_entry *move)
{
    const char *from = format("%s/", move->path);

    FOR_EACH (change, changes->all) {
        if (!starts_with((*change)->first->path, from))
            continue;

        struct undo_entry *moved = NEW(struct undo_entry);
        *moved = (struct undo_entry){
            .record.type = UNDO_NOTHING,
            .path = format("%s/%s", move->other, (*change)->first->path + strlen(from))};
        table_set(&changes->by_path, (*change)->first->path, NULL);
        **change = (struct change){moved, false};
    }
}

static void add_entry(struct changes *changes, const struct undo_entry *entry)
{
    enum undo_type type = entry->record.type;
    struct change *change = table_get(&changes->by_path, entry->path);

    if (type == UNDO_MOVED)
        follow_move(changes, entry);
    if (type != UNDO_NOTHING && type != UNDO_FILE && type != UNDO_SHORTER)
        return;
    if (!change) {
        change = NEW(struct change);
        *change = (struct change){entry, true};
        table_set(&changes->by_path, entry->path, change);
        PUSH(changes->all, change);
    }
    change->only_appends &= type == UNDO_SHORTER;
}

static void read_written(const struct change *change, const struct written_file *usual,
                         struct written_file *written, uint64_t *room)
{
    off_t start = change->only_appends ? (off_t)change->first->record.size : 0;
    int file = open(change->first->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    written->exists = file >= 0 && hash_file(file, start, &written->hash, &written->size);
    if (written->exists && usual && usual->hash == written->hash && usual->size == written->size) {
        written->contents = usual->contents;
    } else if (written->exists && written->size <= *room) {
        char *data = must_exist(malloc(written->size + 1));

        written->contents = (struct bytes){data, pread_all(file, data, written->size, start)};
        *room -= written->size;
    }
    close_file(&file);
}

void output_files_collect(const text_list *folders, const struct run *baseline, struct run *run)
{
    char folder[PATH_MAX];
    const char *here = format("%s/", getcwd(folder, sizeof folder) ? folder : "");
    struct changes changes = {0};
    uint64_t room = KEPT_BYTES;
    struct stat info;

    FOR_EACH (log, *folders) {
        undo_entries entries = undo_read(*log);

        FOR_EACH (entry, entries)
            add_entry(&changes, entry);
    }
    FOR_EACH (change, changes.all) {
        const struct undo_entry *first = (*change)->first;
        struct written_file written = {
            first->path + (starts_with(first->path, here) ? strlen(here) : 0), .exists = false};

        if ((first->record.type != UNDO_NOTHING && !undo_may_have_changed(first)) ||
            (lstat(first->path, &info) == 0 && !S_ISREG(info.st_mode)))
            continue;
        read_written(*change, baseline ? run_written_file(baseline, written.path) : NULL, &written,
                     &room);
        PUSH(run->written, written);
    }
    SORT(run->written, compare_texts);
}

void output_files_drop_contents(struct run *run, const struct run *baseline)
{
    FOR_EACH (written, run->written) {
        const struct written_file *usual =
            baseline ? run_written_file(baseline, written->path) : NULL;

        if (!usual || usual->contents.data != written->contents.data)
            free((void *)written->contents.data);
        written->contents = (struct bytes){0};
    }
}

text_list output_files_identify(const text_list *paths)
{
    text_list stamps = {0};

    FOR_EACH (path, *paths)
        PUSH(stamps, file_stamp(*path));
    if (paths->count)
        poll(NULL, 0, CLOCK_TICK_MS);
    return stamps;
}

void output_files_read_listed(const text_list *paths, const text_list *before, struct run *run)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *stamp = file_stamp(paths->items[i]);
        struct file_state state = {.written = !same(stamp, before->items[i]), .hash = HASH_START};
        int file = stamp ? open(paths->items[i], O_RDONLY | O_CLOEXEC) : -1;

        state.exists = file >= 0 && hash_file(file, 0, &state.hash, &state.size);
        close_file(&file);
        PUSH(run->files, state);
    }
}
