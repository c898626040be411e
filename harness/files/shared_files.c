#include "harness/files/shared_files.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/files/undo_log.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/util/index.h"
#include "harness/util/processes.h"

enum {
    MOST_WATCHED = 64,
    LARGEST_ENVIRONMENT = 1 << 20,
};

/*
 * Only closes are counted. Opens are watched too, because the kernel merges equal events in a row.
 */
void sharing_watch(struct sharing *sharing, const struct run *baseline)
{
    struct stat info;

    FOR_EACH (file, baseline->written) {
        if (sharing->files.count == MOST_WATCHED || stat(file->path, &info) != 0)
            continue;
        if (!sharing->files.count)
            sharing->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        PUSH(sharing->files, (struct watched_file){file->path, info.st_ino,
                                                   inotify_add_watch(sharing->events, file->path,
                                                                     IN_OPEN | IN_CLOSE_WRITE)});
    }
}

void sharing_close(struct sharing *sharing)
{
    if (sharing->files.count)
        close_file(&sharing->events);
    *sharing = (struct sharing){0};
}

/* Counts, by watch, the times that a writer has closed a file. */
static struct index read_closes(const struct sharing *sharing)
{
    struct inotify_event events[256];
    struct index closes = {0};

    for (ssize_t size;
         sharing->files.count && (size = read(sharing->events, events, sizeof events)) > 0;)
        for (size_t i = 0; i < (size_t)size / sizeof *events; i++)
            *index_at(&closes, (uint64_t)events[i].wd) += (events[i].mask & IN_CLOSE_WRITE) != 0;
    return closes;
}

static uint64_t count_own_opens(const text_list *logs, uint64_t inode)
{
    uint64_t count = 0;
    struct stat info;

    FOR_EACH (log, *logs)
        if (stat(format("%s/" UNDO_OPENS_FORMAT, *log, (unsigned long long)inode), &info) == 0)
            count += (uint64_t)info.st_size;
    return count;
}

static bool belongs_to_a_run(pid_t process)
{
    size_t size = 0;
    const char *variables =
        read_file(format("/proc/%d/environ", process), LARGEST_ENVIRONMENT, &size);

    return !variables || memmem(variables, size, STATE_VARIABLE "=", strlen(STATE_VARIABLE "="));
}

/* The kernel only grants a lease on a file that nobody else has open for writing. */
static bool has_a_writer(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_refused =
        file >= 0 && fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_RDLCK) != 0;

    close_file(&file);
    return is_refused;
}

/* In /proc, the link to a file that is open for writing is writable itself. */
static bool is_held_by_a_stranger(const struct watched_file *file)
{
    pid_list processes = has_a_writer(file->path) ? all_processes() : (pid_list){0};
    struct stat link;

    FOR_EACH (process, processes) {
        text_list numbers = folder_names(format("/proc/%d/fd", *process));

        FOR_EACH (number, numbers) {
            const char *path = format("/proc/%d/fd/%s", *process, *number);

            if (same_file(path, file->path) && lstat(path, &link) == 0 && link.st_mode & S_IWUSR &&
                !belongs_to_a_run(*process))
                return true;
        }
    }
    return false;
}

/*
 * A file is shared if writers have closed it more often than the runs have opened it, or if the
 * runs have opened it and an outsider still has it open for writing.
 */
void sharing_look(const struct sharing *sharing, const text_list *logs)
{
    struct index closes = read_closes(sharing);

    FOR_EACH (file, sharing->files) {
        const char *mark = undo_shared_mark(logs->items[0], file->inode);
        uint64_t opens = count_own_opens(logs, file->inode);

        if (access(mark, F_OK) != 0 &&
            (index_get(&closes, (uint64_t)file->watch) > opens ||
             (opens && is_held_by_a_stranger(file))) &&
            mkdir(mark, 0700) == 0)
            fprintf(stderr,
                    "cufault: another process writes to %s too, so it keeps what the runs write "
                    "there\n",
                    one_line(file->path));
    }
    index_free(&closes);
}

void sharing_forget(const struct sharing *sharing)
{
    struct index closes = read_closes(sharing);

    index_free(&closes);
}
