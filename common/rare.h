#ifndef CUFAULT_COMMON_RARE_H
#define CUFAULT_COMMON_RARE_H

/* Marks a function that a frequent path seldom calls, and that must not be inlined into it. */
#define RARE __attribute__((cold, noinline))

#endif
