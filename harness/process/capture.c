#include "harness/process/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "harness/process/signals.h"
#include "harness/util/files.h"

enum {
    CHUNK = 1 << 16,
    LARGEST_OUTPUT = 64 << 20, /* An endless retry loop may print without end. */
};

static const char last_words[] = "\ncufault: the log stops here, at 64 MiB\n";

bool capture_open(struct capture *capture, int onward, struct output *output, int *stream,
                  struct error *error)
{
    int ends[2];

    capture->onward = onward;
    capture->output = output;
    if (output->log)
        capture->log = open_private(output->log, O_WRONLY | O_TRUNC);
    if (output->log && capture->log < 0)
        return FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", output->log);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot create a pipe: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    capture->pipe = ends[0];
    *stream = ends[1];
    return true;
}

/* If the reader has gone, the run goes on without it. */
static void pass_on(struct capture *capture, const char *data, size_t size)
{
    capture->mid_line = data[size - 1] != '\n';
    while (size && capture->onward >= 0 && !signals_interruption()) {
        ssize_t written = write(capture->onward, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){capture->onward, POLLOUT, 0}, 1, 100);
        } else if (errno != EINTR) {
            capture->onward = -1;
        }
    }
}

static void add_to_log(struct capture *capture, const char *data, size_t size)
{
    if (capture->log >= 0 && !write_all(capture->log, data, size))
        capture->log_error = errno;
}

/* The spool is given up before it takes half of the disk's free space, as an endless loop would. */
static void spool(struct capture *capture, const char *data, size_t size)
{
    struct statvfs disk;

    capture->spooled += size;
    if (capture->spool >= 0 &&
        (capture->spooled > capture->spool_limit || fstatvfs(capture->spool, &disk) != 0 ||
         disk.f_bavail * disk.f_frsize < capture->spooled ||
         !write_all(capture->spool, data, size)))
        close_file(&capture->spool);
}

void capture_add(struct capture *capture, const char *data, size_t size)
{
    struct output *output = capture->output;

    if (!size)
        return;
    if (!output->truncated && output->size + size > LARGEST_OUTPUT && capture->spool_limit) {
        capture->spool = open_nameless(folder_of(output->log), "output");
        spool(capture, output->text, output->size);
    }
    if (capture->spool >= 0)
        spool(capture, data, size);
    if (output->truncated)
        return;
    output->truncated = output->size + size > LARGEST_OUTPUT;
    size = min_u64(size, LARGEST_OUTPUT - output->size);
    add_to_log(capture, data, size);
    if (output->truncated)
        add_to_log(capture, last_words, strlen(last_words));
    if (output->size + size >= capture->capacity) {
        capture->capacity = 2 * (output->size + size);
        output->text = must_exist(realloc(output->text, capture->capacity));
    }
    for (size_t i = 0; i < size; i++)
        output->text[output->size++] = (char)(data[i] ? data[i] : '?');
    output->text[output->size] = '\0';
}

bool capture_read(struct capture *capture)
{
    char data[CHUNK];
    ssize_t size = capture->pipe < 0 ? 0 : read(capture->pipe, data, sizeof data);

    if (size == 0)
        close_file(&capture->pipe);
    if (size <= 0)
        return false;
    capture_add(capture, data, (size_t)size);
    pass_on(capture, data, (size_t)size);
    return true;
}

bool capture_finish(struct capture *capture, const struct output *appendix, struct error *error)
{
    while (!signals_interruption() && capture_read(capture))
        continue;
    if (capture->mid_line) /* What cufault prints next should start a line of its own. */
        pass_on(capture, "\n", 1);
    if (appendix && appendix->size) {
        if (capture->mid_line)
            capture_add(capture, "\n", 1);
        capture_add(capture, appendix->text, appendix->size);
        capture->output->truncated |= appendix->truncated;
    }
    if (capture->spool >= 0 && !(appendix && appendix->truncated)) {
        void *whole = mmap(NULL, capture->spooled, PROT_READ, MAP_SHARED, capture->spool, 0);
        capture->output->whole =
            (struct bytes){whole == MAP_FAILED ? NULL : whole, capture->spooled};
    }
    return !capture->log_error || FAIL(error, EXIT_INTERNAL, "cannot write %s: %s",
                                       capture->output->log, strerror(capture->log_error));
}

void capture_close(struct capture *capture)
{
    close_file(&capture->pipe);
    close_file(&capture->log);
    close_file(&capture->spool);
}

void capture_drop_whole(struct output *output)
{
    if (output->whole.data)
        munmap((void *)output->whole.data, output->whole.size);
    output->whole = (struct bytes){0};
}
