#include "harness/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/state/run.h"
#include "harness/util/files.h"

#define PREFIX "cufault-state-"
#define TEMPLATE PREFIX "XXXXXX"

enum {
    SECONDS_TO_LOCK = 60 /* a newer folder may be about to be locked */
};

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

const char *folder_create(const char *parent, int *lock)
{
    const char *path = mkdtemp(format("%s/" TEMPLATE, parent));

    /* The umask may have taken the owner's rights too. */
    *lock = path && chmod(path, 0700) == 0 ? open_folder(path) : -1;
    if (*lock >= 0) {
        flock(*lock, LOCK_SH);
        return path;
    }

    int reason = errno;
    if (path)
        rmdir(path);
    errno = reason;
    return NULL;
}

static void remove_if_abandoned(const char *path)
{
    int folder = open_folder(path);
    struct stat info;

    if (folder >= 0 && fstat(folder, &info) == 0 && info.st_uid == geteuid() &&
        (info.st_mode & 0777) == 0700 && info.st_mtime + SECONDS_TO_LOCK < time(NULL) &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        state_remove_folder(path);
    close_file(&folder);
}

void folder_remove_abandoned(const char *parent)
{
    text_list names = folder_names(parent);

    FOR_EACH (name, names)
        if (starts_with(*name, PREFIX) && strlen(*name) == strlen(TEMPLATE))
            remove_if_abandoned(format("%s/%s", parent, *name));
}
