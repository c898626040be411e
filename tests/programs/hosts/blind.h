/* A function that has no unwind tables. */
#ifndef CUFAULT_TESTS_PROGRAMS_HOSTS_BLIND_H
#define CUFAULT_TESTS_PROGRAMS_HOSTS_BLIND_H

#include <stddef.h>

typedef void callee(size_t kib);

void blind(size_t kib, callee *next);

#endif
