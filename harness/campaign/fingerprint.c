#include "harness/campaign/fingerprint.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "harness/util/files.h"
#include "harness/util/table.h"

/*
 * A program's own files are its scripts, its executable unless that is an interpreter, and any
 * library with line numbers.
 */
static bool is_own(const struct process *process, const struct stack *stack,
                   const struct frame *frame)
{
    if (frame->is_python)
        return !frame_is_installed_python(frame);
    if (starts_with(file_name(frame->module), "libpython"))
        return false;
    return same(file_name(frame->module), process->name) ? !stack->in_python : frame->file != NULL;
}

static text_list paths_of(const struct run *run, bool only_own)
{
    text_list paths = {0};
    struct table seen = {0};

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            const frame_list *frames = only_own ? &(*site)->stack.frames : &(*site)->stack.all;

            FOR_EACH (frame, *frames) {
                const char *path = frame->is_python ? frame->file : frame->module;

                if (!path || table_get(&seen, path) ||
                    (only_own && !is_own(process, &(*site)->stack, frame)))
                    continue;
                table_set(&seen, path, &seen);
                PUSH(paths, path);
            }
        }
    }
    SORT(paths, compare_texts);
    return paths;
}

const char *fingerprint_dates(const struct run *run)
{
    text_list paths = paths_of(run, false);
    text_list versions = {0};
    struct stat info;

    FOR_EACH (path, paths)
        if (stat(*path, &info) == 0)
            PUSH(versions, format("%s %ld %ld.%ld", *path, info.st_size, info.st_mtim.tv_sec,
                                  info.st_mtim.tv_nsec));
    return format_hash(join(&versions, "\n"));
}

text_list fingerprint_files(const struct run *run)
{
    text_list paths = paths_of(run, true);
    text_list files = {0};
    uint64_t hash;
    uint64_t size;

    FOR_EACH (path, paths) {
        int file = open(*path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

        if (file >= 0 && hash_file(file, 0, &hash, &size))
            PUSH(files, format("%016" PRIx64 " %s", hash, file_name(*path)));
        close_file(&file);
    }
    return files;
}
