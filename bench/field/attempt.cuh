/* What the Thrust and CUB programs share: a retry, a checksum and the command line. */
#ifndef CUFAULT_BENCH_FIELD_ATTEMPT_CUH
#define CUFAULT_BENCH_FIELD_ATTEMPT_CUH

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <vector>

using numbers = std::vector<uint32_t>;

struct operation {
    const char *name;
    numbers (*run)(const numbers &input);
};

static const int COUNT = 1 << 20;
static const uint32_t LIMIT = 1 << 16; /* of the input's values */

static numbers make_input()
{
    numbers input(COUNT);
    uint32_t state = 1;

    for (uint32_t &value : input) {
        state = state * 1664525 + 1013904223;
        value = (state >> 16) % LIMIT;
    }
    return input;
}

static uint32_t checksum(const numbers &values)
{
    uint32_t sum = 0;

    for (uint32_t value : values)
        sum = sum * 31 + value;
    return sum;
}

static bool attempt(const operation &chosen, const numbers &input)
{
    try {
        numbers result = chosen.run(input);
        printf("%s: %zu values, %08x\n", chosen.name, result.size(), checksum(result));
        return true;
    } catch (const std::exception &error) {
        fprintf(stderr, "error: %s\n", error.what());
        /* Otherwise the next launch would be blamed for it. */
        (void)cudaGetLastError();
        return false;
    }
}

/* Runs the operations that the arguments name, each with one retry. With none it lists them. */
static int run_operations(int argc, char **argv, std::initializer_list<operation> operations)
{
    const numbers input = make_input();
    int succeeded = 0;

    for (const operation &each : operations) {
        if (argc == 1)
            puts(each.name);
        for (int i = 1; i < argc; i++) {
            bool is_pending = strcmp(argv[i], each.name) == 0;

            for (int tries = 0; is_pending && tries < 2; tries++) {
                is_pending = !attempt(each, input);
                succeeded += !is_pending;
            }
        }
    }
    return succeeded == argc - 1 ? 0 : 1;
}

#endif
