/* Turns a symbol into the name that a programmer would use for the function. */
#ifndef CUFAULT_HARNESS_SYMBOLS_DEMANGLE_H
#define CUFAULT_HARNESS_SYMBOLS_DEMANGLE_H

/*
 * Returns a name such as "gpu::Buffer::resize": demangled, without return type, parameters or
 * template arguments, and without the suffix that a compiler gives its copy of a function, such as
 * ".cold".
 */
const char *function_name(const char *symbol);

#endif
