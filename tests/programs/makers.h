/* Every call that a rule can fail, behind one interface. */
#ifndef CUFAULT_TESTS_PROGRAMS_MAKERS_H
#define CUFAULT_TESTS_PROGRAMS_MAKERS_H

#include "tests/programs/scenario.h"

struct request {
    size_t size;
    union {
        uint64_t bits;
        void *pointer;
    } out;
    size_t pitch;
    void *host;         /* `size` bytes to register */
    CUdeviceptr range;  /* reserved, to map at */
    CUdeviceptr mapped; /* to set the access of */
};

struct maker {
    const char *name;
    int (*make)(struct request *request);
    int (*release)(struct request *request);
};

extern const struct maker makers[];
extern const size_t maker_count;

/* Creates what the makers build on, and fills in a request. Call it before any fault is armed. */
struct request makers_prepare(void);

#endif
