/* Turns a symbol into the name that a programmer would use for the function. */
#ifndef CUFAULT_HARNESS_SYMBOLS_DEMANGLE_H
#define CUFAULT_HARNESS_SYMBOLS_DEMANGLE_H

/*
 * "gpu::Buffer::resize": demangled, without return type, parameters or template arguments, and
 * without the suffixes that a compiler gives its copies of a function (.cold, .isra.0).
 */
const char *function_name(const char *symbol);

#endif
