/*
 * Puts hooks into an extension module of CPython. The hooks are C functions, so they add no frame
 * to a site or a traceback. Except in extension_await(), the caller holds the GIL, and nobody holds
 * the process's lock.
 */
#ifndef CUFAULT_INJECT_PYTHON_EXTENSION_H
#define CUFAULT_INJECT_PYTHON_EXTENSION_H

#include <stdbool.h>

#include "inject/python/cpython.h"

/*
 * Takes a module's PyInit function, and returns one to use in its place. `on_import` then runs in
 * the importing thread, as soon as the module's own code has. Only one module can be awaited.
 */
void *extension_await(void *initialiser, void (*on_import)(void *module));

/* The fields that an object's type adds to those of `object`. */
void *extension_fields(void *object);

/* Releases a result and gives it as a number. It is -1 for NULL, and for what is no number. */
ssize_t extension_take_number(void *result);

/*
 * These put `hook` in the place of the function or method of its name, which they first store in
 * `original`. They return false, and change nothing, if that is not possible.
 */
bool extension_hook_function(void *module, struct cpython_function *hook, void **original);
bool extension_hook_method(void *type, struct cpython_function *hook, void **original);

/* The same for the function that deallocates the objects of a static type. */
bool extension_hook_deallocator(void *type, void (*hook)(void *), void (**original)(void *));

#endif
