#include "harness/campaign/machine.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/util/files.h"

enum {
    LARGEST_FILE = 1 << 16
};

static const char *text_of(const char *folder, const char *name)
{
    const char *text = read_file(format("%s/%s", folder, name), LARGEST_FILE, &(size_t){0});

    return text ? text : "";
}

/* A cgroup writes "max" or -1 for no limit, and has no file for a controller that is off. */
static uint64_t number_or(const char *text, uint64_t otherwise)
{
    text += strspn(text, " \t");
    return *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : otherwise;
}

/* Returns what follows the key on its line, or "". */
static const char *value_of(const char *text, const char *key)
{
    text_list lines = split(text, '\n');

    FOR_EACH (line, lines)
        if (starts_with(*line, key))
            return *line + strlen(key);
    return "";
}

/* Version 2 of cgroups has the quota and its period in one file, and version 1 in two. */
static void limit_processors(const char *folder, struct machine *machine)
{
    const char *both = text_of(folder, "cpu.max");
    uint64_t quota = number_or(*both ? both : text_of(folder, "cpu.cfs_quota_us"), 0);
    uint64_t period =
        number_or(*both ? both + strcspn(both, " ") : text_of(folder, "cpu.cfs_period_us"), 0);

    if (quota && period)
        machine->processors = (unsigned)min_u64(machine->processors, max_u64(quota / period, 1));
}

/* A cgroup's use includes cached files, which the kernel drops before it kills anything. */
static void limit_memory(const char *folder, struct machine *machine)
{
    const char *statistics = text_of(folder, "memory.stat");
    uint64_t limit = min_u64(number_or(text_of(folder, "memory.max"), UINT64_MAX),
                             number_or(text_of(folder, "memory.limit_in_bytes"), UINT64_MAX));
    uint64_t used = max_u64(number_or(text_of(folder, "memory.current"), 0),
                            number_or(text_of(folder, "memory.usage_in_bytes"), 0));
    uint64_t cached = max_u64(number_or(value_of(statistics, "inactive_file "), 0),
                              number_or(value_of(statistics, "total_inactive_file "), 0));

    machine->free_memory = min_u64(machine->free_memory, sub_sat(limit, sub_sat(used, cached)));
}

/*
 * Takes a line of /proc/self/cgroup, such as "0::/job" or "3:cpu,cpuacct:/job". Every group above
 * limits it too. In a container only the top one may be there.
 */
static void apply_cgroup(const char *root, const char *line, struct machine *machine)
{
    const char *controllers = strchr(line, ':');
    const char *group = controllers ? strchr(controllers + 1, ':') : NULL;

    if (!group)
        return;

    const char *top =
        format("%s/sys/fs/cgroup/%.*s", root, (int)(group - controllers - 1), controllers + 1);
    for (char *path = format("%s/", group + 1), *end; (end = strrchr(path, '/'));) {
        *end = '\0';
        limit_processors(format("%s%s", top, path), machine);
        limit_memory(format("%s%s", top, path), machine);
    }
}

struct machine machine_measure(const char *root)
{
    text_list groups = split(text_of(root, "proc/self/cgroup"), '\n');
    cpu_set_t allowed;
    /* The call only fails on a machine with more processors than the set has room for. */
    struct machine machine = {
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1,
        number_or(value_of(text_of(root, "proc/meminfo"), "MemAvailable:"), 0) << 10,
    };

    FOR_EACH (line, groups)
        apply_cgroup(root, *line, &machine);
    return machine;
}

static uint64_t length_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

struct host_usage machine_usage_of_children(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_CHILDREN, &usage);
    return (struct host_usage){length_of(usage.ru_utime) + length_of(usage.ru_stime),
                               (uint64_t)usage.ru_maxrss << 10};
}
