#include "harness/process/products.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "harness/util/files.h"

enum {
    CLOCK_TICK_MS = 20 /* file times are no finer than the kernel's tick */
};

static const char *version_of(const char *path)
{
    struct stat info;

    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    return format("%lu %ld.%ld", info.st_ino, info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
}

text_list products_before(const text_list *paths)
{
    text_list versions = {0};

    FOR_EACH (path, *paths)
        PUSH(versions, version_of(*path));
    if (paths->count)
        poll(NULL, 0, CLOCK_TICK_MS);
    return versions;
}

static struct file_state read_product(const char *path, const char *before)
{
    const char *version = version_of(path);
    struct file_state state = {.written = !same(version, before), .hash = HASH_START};
    int file = version ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char data[1 << 16];
    ssize_t size = -1;

    while (file >= 0 && (size = read(file, data, sizeof data)) > 0) {
        state.hash = hash_bytes(state.hash, data, (size_t)size);
        state.size += (uint64_t)size;
    }
    state.exists = size == 0;
    close_file(&file);
    return state;
}

void products_after(const text_list *paths, const text_list *before, struct run *run)
{
    for (size_t i = 0; i < paths->count; i++)
        PUSH(run->files, read_product(paths->items[i], before->items[i]));
}
