#include "inject/python/extension.h"

#include <dlfcn.h>
#include <string.h>

enum {
    EXECUTE_SLOT = 2,      /* Py_mod_exec */
    IS_HEAP_TYPE = 1 << 9, /* Py_TPFLAGS_HEAPTYPE */
    MAX_SLOTS = 16,
};

/* This is PyModuleDef_Slot. */
struct module_slot {
    int id;
    void *value;
};

/* These are the fields of a PyModuleDef, up to its slots. */
struct definition_fields {
    void *initialiser, *index, *copy, *name, *documentation, *size, *methods;
    struct module_slot *slots;
};

/* These are the first fields of a PyTypeObject. */
struct type_fields {
    ssize_t item_count;
    const char *name;
    ssize_t size, item_size;
    void (*deallocate)(void *object);
};

/* The interpreter's lock on the module's import guards these. */
static void *(*real_initialiser)(void);
static void (*awaiting)(void *module);
static struct module_slot slots[MAX_SLOTS];
static ssize_t header_size; /* It is larger in a free-threaded build. */

static bool find_interpreter(void)
{
    void *object_type = dlsym(RTLD_DEFAULT, "PyBaseObject_Type");

    if (cpython_find() && object_type)
        header_size = extension_take_number(cpython.attribute_named(object_type, "__basicsize__"));
    return header_size > 0;
}

void *extension_fields(void *object)
{
    return (char *)object + header_size;
}

ssize_t extension_take_number(void *result)
{
    ssize_t number = result ? cpython.to_number(result, NULL) : -1;

    cpython.release(result);
    return number;
}

/* The last field of an object's header is its type. */
static bool is_definition(void *object)
{
    return ((void **)extension_fields(object))[-1] == dlsym(RTLD_DEFAULT, "PyModuleDef_Type");
}

static int execute(void *module)
{
    awaiting(module);
    cpython.clear_error();
    return 0;
}

/* The interpreter runs a definition's steps in their order, and stops at one that fails. */
static void add_last_step(struct definition_fields *definition)
{
    size_t count = 0;

    while (definition->slots && definition->slots[count].id)
        count++;
    if (!count || count + 2 > MAX_SLOTS || definition->slots == slots)
        return;
    memcpy(slots, definition->slots, count * sizeof *slots);
    slots[count] = (struct module_slot){EXECUTE_SLOT, execute};
    definition->slots = slots;
}

static void *initialise(void)
{
    void *result = real_initialiser();

    if (result && find_interpreter() && is_definition(result))
        add_last_step(extension_fields(result));
    return result;
}

void *extension_await(void *initialiser, void (*on_import)(void *module))
{
    if (real_initialiser)
        return initialiser;
    real_initialiser = initialiser;
    awaiting = on_import;
    return initialise;
}

/* The original and its documentation are kept for good. */
static bool take_over(void *owner, struct cpython_function *hook, void **original)
{
    *original = cpython.attribute_named(owner, hook->name);
    if (!*original)
        return false;

    void *documentation = cpython.attribute_named(*original, "__doc__");
    hook->documentation = documentation ? cpython.to_text(documentation, NULL) : NULL;
    hook->flags = TAKES_KEYWORDS;
    cpython.clear_error();
    return true;
}

bool extension_hook_function(void *module, struct cpython_function *hook, void **original)
{
    void *function =
        take_over(module, hook, original) ? cpython.new_function(hook, module, NULL) : NULL;
    bool is_set = function && cpython.set_attribute(module, hook->name, function) == 0;

    cpython.release(function);
    cpython.clear_error();
    return is_set;
}

/* An extension's type refuses to have its attributes set, so this changes its dictionary. */
bool extension_hook_method(void *type, struct cpython_function *hook, void **original)
{
    void *method = take_over(type, hook, original) ? cpython.new_method(type, hook) : NULL;
    void *dictionary = method ? cpython.dictionary_of(type, NULL) : NULL;
    bool is_set = dictionary && cpython.set_item(dictionary, hook->name, method) == 0;

    if (is_set)
        cpython.type_modified(type);
    cpython.release(dictionary);
    cpython.release(method);
    cpython.clear_error();
    return is_set;
}

/* The deallocator of a class that Python has made looks for itself in the type, so it must stay. */
bool extension_hook_deallocator(void *type, void (*hook)(void *), void (**original)(void *))
{
    struct type_fields *fields = extension_fields(type);
    ssize_t size = extension_take_number(cpython.attribute_named(type, "__basicsize__"));

    cpython.clear_error();
    if (size < 0 || fields->size != size || cpython.type_flags(type) & IS_HEAP_TYPE)
        return false;
    *original = fields->deallocate;
    fields->deallocate = hook;
    return true;
}
