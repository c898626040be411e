/* CPython's functions. The injector is not linked with any interpreter, so it looks them up. */
#ifndef CUFAULT_INJECT_PYTHON_CPYTHON_H
#define CUFAULT_INJECT_PYTHON_CPYTHON_H

#include <stdbool.h>
#include <sys/types.h>

enum {
    TAKES_KEYWORDS = 3 /* METH_VARARGS | METH_KEYWORDS */
};

/* This is PyMethodDef, for a function that takes positional and keyword arguments. */
struct cpython_function {
    const char *name;
    void *(*function)(void *self, void *arguments, void *keywords);
    int flags;
    const char *documentation;
};

/* X(member, symbol, result, parameters). */
#define CPYTHON_API(X)                                                                         \
    X(attribute, "PyObject_GetAttr", void *, (void *, void *))                                 \
    X(attribute_named, "PyObject_GetAttrString", void *, (void *, const char *))               \
    X(set_attribute, "PyObject_SetAttrString", int, (void *, const char *, void *))            \
    X(call, "PyObject_CallFunction", void *, (void *, const char *, ...))                      \
    X(call_with, "PyObject_CallFunctionObjArgs", void *, (void *, ...))                        \
    X(call_method, "PyObject_CallMethod", void *, (void *, const char *, const char *, ...))   \
    X(parse, "PyArg_ParseTupleAndKeywords", int, (void *, void *, const char *, char **, ...)) \
    X(import, "PyImport_ImportModule", void *, (const char *))                                 \
    X(intern, "PyUnicode_InternFromString", void *, (const char *))                            \
    X(to_text, "PyUnicode_AsUTF8AndSize", const char *, (void *, ssize_t *))                   \
    X(to_number, "PyNumber_AsSsize_t", ssize_t, (void *, void *))                              \
    X(from_number, "PyLong_FromSsize_t", void *, (ssize_t))                                    \
    X(release, "Py_DecRef", void, (void *))                                                    \
    X(raise, "PyErr_SetObject", void, (void *, void *))                                        \
    X(take_error, "PyErr_Fetch", void, (void **, void **, void **))                            \
    X(restore_error, "PyErr_Restore", void, (void *, void *, void *))                          \
    X(clear_error, "PyErr_Clear", void, (void))                                                \
    X(new_function, "PyCFunction_NewEx", void *, (struct cpython_function *, void *, void *))  \
    X(new_method, "PyDescr_NewMethod", void *, (void *, struct cpython_function *))            \
    X(dictionary_of, "PyObject_GenericGetDict", void *, (void *, void *))                      \
    X(set_item, "PyDict_SetItemString", int, (void *, const char *, void *))                   \
    X(type_modified, "PyType_Modified", void, (void *))                                        \
    X(add_pending_call, "Py_AddPendingCall", int, (int (*)(void *), void *))                   \
    X(build, "Py_BuildValue", void *, (const char *, ...))                                     \
    X(compile, "Py_CompileString", void *, (const char *, const char *, int))                  \
    X(evaluate, "PyEval_EvalCode", void *, (void *, void *, void *))                           \
    X(item, "PyDict_GetItemString", void *, (void *, const char *))                            \
    X(bytes_of, "PyBytes_AsStringAndSize", int, (void *, char **, ssize_t *))                  \
    X(thread_state, "PyGILState_GetThisThreadState", void *, (void))                           \
    X(take_lock, "PyGILState_Ensure", int, (void))                                             \
    X(give_lock, "PyGILState_Release", void, (int))                                            \
    X(has_lock, "PyGILState_Check", int, (void))                                               \
    X(is_initialised, "Py_IsInitialized", int, (void))                                         \
    X(type_flags, "PyType_GetFlags", unsigned long, (void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration
#define CPYTHON_MEMBER(member, symbol, result, parameters) result(*member) parameters;

/* These can be called once cpython_find() has succeeded. */
extern struct cpython_api {
    CPYTHON_API(CPYTHON_MEMBER)
} cpython;

/* Returns false if one is missing. It needs no GIL, and the process's lock must not be held. */
bool cpython_find(void);

#endif
