/*
 * Puts hooks into an extension module of CPython. The hooks are C functions, so they add no frame
 * to a site or a traceback. Except in extension_await(), the caller holds the GIL, and nobody holds
 * the process's lock.
 */
#ifndef CUFAULT_INJECT_PYTHON_EXTENSION_H
#define CUFAULT_INJECT_PYTHON_EXTENSION_H

#include <stdbool.h>
#include <sys/types.h>

/* This is PyMethodDef, for a function that takes positional and keyword arguments. */
struct extension_function {
    const char *name;
    void *(*function)(void *self, void *arguments, void *keywords);
    int flags;
    const char *documentation;
};

/* X(member, symbol, result, parameters). All are part of CPython's stable interface. */
#define EXTENSION_API(X)                                                                        \
    X(attribute, "PyObject_GetAttr", void *, (void *, void *))                                  \
    X(attribute_named, "PyObject_GetAttrString", void *, (void *, const char *))                \
    X(set_attribute, "PyObject_SetAttrString", int, (void *, const char *, void *))             \
    X(call, "PyObject_CallFunction", void *, (void *, const char *, ...))                       \
    X(call_with, "PyObject_CallFunctionObjArgs", void *, (void *, ...))                         \
    X(call_method, "PyObject_CallMethod", void *, (void *, const char *, const char *, ...))    \
    X(parse, "PyArg_ParseTupleAndKeywords", int, (void *, void *, const char *, char **, ...))  \
    X(import, "PyImport_ImportModule", void *, (const char *))                                  \
    X(intern, "PyUnicode_InternFromString", void *, (const char *))                             \
    X(to_text, "PyUnicode_AsUTF8AndSize", const char *, (void *, ssize_t *))                    \
    X(to_number, "PyNumber_AsSsize_t", ssize_t, (void *, void *))                               \
    X(from_number, "PyLong_FromSsize_t", void *, (ssize_t))                                     \
    X(release, "Py_DecRef", void, (void *))                                                     \
    X(raise, "PyErr_SetObject", void, (void *, void *))                                         \
    X(take_error, "PyErr_Fetch", void, (void **, void **, void **))                             \
    X(restore_error, "PyErr_Restore", void, (void *, void *, void *))                           \
    X(clear_error, "PyErr_Clear", void, (void))                                                 \
    X(new_function, "PyCFunction_NewEx", void *, (struct extension_function *, void *, void *)) \
    X(new_method, "PyDescr_NewMethod", void *, (void *, struct extension_function *))           \
    X(dictionary_of, "PyObject_GenericGetDict", void *, (void *, void *))                       \
    X(set_item, "PyDict_SetItemString", int, (void *, const char *, void *))                    \
    X(type_modified, "PyType_Modified", void, (void *))                                         \
    X(type_flags, "PyType_GetFlags", unsigned long, (void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration
#define EXTENSION_MEMBER(member, symbol, result, parameters) result(*member) parameters;

/* These can be called once the function that extension_await() got is running. */
extern struct extension_api {
    EXTENSION_API(EXTENSION_MEMBER)
} cpython;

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
bool extension_hook_function(void *module, struct extension_function *hook, void **original);
bool extension_hook_method(void *type, struct extension_function *hook, void **original);

/* The same for the function that deallocates the objects of a static type. */
bool extension_hook_deallocator(void *type, void (*hook)(void *), void (**original)(void *));

#endif
