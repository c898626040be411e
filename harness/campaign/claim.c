#include "harness/campaign/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/util/files.h"

/* A lock goes with its holder, however that dies. Where locks do not work, every name is free. */
static bool try_to_lock(struct claim *claim)
{
    struct stat info = {0};

    do {
        close_file(&claim->file);
        claim->file = open(claim->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (claim->file < 0)
            return errno != EACCES;
        if (flock(claim->file, LOCK_EX | LOCK_NB) != 0)
            return errno != EWOULDBLOCK;
    } while (fstat(claim->file, &info) == 0 && !info.st_nlink); /* its last holder removed it */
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

struct claim claim_take(const char *wanted)
{
    enum {
        MOST_TRIES = 10000
    };
    struct claim claim = {.file = -1};

    for (int number = 1; number <= MOST_TRIES; number++) {
        claim.prefix = number > 1 ? format("%s-%d", wanted, number) : wanted;
        claim.lock = format("%s.lock", claim.prefix);
        if (!is_anothers(claim.prefix) && try_to_lock(&claim))
            break;
    }
    return claim;
}

void claim_release(struct claim *claim)
{
    if (!claim->lock)
        return;
    unlink(claim->lock);
    close_file(&claim->file);
    claim->lock = NULL;
}
