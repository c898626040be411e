/* The time, read once for each taking of the recorder's lock. It never goes back. */
#ifndef CUFAULT_INJECT_RECORD_MOMENT_H
#define CUFAULT_INJECT_RECORD_MOMENT_H

#include <stdint.h>

uint64_t moment_exact(void);

/* Cheaper, and up to a tick of the kernel's too early. */
uint64_t moment_rough(void);

/* As the lock is let go. */
void moment_end(void);

#endif
