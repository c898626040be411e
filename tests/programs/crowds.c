/* Fills one of the run state's tables, in the faulted run. Otherwise each of these would pass. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/state/device_budget.h"
#include "common/state/run.h"
#include "tests/programs/scenario.h"

static struct state_run *map_run(void)
{
    char path[4200];

    snprintf(path, sizeof path, "%s/" STATE_RUN_FILE, getenv(STATE_VARIABLE));

    void *run =
        mmap(NULL, STATE_RUN_CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    MUST(run == MAP_FAILED);
    return run;
}

/* The injector then fares as with a file that has reached its capacity, or with a full /dev/shm. */
static void stop_files_growing(void)
{
    signal(SIGXFSZ, SIG_IGN);
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
}

static void use_sites(int depth)
{
    void *memory;

    MUST(cudaMalloc(&memory, MIB) || cudaFree(memory));
    if (depth)
        use_sites(depth - 1);
}

static int journal(void)
{
    if (is_short_of_memory())
        stop_files_growing();
    use_sites(100);
    return 0;
}

/* Their crashes would go unseen. */
static int processes(void)
{
    if (!is_short_of_memory())
        return 0;
    stop_files_growing();
    if (!fork())
        abort();
    wait(NULL);
    return 0;
}

static int shares(void)
{
    struct state_run *run = map_run();

    while (run->plan.rule_count && share_take(run, run->processes, HOST_CARD))
        continue;
    is_short_of_memory();
    use_sites(1);
    return 0;
}

static int cards(void)
{
    struct state_run *run = map_run();

    for (uint64_t id = 1; run->plan.rule_count && card_find(run, id) != NO_CARD; id++)
        continue;
    is_short_of_memory();
    return 0;
}

/* Under random faults, each stretch of faults takes a record. */
static int spans(void)
{
    const struct state_run *run = map_run();

    is_short_of_memory();
    for (int i = 0; i < 1000000 && run->plan.rule_count && !(run->gaps & GAP_SPANS); i++)
        is_short_of_memory();
    return 0;
}

SCENARIOS(SCENARIO(journal), SCENARIO(processes), SCENARIO(shares), SCENARIO(cards),
          SCENARIO(spans))
