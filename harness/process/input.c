#include "harness/process/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/util/files.h"

enum {
    CHUNK = 1 << 16,
    LARGEST_SPOOL = 1 << 30,
};

bool input_open(struct input *input, struct error *error)
{
    struct stat info = {0};

    *input = (struct input){.start = -1, .spool = -1, .pipe = -1};
    fstat(STDIN_FILENO, &info);
    if (S_ISREG(info.st_mode))
        input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    input->relayed = S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) || isatty(STDIN_FILENO);
    if (!input->relayed)
        return true;
    input->spool = open_nameless(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "input");
    if (input->spool < 0)
        input->spool = open_nameless("/dev/shm", "input");
    return input->spool >= 0 ||
           FAIL(error, EXIT_INTERNAL, "cannot create a file to keep standard input in: %m");
}

void input_withhold(struct input *input)
{
    input->withheld = input->relayed;
    input->relayed = false;
}

static void close_if_done(struct input *input)
{
    if (input->exhausted && input->sent == input->received)
        close_file(&input->pipe);
}

/* Runs that go on side by side each need an offset of their own. */
static int open_directly(const struct input *input)
{
    int file =
        input->is_sealed && input->start >= 0 ? open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC) : -1;

    if (file < 0)
        file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (input->start >= 0)
        lseek(file, input->start, SEEK_SET);
    return file;
}

void input_seal(struct input *input)
{
    input->is_sealed = input->exhausted = true;
}

off_t input_consumed(const struct input *input, int stream)
{
    int unread = 0;

    if (!input->relayed || ioctl(stream, FIONREAD, &unread) != 0)
        return 0;
    return input->sent - input->dropped - unread;
}

bool input_begin_run(struct input *input, off_t skipped, int *stream, struct error *error)
{
    int ends[2] = {-1, -1};

    if (!input->relayed)
        ends[0] = input->withheld ? open("/dev/null", O_RDONLY | O_CLOEXEC) : open_directly(input);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    if (ends[0] < 0)
        return FAIL(error, EXIT_INTERNAL, "cannot pass on standard input: %m");
    *stream = ends[0];
    input->pipe = ends[1];
    input->sent = input->dropped + skipped;
    close_if_done(input);
    return true;
}

void input_end_run(struct input *input)
{
    close_file(&input->pipe);
}

struct pollfd input_wanted(const struct input *input)
{
    if (input->pipe < 0 || input->sent < input->received)
        return (struct pollfd){input->pipe, POLLOUT, 0};

    /* Reading the terminal from the background would stop the harness. */
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return (struct pollfd){foreground > 0 && foreground != getpgrp() ? -1 : STDIN_FILENO, POLLIN,
                           0};
}

static bool keep(struct input *input, const char *data, ssize_t size)
{
    off_t offset = input->received - input->dropped;
    return offset < LARGEST_SPOOL && pwrite(input->spool, data, (size_t)size, offset) == size;
}

static void receive(struct input *input)
{
    char data[CHUNK];
    ssize_t size = read(STDIN_FILENO, data, sizeof data);

    if (size <= 0) {
        input->exhausted = size == 0 || (errno != EINTR && errno != EAGAIN);
        return;
    }
    /*
     * If the spool is full, it starts over. This run still gets everything, but later ones cannot.
     */
    if (!keep(input, data, size)) {
        input->dropped = input->received;
        input->broken = !keep(input, data, size);
        input->exhausted = input->broken;
    }
    input->received += input->broken ? 0 : size;
}

static void send_on(struct input *input)
{
    char data[CHUNK];
    off_t left = input->received - input->sent;
    ssize_t size = pread(input->spool, data, (size_t)(left < CHUNK ? left : CHUNK),
                         input->sent - input->dropped);
    ssize_t written = size > 0 ? write(input->pipe, data, (size_t)size) : -1;

    if (written > 0)
        input->sent += written;
    else if (errno != EAGAIN && errno != EINTR)
        close_file(&input->pipe);
}

void input_relay(struct input *input)
{
    if (input->sent < input->received)
        send_on(input);
    else
        receive(input);
    close_if_done(input);
}

bool input_is_lost(const struct input *input)
{
    return input->dropped || input->broken;
}

static bool copy_from(int source, off_t offset, const char *path, struct error *error)
{
    const char *temporary;
    int target = create_beside(path, 0600, &temporary);
    bool copied = (copy_contents(target, source, offset) && rename(temporary, path) == 0) ||
                  FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", path);

    if (!copied)
        unlink(temporary);
    close_file(&target);
    return copied;
}

bool input_save(const struct input *input, const char *prefix, const char **path,
                struct error *error)
{
    int source = input->relayed ? input->spool : STDIN_FILENO;
    off_t offset = input->relayed ? 0 : input->start;
    char name[PATH_MAX];
    uint64_t hash;
    uint64_t size;

    *path = NULL;
    if (input->start == 0 && realpath("/proc/self/fd/0", name)) {
        *path = format("%s", name);
        return true;
    }
    if (input->start < 0 && !input->received)
        return true;
    if (!hash_file(source, offset, &hash, &size))
        return FAIL(error, EXIT_INTERNAL, "cannot read standard input again: %m");
    *path = format("%s.%08" PRIx32 ".stdin", prefix, (uint32_t)hash);
    return access(*path, R_OK) == 0 || copy_from(source, offset, *path, error);
}
