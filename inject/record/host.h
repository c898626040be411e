/* Measures this process's host memory. */
#ifndef CUFAULT_INJECT_RECORD_HOST_H
#define CUFAULT_INJECT_RECORD_HOST_H

#include <stdint.h>

/* 0 without /proc. It takes no lock and leaves errno alone. */
uint64_t host_resident_bytes(void);

/*
 * Many systems let a process be traced only by its ancestors, and by one process that it names. A
 * forked run does not descend from its harness.
 */
void host_admit_tracer(int pid);

#endif
