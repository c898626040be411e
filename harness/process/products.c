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

    state.exists = file >= 0 && hash_file(file, 0, &state.hash, &state.size);
    close_file(&file);
    return state;
}

void products_after(const text_list *paths, const text_list *before, struct run *run)
{
    for (size_t i = 0; i < paths->count; i++)
        PUSH(run->files, read_product(paths->items[i], before->items[i]));
}
