/*
 * Damages its own run state: scribbler FILE WAY SEED THEN.
 * FILE is `run` or `journal`. WAY is one of `ways`. THEN it will `exit`, `go_on` or `hang`.
 * It does so when its probe fails, or in the baseline if it is to hang, as that has no timeout.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/state/journal.h"
#include "tests/programs/scenario.h"

enum {
    BLOCK = 4096
};

static char path[4200];
static int file;
static bool is_journal;
static uint64_t seed;

static uint64_t below(uint64_t limit)
{
    seed = hash_mix(seed, 0);
    return seed % limit;
}

/* The part of the file that means something. */
static size_t size_in_use(void)
{
    struct journal_header header;
    struct stat info;

    MUST(fstat(file, &info) || (is_journal && pread(file, &header, sizeof header, 0) <= 0));
    return is_journal ? header.used : (size_t)info.st_size;
}

static void write_noise(size_t offset, size_t size)
{
    unsigned char noise[BLOCK];

    for (size_t i = 0; i < size; i++)
        noise[i] = (unsigned char)below(256);
    MUST(pwrite(file, noise, size, (off_t)offset) <= 0);
}

static void wipe_from(size_t offset)
{
    struct stat info;

    MUST(fstat(file, &info) || ftruncate(file, (off_t)offset) || ftruncate(file, info.st_size));
}

/* Where the harness reads most: the run's own counts and its processes, or a journal's records. */
static size_t busy_place(void)
{
    size_t start = is_journal ? sizeof(struct journal_header) : sizeof(struct state_run);

    if (!is_journal && below(2))
        return below(offsetof(struct state_run, cards));
    return start + below(size_in_use() - start);
}

// clang-format off
static int block(void) { write_noise(below(size_in_use() - BLOCK), BLOCK); return 0; }
static int word(void) { write_noise(busy_place() / 4 * 4, 4); return 0; }
static int cut(void) { return ftruncate(file, (off_t)below(size_in_use())); }
static int empty(void) { return ftruncate(file, 0); }
static int wipe(void) { wipe_from(0); return 0; }
static int removal(void) { return unlink(path); }
// clang-format on

/* Leaves what would be sound if less had happened: no process, or no record. */
static int rewinding(void)
{
    uint32_t count = is_journal ? sizeof(struct journal_header) : 0;
    size_t offset = is_journal ? offsetof(struct journal_header, used)
                               : offsetof(struct state_run, process_count);

    wipe_from(is_journal ? sizeof(struct journal_header) : sizeof(struct state_run));
    return pwrite(file, &count, sizeof count, (off_t)offset) <= 0;
}

static int overcount(void)
{
    uint32_t count = UINT32_MAX >> below(16);
    size_t offset = is_journal ? offsetof(struct journal_header, used)
                               : offsetof(struct state_run, process_count);

    return pwrite(file, &count, sizeof count, (off_t)offset) <= 0;
}

/* As if it had met a fault under --gdb. */
static int summons(void)
{
    int32_t pid = getpid();

    return pwrite(file, &pid, sizeof pid, offsetof(struct state_run, debuggee)) <= 0 ||
           usleep(200000);
}

static const struct scenario ways[] = {SCENARIO(block),     SCENARIO(word),      SCENARIO(cut),
                                       SCENARIO(empty),     SCENARIO(wipe),      SCENARIO(removal),
                                       SCENARIO(rewinding), SCENARIO(overcount), SCENARIO(summons)};

/* Each depth is a new site, about which the harness is asked. */
static void use_sites(int depth)
{
    void *memory;

    if (cudaMalloc(&memory, MIB) == cudaSuccess)
        cudaFree(memory);
    if (depth)
        use_sites(depth - 1);
}

int main(int argc, char **argv)
{
    MUST(argc != 5);
    is_journal = strcmp(argv[1], "journal") == 0;
    seed = strtoull(argv[3], NULL, 10);
    use_sites(3);

    bool hangs = strcmp(argv[4], "hang") == 0;
    if (!is_short_of_memory() && !hangs)
        return 0;
    snprintf(path, sizeof path, is_journal ? JOURNAL_FILE_FORMAT : "%s/" STATE_RUN_FILE,
             getenv(STATE_VARIABLE), 0);
    file = open(path, O_RDWR);
    MUST(run_scenario(ways, COUNT_OF(ways), argv[2]));
    if (hangs)
        for (;;)
            pause();
    if (strcmp(argv[4], "go_on") == 0)
        use_sites(6);
    return 0;
}
