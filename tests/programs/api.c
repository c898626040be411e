/* Uses the functions of cufault.h, and prints what they say. */
#include <sys/wait.h>
#include <unistd.h>

#include "include/cufault.h"
#include "tests/programs/scenario.h"

static void show(const char *label, int64_t value)
{
    printf("%s: %ld\n", label, value);
}

static int try_size(size_t size)
{
    void *block = NULL;
    int status = (int)cudaMalloc(&block, size); // line: try_size

    cudaGetLastError();
    return status ? status : (int)cudaFree(block);
}

static int try_deeper(size_t size)
{
    return try_size(size);
}

static int arms_and_lifts(void)
{
    MUST(cufault_arm("{call: cudaMalloc, nth: 2, times: 2, min_size: 2MiB}"));
    for (int i = 0; i < 4; i++)
        show("status", try_size(MIB) + try_size(2 * MIB));
    cufault_lift();
    show("status", try_size(2 * MIB));
    show("matched", cufault_read(CUFAULT_MATCHED));
    show("fired", cufault_read(CUFAULT_FIRED));
    puts(cufault_first_fault());

    MUST(cufault_arm_nth("{call: alloc, inside: try_deeper}", 1, CUFAULT_FOREVER));
    for (int i = 0; i < 2; i++)
        show("inside", 10 * try_size(MIB) + try_deeper(MIB));

    cudaStream_t stream;
    MUST(cufault_arm_nth(CUFAULT_ALLOCATIONS, 1, CUFAULT_FOREVER));
    show("class", try_size(MIB));
    show("class", cudaStreamCreate(&stream));
    show("class", try_size(MIB));

    MUST(cufault_arm("{call: sync, error: cudaErrorInvalidValue}"));
    show("sync", cudaDeviceSynchronize());
    return 0;
}

static int refuses_bad_rules(void)
{
    static const char *const rules[] = {"aloc", "{call: alloc, nht: 2}",         "{call: alloc", "",
                                        NULL,   "{call: alloc, after: 'mark:x'}"};

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        MUST(cufault_arm("alloc"));
        show("armed", cufault_arm(rules[i]));
        puts(cufault_error());
        show("status", try_size(MIB));
    }
    show("armed", cufault_arm_nth("alloc", 0, 1));
    show("armed", cufault_arm_nth("alloc", 1, 0));
    show("unknown", cufault_read(CUFAULT_COUNTERS));
    return 0;
}

static int takes_stock(void)
{
    void *block, *pinned;
    cudaStream_t stream;

    MUST(cudaMalloc(&block, 3 * MIB));
    cufault_checkpoint();
    MUST(cudaFree(block) || cudaMalloc(&block, 3 * MIB)); // line: replaced
    show("grown", cufault_growth() != NULL);
    MUST(cudaMallocHost(&pinned, MIB) || cudaStreamCreate(&stream));
    show("grown", cufault_growth() != NULL);
    for (enum cufault_counter counter = CUFAULT_DEVICE_BYTES; counter < CUFAULT_COUNTERS; counter++)
        show("counter", cufault_read(counter));
    fputs(cufault_live(), stdout);
    return 0;
}

static int child_counts_for_itself(void)
{
    MUST(cufault_arm("{call: alloc, inside: try_deeper}"));
    if (fork() == 0)
        _exit(try_deeper(MIB) != cudaErrorMemoryAllocation);

    int ending = 0;
    wait(&ending);
    show("child", ending);
    show("parent", try_deeper(MIB));
    return 0;
}

enum flaw {
    NONE,
    LEAK,
    DOUBLE_FREE,
    ENDLESS_RETRY,
    NO_ALLOCATION,
    LEAVES_EARLY,
    FLUSHES,
    FLUSHES_AND_LEAKS,
};

static void block_of_code(enum flaw flaw)
{
    static void *lifelong;
    void *first = NULL;

    if ((!lifelong && cudaMalloc(&lifelong, 64 * MIB)) || flaw == NO_ALLOCATION)
        return;
    if (cudaMalloc(&first, 2 * MIB)) { // line: first
        if (flaw >= FLUSHES && cudaFree(lifelong) == cudaSuccess)
            lifelong = NULL;
        return;
    }

    int status = try_size(MIB);
    while (status && flaw == ENDLESS_RETRY)
        status = try_size(MIB);
    if (!status || (flaw != LEAK && flaw != FLUSHES_AND_LEAKS))
        cudaFree(first);
    if (status && flaw == DOUBLE_FREE)
        cudaFree(first);
}

static int sweeps(void)
{
    const char *number = getenv("FLAW");
    enum flaw flaw = number ? (enum flaw)strtol(number, NULL, 10) : NONE;

    show("begun", cufault_sweep_begin(getenv("RULE")));
    while (cufault_sweep_next()) {
        block_of_code(flaw);
        cudaGetLastError();
        show("fired", cufault_read(CUFAULT_FIRED));
        if (flaw == LEAVES_EARLY && cufault_read(CUFAULT_FIRED))
            break;
    }
    show("ended", cufault_sweep_end());
    puts(cufault_error());
    return 0;
}

static int outside(void)
{
    cufault_lift();
    cufault_checkpoint();
    show("active", cufault_is_active());
    show("armed", cufault_arm("alloc") + cufault_arm_nth("alloc", 1, 1));
    show("read", cufault_read(CUFAULT_FIRED));
    show("texts", 100 * !!cufault_first_fault() + 10 * !!cufault_live() + !!cufault_growth());
    return sweeps();
}

SCENARIOS(SCENARIO(arms_and_lifts), SCENARIO(refuses_bad_rules), SCENARIO(takes_stock),
          SCENARIO(child_counts_for_itself), SCENARIO(sweeps), SCENARIO(outside))
