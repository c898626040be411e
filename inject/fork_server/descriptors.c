#include "inject/fork_server/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/files/undo_log.h"
#include "inject/fork_server/obstacles.h"
#include "inject/state/session.h"

enum {
    MAX_DESCRIPTORS = 256,
    NO_STREAM = -1,
    PATH_SIZE = 48,
};

struct descriptor {
    int number;
    int stream; /* The standard stream that it leads to, or NO_STREAM for a file or a folder. */
    int twin;   /* An earlier descriptor that it is a duplicate of, or else its own number. */
    struct stat file;
    off_t offset;
};

static struct descriptor descriptors[MAX_DESCRIPTORS];
static int count;

static bool has_identity(const struct stat *file, struct file_identity identity)
{
    return file->st_dev == identity.device && file->st_ino == identity.inode;
}

static int stream_of(const struct stat *file)
{
    for (int stream = 0; S_ISFIFO(file->st_mode) && stream < 3; stream++)
        if (has_identity(file, session.run->fork_server.streams[stream]))
            return stream;
    return NO_STREAM;
}

/*
 * True for a descriptor that the user left open for cufault. Runs that start afresh share those
 * too.
 */
static bool is_inherited(const struct descriptor *own)
{
    char path[PATH_SIZE];
    struct stat file;

    snprintf(path, sizeof path, "/proc/%d/fd/%d", session.run->harness_pid, own->number);
    return own->number > STDERR_FILENO && stat(path, &file) == 0 &&
           has_identity(&own->file, (struct file_identity){file.st_dev, file.st_ino});
}

/* Duplicates of one descriptor share their flags, so a change to one shows in the other. */
static bool are_twins(int one, int other)
{
    int flags = fcntl(one, F_GETFL);
    int before = fcntl(other, F_GETFL);

    fcntl(one, F_SETFL, flags ^ O_NONBLOCK);

    bool followed = fcntl(other, F_GETFL) != before;
    fcntl(one, F_SETFL, flags);
    return followed;
}

static int twin_of(const struct descriptor *own)
{
    for (const struct descriptor *other = descriptors; other < own; other++)
        if (other->file.st_ino == own->file.st_ino && are_twins(own->number, other->number))
            return other->number;
    return own->number;
}

static bool refuse(int number)
{
    char path[PATH_SIZE];
    char target[200] = "";

    snprintf(path, sizeof path, "/proc/self/fd/%d", number);
    return obstacles_refuse("it has %s open when it starts CUDA, which the runs would share",
                            readlink(path, target, sizeof target - 1) > 0 ? target : path);
}

/* A file that is only written can be cut back. One that is read would show another run's work. */
static bool can_be_renewed(const struct descriptor *own)
{
    bool is_updated = (fcntl(own->number, F_GETFL) & O_ACCMODE) == O_RDWR;

    if (own->stream != NO_STREAM || S_ISDIR(own->file.st_mode))
        return true;
    return S_ISREG(own->file.st_mode) && (!is_updated || !own->file.st_nlink);
}

static bool add(int number)
{
    struct descriptor own = {.number = number, .offset = lseek(number, 0, SEEK_CUR)};

    if (fstat(number, &own.file) != 0 || S_ISCHR(own.file.st_mode) || is_inherited(&own))
        return true;
    own.stream = stream_of(&own.file);
    if (!can_be_renewed(&own))
        return refuse(number);
    if (count == MAX_DESCRIPTORS)
        return obstacles_refuse("it has more than %d files open", MAX_DESCRIPTORS);
    descriptors[count++] = own;
    return true;
}

static int copy_of(const struct descriptor *own)
{
    int copy = memfd_create("cufault", MFD_CLOEXEC);

    for (off_t done = 0; copy >= 0 && done < own->file.st_size;) {
        if (sendfile(copy, own->number, &done, (size_t)(own->file.st_size - done)) <= 0) {
            close(copy);
            return -1;
        }
    }
    fcntl(copy, F_SETFL, fcntl(own->number, F_GETFL));
    return copy;
}

static int open_again(const struct descriptor *own)
{
    int flags = fcntl(own->number, F_GETFL) & ~O_NOFOLLOW;
    char path[PATH_SIZE];

    snprintf(path, sizeof path, "/proc/self/fd/%d", own->number);

    int file = (flags & O_ACCMODE) == O_RDWR ? copy_of(own) : open(path, flags | O_CLOEXEC);
    if (file >= 0 && (flags & (O_ACCMODE | O_APPEND)) == O_WRONLY &&
        ftruncate(file, own->file.st_size) != 0) {
        close(file);
        return -1;
    }
    lseek(file, own->offset, SEEK_SET);
    return file;
}

static bool put_in_place(int source, int number)
{
    return dup3(source, number, fcntl(number, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) >= 0;
}

static bool renew_file(const struct descriptor *own)
{
    if (own->twin != own->number)
        return put_in_place(own->twin, own->number);

    int file = open_again(own);
    bool renewed = file >= 0 && put_in_place(file, own->number);
    close(file);
    return renewed;
}

bool descriptors_check(void)
{
    DIR *files = opendir("/proc/self/fd");
    bool usable = files || obstacles_refuse("/proc/self/fd cannot be read: %m");

    count = 0;
    for (struct dirent *entry; usable && files && (entry = readdir(files));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        usable = entry->d_name[0] == '.' || number == dirfd(files) || add(number);
    }
    if (files)
        closedir(files);
    return usable;
}

bool descriptors_survey(void)
{
    bool usable = descriptors_check();

    for (struct descriptor *own = descriptors; own < descriptors + count; own++)
        own->twin = twin_of(own);
    /*
     * Reopening also lets go of the server's file locks, which would block runs that start afresh.
     */
    for (const struct descriptor *own = descriptors; usable && own < descriptors + count; own++)
        usable = own->stream != NO_STREAM || renew_file(own) || refuse(own->number);
    return usable;
}

static bool renew_stream(const struct descriptor *own, int stream)
{
    return fcntl(stream, F_SETFL, fcntl(own->number, F_GETFL)) == 0 &&
           put_in_place(stream, own->number);
}

void descriptors_protect(void)
{
    for (const struct descriptor *own = descriptors; own < descriptors + count; own++)
        undo_before_use(own->number, fcntl(own->number, F_GETFL));
}

bool descriptors_renew(const int streams[3])
{
    bool renewed = true;

    for (const struct descriptor *own = descriptors; renewed && own < descriptors + count; own++)
        renewed =
            own->stream == NO_STREAM ? renew_file(own) : renew_stream(own, streams[own->stream]);
    for (int stream = 0; stream < 3; stream++)
        close(streams[stream]);
    return renewed;
}
