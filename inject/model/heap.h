/*
 * Memory for use under the recorder's lock. The program may have replaced malloc() with one that
 * holds a lock across fork(), or that calls CUDA. So that is never called there, and nor is
 * anything in the C library that would call it, such as tsearch() or fopen().
 */
#ifndef CUFAULT_INJECT_MODEL_HEAP_H
#define CUFAULT_INJECT_MODEL_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/* Before the first block is taken. Without it these are plain malloc(), which sanitizers see. */
void heap_bypass_replacements(void);

/* True if the program has a malloc() of its own. */
bool heap_is_replaced(void);

void *heap_take(size_t size);
void *heap_take_zeroed(size_t size);
void heap_give(void *block);

#endif
