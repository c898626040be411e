#include "inject/stack/python_values.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

#include "common/rare.h"
#include "inject/stack/roots.h"
#include "inject/state/journal.h"
#include "inject/state/session.h"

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

/*
 * This script starts from the modules, so garbage that has not been collected yet does not count.
 */
static const char walk[] =
    "import gc, sys\n"
    "found, seen, todo = set(), set(), [sys.modules]\n"
    "frame = sys._getframe().f_back\n"
    "while frame:\n"
    "    todo += frame.f_locals.values()\n"
    "    frame = frame.f_back\n"
    "data = getattr(sys.modules.get('_ctypes'), 'Array', None)\n"
    "data = data.__base__ if data else ()\n"
    "while todo:\n"
    "    item = todo.pop()\n"
    "    if id(item) in seen:\n"
    "        continue\n"
    "    seen.add(id(item))\n"
    "    kind = type(item)\n"
    "    try:\n"
    "        if kind is int or str(kind.__module__).startswith('cuda.bindings'):\n"
    "            found.add(int(item).to_bytes(8, sys.byteorder))\n"
    "        elif issubclass(kind, data) and 8 <= memoryview(item).nbytes <= 65536:\n"
    "            raw = bytes(memoryview(item))\n"
    "            found.add(raw[:len(raw) // 8 * 8])\n"
    "    except Exception:\n"
    "        pass\n"
    "    todo += gc.get_referents(item)\n"
    "values = b''.join(found)\n"
    "del found, seen, todo, item\n";

static struct {
    int (*add_pending_call)(int (*function)(void *), void *argument);
    void *(*import)(const char *name);
    void *(*new_function)(struct method *method, void *self, void *module);
    void *(*call_method)(void *object, const char *name, const char *format, ...);
    void *(*build)(const char *format, ...);
    void *(*run)(const char *text, int start, void *globals, void *locals, void *flags);
    void *(*item)(void *dictionary, const char *key);
    int (*bytes_of)(void *object, char **data, ssize_t *size);
    void (*clear_error)(void);
    int (*is_initialised)(void);
    int (*has_lock)(void);
} python;

static _Atomic bool is_usable, is_arranged;

void python_values_find(void)
{
    static const char *const names[] = {
        "Py_AddPendingCall",    "PyImport_ImportModule",   "PyCFunction_NewEx",
        "PyObject_CallMethod",  "Py_BuildValue",           "PyRun_StringFlags",
        "PyDict_GetItemString", "PyBytes_AsStringAndSize", "PyErr_Clear",
        "Py_IsInitialized",     "PyGILState_Check"};
    void *functions[sizeof names / sizeof *names];
    bool has_all = true;

    _Static_assert(sizeof functions == sizeof python, "each function has a name");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        functions[i] = dlsym(RTLD_DEFAULT, names[i]);
        has_all = has_all && functions[i];
    }
    dlerror();
    memcpy(&python, functions, sizeof python);
    is_usable = has_all;
}

/* The dictionary is never released, so the bytes outlast the interpreter. */
static void *list_values(void *self, void *arguments)
{
    void *globals = roots_are_wanted() ? python.build("{}") : NULL;
    void *values = globals && python.run(walk, IS_A_MODULES_TEXT, globals, globals, NULL)
                       ? python.item(globals, "values")
                       : NULL;
    char *data = NULL;
    ssize_t size = 0;

    (void)self, (void)arguments;
    if (values && python.bytes_of(values, &data, &size) == 0)
        journal_open()->roots.python_values =
            (struct address_range){(uintptr_t)data, (uintptr_t)(data + size)};
    python.clear_error();
    return python.build("");
}

static int register_at_exit(void *unused)
{
    static struct method method = {"cufault_list_values", list_values, TAKES_NO_ARGUMENTS, NULL};
    void *module = python.import("atexit");
    void *function = module ? python.new_function(&method, NULL, NULL) : NULL;

    (void)unused;
    if (!function || !python.call_method(module, "register", "O", function))
        python.clear_error();
    return 0;
}

void python_values_list_now(void)
{
    if (is_arranged && python.is_initialised() && python.has_lock())
        list_values(NULL, NULL);
}

RARE void python_values_arrange(void)
{
    if (is_usable && !is_arranged && session.run->exit_queries & EXIT_POINTER_SEARCH)
        is_arranged = python.add_pending_call(register_at_exit, NULL) == 0;
}
