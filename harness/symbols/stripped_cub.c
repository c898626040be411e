#include "harness/symbols/stripped_cub.h"

#include <sys/stat.h>

#include "harness/symbols/machine_code.h"
#include "harness/util/table.h"

/* How the mangled name of the class ends, whatever its namespace. */
#define TYPE_NAME "22CachingDeviceAllocatorE"

/* DeviceAllocate() looks for an idle block, takes a new one, and empties its cache to retry. */
static const char allocators_calls[] =
    "cudaEventQuery cudaMalloc cudaFree cudaEventDestroy cudaEventCreateWithFlags";

static bool makes_allocators_calls(const struct image *image, uint64_t address)
{
    text_list wanted = split(allocators_calls, ' ');
    text_list made = image_imports_called(image, address);

    FOR_EACH (name, wanted)
        if (!list_has(&made, *name))
            return false;
    return true;
}

/* The answer for each module and each place in one. One thread at a time resolves sites. */
static struct table answers;

static void forget_answers(void *unused)
{
    (void)unused;
    answers = (struct table){0};
}

/* Asks about the whole module if `frame` is NULL. */
static bool examine(const char *key, const char *module, const struct frame *frame)
{
    bool *answer = table_get(&answers, key);

    if (answer)
        return *answer;

    struct image image = image_open(module);
    answer = allocate_holder(sizeof *answer, forget_answers);
    *answer =
        frame ? makes_allocators_calls(&image, frame->offset) : image_has_string(&image, TYPE_NAME);
    table_set(&answers, key, answer);
    image_close(&image);
    return *answer;
}

bool is_stripped_cub(const struct frame *frame)
{
    struct stat info;

    if (frame->function || !frame->module || stat(frame->module, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return false;

    /* The time is in the key because a command may build its program again in every run. */
    const char *key =
        format("%s %lld.%ld", frame->module, (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    return examine(key, frame->module, NULL) &&
           examine(format("%s %" PRIx64, key, frame->offset), frame->module, frame);
}
