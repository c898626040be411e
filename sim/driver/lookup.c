/* cuGetProcAddress. No CUDA header is included: it would clash with the declarations below. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    INVALID_VALUE = 1,
    NOT_FOUND = 500,
    PER_THREAD_DEFAULT_STREAM = 2,
};

/* The values of CUdriverProcAddressQueryResult. */
enum query_result {
    FOUND,
    NO_SUCH_SYMBOL,
    VERSION_TOO_OLD,
};

/* Each function under another C name, since two of them are defined here with their real types. */
#define FUNCTION(name) extern char address_of_##name[] __asm__(#name);
#define PER_THREAD(name, plain) FUNCTION(name)
#include "driver_functions.def"
#undef FUNCTION

static const struct {
    const char *symbol;
    void *address;
} functions[] = {
#define FUNCTION(name) {#name, address_of_##name},
#include "driver_functions.def"
};

static const struct {
    const char *name;
    int since;
} versions[] = {
#define VERSION(name, since) {#name, since},
#include "driver_versions.def"
};

static void *find_symbol(const char *name, int variant, const char *suffix)
{
    char symbol[128];

    if (variant > 1)
        snprintf(symbol, sizeof symbol, "%s_v%d%s", name, variant, suffix);
    else
        snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(functions[i].symbol, symbol) == 0)
            return functions[i].address;
    return NULL;
}

/* The Nth version of a function's signature is exported as NAME_vN. */
static void *find_function(const char *name, int version, uint64_t flags)
{
    void *function = NULL;
    int variant = 0;

    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        variant += strcmp(versions[i].name, name) == 0 && versions[i].since <= version;
    if (variant && (flags & PER_THREAD_DEFAULT_STREAM)) {
        function = find_symbol(name, variant, "_ptsz");
        function = function ? function : find_symbol(name, variant, "_ptds");
    }
    return function || !variant ? function : find_symbol(name, variant, "");
}

unsigned cuGetProcAddress_v2(const char *name, void **out, int version, uint64_t flags,
                             enum query_result *result);
unsigned cuGetProcAddress(const char *name, void **out, int version, uint64_t flags);

unsigned cuGetProcAddress_v2(const char *name, void **out, int version, uint64_t flags,
                             enum query_result *result)
{
    if (!name || !out)
        return INVALID_VALUE;
    *out = find_function(name, version, flags);
    if (result && *out)
        *result = FOUND;
    else if (result)
        *result = find_function(name, INT32_MAX, flags) ? VERSION_TOO_OLD : NO_SUCH_SYMBOL;
    return 0;
}

unsigned cuGetProcAddress(const char *name, void **out, int version, uint64_t flags)
{
    unsigned status = cuGetProcAddress_v2(name, out, version, flags, NULL);
    return status || *out ? status : NOT_FOUND;
}
