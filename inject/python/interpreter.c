#include "inject/python/interpreter.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

/* These numbers and this structure are part of CPython's stable interface. */
enum {
    TAKES_NO_ARGUMENTS = 4,
    IS_A_MODULES_TEXT = 257,
};

struct method {
    const char *name;
    void *(*function)(void *self, void *arguments);
    int flags;
    const char *text;
};

/* X(member, symbol, result, parameters) */
#define FUNCTIONS(X)                                                                         \
    X(add_pending_call, "Py_AddPendingCall", int, (int (*)(void *), void *))                 \
    X(import, "PyImport_ImportModule", void *, (const char *))                               \
    X(new_function, "PyCFunction_NewEx", void *, (struct method *, void *, void *))          \
    X(call_method, "PyObject_CallMethod", void *, (void *, const char *, const char *, ...)) \
    X(build, "Py_BuildValue", void *, (const char *, ...))                                   \
    X(compile, "Py_CompileString", void *, (const char *, const char *, int))                \
    X(evaluate, "PyEval_EvalCode", void *, (void *, void *, void *))                         \
    X(item, "PyDict_GetItemString", void *, (void *, const char *))                          \
    X(bytes_of, "PyBytes_AsStringAndSize", int, (void *, char **, ssize_t *))                \
    X(clear_error, "PyErr_Clear", void, (void))                                              \
    X(thread_state, "PyGILState_GetThisThreadState", void *, (void))                         \
    X(take_lock, "PyGILState_Ensure", int, (void))                                           \
    X(give_lock, "PyGILState_Release", void, (int))                                          \
    X(is_initialised, "Py_IsInitialized", int, (void))                                       \
    X(has_lock, "PyGILState_Check", int, (void))

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration
#define DECLARE(member, symbol, result, parameters) result(*member) parameters;
#define FIND(member, symbol, ...) has_all &= (python.member = dlsym(RTLD_DEFAULT, symbol)) != NULL;

static struct {
    FUNCTIONS(DECLARE)
} python;

static _Atomic bool is_usable;
static void (*exit_function)(void);

void interpreter_find(void)
{
    bool has_all = true;

    FUNCTIONS(FIND)
    dlerror();
    is_usable = has_all;
}

bool interpreter_call_soon(int (*function)(void *unused))
{
    return is_usable && python.is_initialised() && python.add_pending_call(function, NULL) == 0;
}

bool interpreter_is_ours(void)
{
    return is_usable && python.is_initialised() && python.has_lock();
}

void interpreter_call_here(void (*function)(void *data), void *data)
{
    if (!is_usable || !python.is_initialised() || !python.thread_state())
        return;

    int state = python.take_lock();
    function(data);
    python.give_lock(state);
}

static void *call_exit_function(void *self, void *arguments)
{
    (void)self, (void)arguments;
    exit_function();
    return python.build("");
}

void interpreter_call_at_exit(void (*function)(void))
{
    static struct method method = {"cufault_at_exit", call_exit_function, TAKES_NO_ARGUMENTS, NULL};
    void *module = python.import("atexit");
    void *callable = module ? python.new_function(&method, NULL, NULL) : NULL;

    exit_function = function;
    if (!callable || !python.call_method(module, "register", "O", callable))
        python.clear_error();
}

struct address_range interpreter_run(const char *script)
{
    void *builtins = python.import("builtins");
    void *globals =
        builtins ? python.build("{sOss}", "__builtins__", builtins, "__name__", "cufault") : NULL;
    void *code = globals ? python.compile(script, SCRIPT_FILE, IS_A_MODULES_TEXT) : NULL;
    void *result =
        code && python.evaluate(code, globals, globals) ? python.item(globals, "result") : NULL;
    char *data = NULL;
    ssize_t size = 0;

    if (result)
        python.bytes_of(result, &data, &size);
    python.clear_error();
    return (struct address_range){(uintptr_t)data, (uintptr_t)data + (size_t)size};
}
