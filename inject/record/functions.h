/* Keeps each Python function's name and file in the journal, once. The caller holds the lock. */
#ifndef CUFAULT_INJECT_RECORD_FUNCTIONS_H
#define CUFAULT_INJECT_RECORD_FUNCTIONS_H

#include <stddef.h>
#include <stdint.h>

/* The offset of the record with this text, or 0 if there is no room for it. */
uint32_t functions_find(const char *text, size_t size);

/* For a forked child, whose journal starts empty. */
void functions_forget(void);

#endif
