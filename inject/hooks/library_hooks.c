/*
 * A hook for each row of libraries.def in each version of its library. It is exported only under
 * that version, so that linked callers get it and a program that probes for the library does not.
 */
#include "inject/hooks/hooks.h"
#include "inject/hooks/library_calls.h"

#define HOOK(place, version, symbol, ...)                                       \
    EXPORT int hook_##symbol##_##place(WORDS(uint64_t, __VA_ARGS__));           \
    int hook_##symbol##_##place(WORDS(uint64_t, __VA_ARGS__))                   \
    {                                                                           \
        return library_call(CALL_##symbol, place, __builtin_return_address(0),  \
                            (const uint64_t[MAX_WORDS]){WORDS(, __VA_ARGS__)}); \
    }                                                                           \
    __asm__(".symver hook_" #symbol "_" #place ", " #symbol "@" version);
#define ENTRY(file, name, suffix, class, effect, kind, failed, output, statuses, ...) \
    VERSIONS_OF_##file(HOOK, name##suffix, __VA_ARGS__)
#include "common/calls/libraries.def"

void *const library_hooks[CALL_COUNT][MAX_VERSIONS] = {
#define ADDRESS(place, version, symbol) hook_##symbol##_##place,
#define ENTRY(file, name, suffix, ...) \
    [CALL_##name##suffix] = {VERSIONS_OF_##file(ADDRESS, name##suffix)},
#include "common/calls/libraries.def"
};
