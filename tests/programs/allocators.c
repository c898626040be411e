/*
 * Tries one call that can be failed: `allocators CALL MODE`. The mark "armed" comes just before it.
 *
 *   show   prints the status, the outputs and the last error
 *   huge, full-card, no-mappings, no-heap
 *          the same, after making the real driver run out of memory in that way
 *   tidy   makes two objects, and releases them
 *   leak   the same, but forgets the first if the second fails
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "include/cufault.h"
#include "tests/programs/makers.h"

#define UNTOUCHED UINT64_C(0x1234560000)

enum {
    MOST_TRIES = 200 /* together far less than a card or its host has */
};

static void fill_card(void)
{
    void *block;

    for (size_t size = (size_t)1 << 36; size >= MIB; size /= 2)
        while (cudaMalloc(&block, size) == cudaSuccess)
            continue;
    cudaGetLastError();
}

/* If not 0, the heap refuses this thread's request with that number, counted from now. */
static _Thread_local int refused_request;

static bool heap_refuses(void)
{
    return refused_request && --refused_request == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the driver's own allocations go through these
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
    return heap_refuses() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return heap_refuses() ? NULL : __libc_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

/* The stack cannot grow afterwards either, so it does now. */
static void forbid_mappings(void)
{
    volatile char room[MIB];

    for (size_t i = sizeof room; i; i -= 4096)
        room[i - 1] = 0;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY}));
}

static void make_huge(const struct maker *maker, struct request *request)
{
    request->size = (size_t)1 << (strstr(maker->name, "Host") ? 50 : 40);
    if (strstr(maker->name, "Register")) {
        request->size = (size_t)1 << 44;
        request->host = mmap(NULL, request->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(request->host == MAP_FAILED);
    }
}

static void provoke(const struct maker *maker, const char *mode, struct request *request)
{
    /* Managed memory beyond what is free is granted, and then takes the machine down. */
    bool managed = strstr(maker->name, "Managed");

    if (strcmp(mode, "huge") == 0 && !managed)
        make_huge(maker, request);
    else if (strcmp(mode, "full-card") == 0 && !managed)
        fill_card();
    else if (strcmp(mode, "no-mappings") == 0)
        forbid_mappings();
    else
        MUST(strcmp(mode, "no-heap") != 0 && strcmp(mode, "show") != 0);
}

static const char *describe(uint64_t output)
{
    if (output == UNTOUCHED)
        return "untouched";
    if (output == UINT64_MAX)
        return "all ones";
    return output ? "set" : "zero";
}

static int show(const struct maker *maker, const char *mode)
{
    struct request request = makers_prepare();
    int status = 0;

    cufault_mark("armed");

    provoke(maker, mode, &request);

    /* The driver may have a few handles in store, and can do without some of its own requests. */
    for (int try = 1; try <= (strcmp(mode, "show") == 0 ? 1 : MOST_TRIES) && !status; try++) {
        request.out.bits = request.pitch = UNTOUCHED;
        refused_request = strcmp(mode, "no-heap") == 0 ?
        try:
            0;
        status = maker->make(&request);
        refused_request = 0;
        if (!status && strcmp(maker->name, "cuMemMap") == 0)
            MUST(maker->release(&request));
    }
    printf("status %d\noutput %s\n", status, describe(request.out.bits));
    printf("pitch %zu\n", request.pitch == UNTOUCHED ? SIZE_MAX : request.pitch);
    printf("last error %d\n", cudaGetLastError());
    printf("then %d\n", cudaGetLastError());
    fflush(stdout);
    _Exit(0); /* exit handlers may need mappings */
}

static int make_two(const struct maker *maker, bool leak)
{
    struct request first = makers_prepare();
    struct request second = makers_prepare();

    MUST(maker->make(&first));
    cufault_mark("armed");

    bool failed = maker->make(&second);
    if (!failed)
        MUST(maker->release(&second));
    if (!failed || !leak)
        MUST(maker->release(&first));
    return 0;
}

int main(int argc, char **argv)
{
    for (const struct maker *maker = makers; argc == 3 && maker < makers + maker_count; maker++) {
        if (strcmp(maker->name, argv[1]) != 0)
            continue;
        if (strcmp(argv[2], "tidy") == 0 || strcmp(argv[2], "leak") == 0)
            return make_two(maker, strcmp(argv[2], "leak") == 0);
        return show(maker, argv[2]);
    }
    fputs("usage: allocators CALL MODE\n", stderr);
    return 98;
}
