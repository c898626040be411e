/* Makes an event of each block from one of CuPy's device pools. */
#ifndef CUFAULT_INJECT_POOLS_CUPY_H
#define CUFAULT_INJECT_POOLS_CUPY_H

/* Python looks this function up to import cupy.cuda.memory, and any other module of that name. */
#define CUPY_INITIALISER "PyInit_memory"

/* What to hand out for a function of that name: a hook if it is CuPy's, and otherwise itself. */
void *cupy_hook_for(void *initialiser);

#endif
