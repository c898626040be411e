/*
 * Defines every row of the call table for the libraries with SPIES_ON_LIBRARIES, or else for the
 * driver and NVML.
 * While it is on, a row notes its arguments and returns a chosen status. rows.py works it.
 */
#include <dlfcn.h>
#include <string.h>

#include "common/calls/words.h"

struct spy {
    int on, status;
    const char *last; /* the symbol that was called */
    uint64_t words[MAX_WORDS];
} spy;

static int observe(const char *symbol, const uint64_t words[MAX_WORDS])
{
    if (!spy.on)
        return call_with_words(dlsym(RTLD_NEXT, symbol), words);
    spy.last = symbol;
    memcpy(spy.words, words, sizeof spy.words);
    return spy.status;
}

#define DEFINE(symbol)                                              \
    int symbol(WORDS_TO_24(uint64_t));                              \
    int symbol(WORDS_TO_24(uint64_t))                               \
    {                                                               \
        return observe(#symbol, (const uint64_t[]){WORDS_TO_24()}); \
    }

#ifdef SPIES_ON_LIBRARIES
#define ENTRY(file, name, suffix, ...) DEFINE(name##suffix)
#include "common/calls/libraries.def"
#else
#define CALL(name, suffix, ...) DEFINE(name##suffix)
#include "common/calls/table.def"
#endif
