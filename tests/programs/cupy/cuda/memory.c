/*
 * A stand-in for CuPy's module cupy.cuda.memory, for the simulated device. Like the real one, it is
 * an extension module whose memory objects are static types that give their memory back when they
 * are deallocated. The rest of its names come from _pools.py.
 */
#include <Python.h>
#include <structmember.h>

int cudaMalloc(void **block, size_t size);
int cudaMallocAsync(void **block, size_t size, void *stream);
int cudaFree(void *block);
int cudaFreeAsync(void *block, void *stream);
int cudaGetLastError(void);

struct memory {
    PyObject base;
#ifdef OTHER_LAYOUT
    size_t unknown;
#endif
    size_t ptr, size;
    PyObject *give_back; /* A pooled block calls this with its address. */
};

static PyMemberDef members[] = {
    {"ptr", T_ULONG, offsetof(struct memory, ptr), 0, NULL},
    {"size", T_ULONG, offsetof(struct memory, size), 0, NULL},
    {"_give_back", T_OBJECT, offsetof(struct memory, give_back), 0, NULL},
    {0},
};

static void release_plain(PyObject *self)
{
    if (((struct memory *)self)->ptr)
        cudaFree((void *)((struct memory *)self)->ptr);
    Py_TYPE(self)->tp_free(self);
}

static void release_async(PyObject *self)
{
    if (((struct memory *)self)->ptr)
        cudaFreeAsync((void *)((struct memory *)self)->ptr, NULL);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *free_pooled(PyObject *self, PyObject *unused)
{
    struct memory *memory = (struct memory *)self;
    size_t ptr = memory->ptr;

    (void)unused;
    memory->ptr = 0;
    return ptr ? PyObject_CallFunction(memory->give_back, "k", ptr) : Py_BuildValue("");
}

static void release_pooled(PyObject *self)
{
    PyObject *type, *value, *traceback;

    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(free_pooled(self, NULL));
    Py_XDECREF(((struct memory *)self)->give_back);
    PyErr_Restore(type, value, traceback);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef pooled_methods[] = {{"free", free_pooled, METH_NOARGS, NULL}, {0}};

#define MEMORY_TYPE(name, ...)                                                          \
    {                                                                                   \
        PyVarObject_HEAD_INIT(NULL, 0) "cupy.cuda.memory." name, sizeof(struct memory), \
            .tp_flags = Py_TPFLAGS_DEFAULT, .tp_new = PyType_GenericNew, __VA_ARGS__    \
    }

static PyTypeObject types[] = {
    MEMORY_TYPE("BaseMemory", .tp_members = members),
    MEMORY_TYPE("Memory", .tp_base = types, .tp_dealloc = release_plain),
    MEMORY_TYPE("MemoryAsync", .tp_base = types, .tp_dealloc = release_async),
    MEMORY_TYPE("PooledMemory", .tp_base = types, .tp_dealloc = release_pooled,
                .tp_methods = pooled_methods),
};

/* Returns the runtime's status and the address. */
static PyObject *runtime_malloc(PyObject *module, PyObject *arguments)
{
    Py_ssize_t size = 0;
    int is_async = 0;
    void *block = NULL;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "np", &size, &is_async))
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    int status = is_async ? cudaMallocAsync(&block, size, NULL) : cudaMalloc(&block, size);
    cudaGetLastError();
    PyEval_RestoreThread(thread);
    return Py_BuildValue("ik", status, (size_t)block);
}

/* Calls a pool's allocator. cufault knows CuPy's pool by this name on the stack. */
static PyObject *SingleDeviceMemoryPool_grow(PyObject *module, PyObject *arguments)
{
    (void)module;
    return PyObject_CallOneArg(PyTuple_GetItem(arguments, 0), PyTuple_GetItem(arguments, 1));
}

static int execute(PyObject *module)
{
    PyObject *names = PyModule_GetDict(module);

    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (PyModule_AddType(module, &types[i]))
            return -1;

    PyObject *done = PyRun_String("from cupy.cuda._pools import *", Py_file_input, names, names);
    Py_XDECREF(done);
    return done ? 0 : -1;
}

PyMODINIT_FUNC PyInit_memory(void)
{
    static PyMethodDef functions[] = {{"runtime_malloc", runtime_malloc, METH_VARARGS, NULL},
                                      {"grow", SingleDeviceMemoryPool_grow, METH_VARARGS, NULL},
                                      {0}};
    static PyModuleDef_Slot slots[] = {
        {Py_mod_exec, execute},
#ifdef Py_GIL_DISABLED
        {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "memory", .m_methods = functions,
                                     .m_slots = slots};

    return PyModuleDef_Init(&definition);
}
