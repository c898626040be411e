#include "harness/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_file(const char *path, size_t limit, size_t *size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t capacity = 4096;
    char *data = allocate(capacity);
    ssize_t got = file < 0 ? -1 : 1;

    *size = 0;
    while (got > 0 && *size <= limit) {
        data = make_room(data, *size, &capacity, 1);
        got = TEMP_FAILURE_RETRY(read(file, data + *size, capacity - *size));
        *size += got > 0 ? (size_t)got : 0;
    }

    int reason = got > 0 ? EFBIG : errno;
    close_file(&file);
    errno = reason;
    return got == 0 ? data : NULL;
}

bool write_all(int file, const void *data, size_t size)
{
    const char *rest = data;

    while (size) {
        ssize_t written = write(file, rest, size);
        if (written >= 0) {
            rest += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){file, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool make_parents(const char *path)
{
    char *partial = format("%s", path);

    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

bool make_folders(const char *path)
{
    return make_parents(format("%s/", path)) && access(format("%s/.", path), W_OK | X_OK) == 0;
}

bool write_file(const char *path, const char *text, struct error *error)
{
    int file = make_parents(path) ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    bool written = file >= 0 && write_all(file, text, strlen(text));

    if (file >= 0 && close(file) != 0)
        written = false;
    return written || FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", path);
}

bool check_writable(const char *path, struct error *error)
{
    struct stat info;

    if (stat(path, &info) == 0) {
        if (S_ISDIR(info.st_mode))
            return FAIL(error, EXIT_USAGE, "cannot write %s: it is a folder", path);
        return access(path, W_OK) == 0 || FAIL(error, EXIT_USAGE, "cannot write %s: %m", path);
    }

    int file = make_parents(path) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return FAIL(error, EXIT_USAGE, "cannot write %s: %m", path);
    close(file);
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode))
        unlink(path);
    return true;
}

void close_file(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}
