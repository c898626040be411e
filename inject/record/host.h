/* Measures this process's host memory. */
#ifndef CUFAULT_INJECT_RECORD_HOST_H
#define CUFAULT_INJECT_RECORD_HOST_H

#include <stdint.h>

/* 0 without /proc. It takes no lock and leaves errno alone. */
uint64_t host_resident_bytes(void);

#endif
