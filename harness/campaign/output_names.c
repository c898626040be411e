#include "harness/campaign/output_names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/util/files.h"

/*
 * The kernel drops a lock when its process dies. Where locks do not work, every name counts as
 * free.
 */
static bool try_to_lock(struct output_names *names)
{
    struct stat info = {0};

    do {
        close_file(&names->file);
        names->file = open(names->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (names->file < 0)
            return errno != EACCES;
        if (flock(names->file, LOCK_EX | LOCK_NB) != 0)
            return errno != EWOULDBLOCK;
        /* If not, its last owner has just removed it. */
    } while (fstat(names->file, &info) == 0 && !info.st_nlink);
    return true;
}

/* Another user's files cannot be written over, even when that user is done. */
static bool is_anothers(const char *prefix)
{
    static const char *const endings[] = {"baseline.stdout", "faulted.stdout", "run.stdout"};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (access(format("%s.%s", prefix, endings[i]), W_OK) != 0 && errno == EACCES)
            return true;
    return false;
}

struct output_names output_names_reserve(const char *wanted)
{
    enum {
        MOST_TRIES = 10000
    };
    struct output_names names = {.file = -1};

    for (int number = 1; number <= MOST_TRIES; number++) {
        names.prefix = number > 1 ? format("%s-%d", wanted, number) : wanted;
        names.lock = format("%s.lock", names.prefix);
        if (!is_anothers(names.prefix) && try_to_lock(&names))
            break;
    }
    return names;
}

void output_names_release(struct output_names *names)
{
    if (!names->lock)
        return;
    unlink(names->lock);
    close_file(&names->file);
    names->lock = NULL;
}
