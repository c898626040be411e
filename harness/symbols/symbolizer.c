#include "harness/symbols/symbolizer.h"

#include <sys/stat.h>

#include "harness/symbols/debug_info.h"
#include "harness/symbols/demangle.h"
#include "harness/util/index.h"

struct symbol {
    uint64_t start, size;
    const char *name; /* The string belongs to libdw. */
};

typedef LIST(struct symbol) symbol_list;

struct module {
    const char *path;
    struct stat identity;
    Dwfl *session;
    symbol_list symbols;
    struct debug_info debug_info;
    struct index frames; /* It maps each offset that was resolved to a frame_list. */
};

/*
 * If a function has several names, the last is used. Sorting by name makes that the same each time.
 */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return strcmp(a->name, b->name);
}

/*
 * Lists a module's functions by address, because libdw's own look-up reads every symbol each time.
 */
static symbol_list symtab_read(Dwfl_Module *module)
{
    symbol_list symbols = {0};
    int count = dwfl_module_getsymtab(module);

    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
            PUSH(symbols, (struct symbol){address, symbol.st_size, name});
    }
    SORT(symbols, compare_symbols);
    return symbols;
}

static const char *symtab_find(const symbol_list *symbols, uint64_t address)
{
    size_t low = 0;
    size_t high = symbols->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }

    const struct symbol *symbol = low ? &symbols->items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol->name : NULL;
}

/* Separate debug files are found by build ID and by debug link. */
static const Dwfl_Callbacks callbacks = {
    .find_debuginfo = dwfl_standard_find_debuginfo,
    .section_address = dwfl_offline_section_address,
};

static void close_module(void *holder)
{
    struct module *module = holder;

    dwfl_end(module->session);
    module->session = NULL;
    index_free(&module->frames);
}

/* A file that cannot be read gives a module with no symbols. */
static struct module *open_module(const char *path)
{
    struct module *module = allocate_holder(sizeof *module, close_module);

    module->path = format("%s", path);
    if (stat(path, &module->identity) != 0 || !S_ISREG(module->identity.st_mode))
        return module;
    module->session = must_exist(dwfl_begin(&callbacks));

    Dwfl_Module *elf = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    if (!elf)
        return module;
    module->symbols = symtab_read(elf);
    if (!frame_is_system(&(struct frame){.module = path}))
        module->debug_info = debug_info_read(elf);
    return module;
}

/* A command such as `make test` may build its program again in every run. */
static bool was_rebuilt(const struct module *module)
{
    const struct stat *old = &module->identity;
    struct stat current;

    return stat(module->path, &current) == 0 &&
           (current.st_ino != old->st_ino || current.st_mtim.tv_sec != old->st_mtim.tv_sec ||
            current.st_mtim.tv_nsec != old->st_mtim.tv_nsec);
}

static struct module *find_module(struct symbolizer *symbolizer, const char *path)
{
    struct module *module = table_get(&symbolizer->modules, path);

    if (module && !was_rebuilt(module))
        return module;
    if (module)
        close_module(module);
    module = open_module(path);
    table_set(&symbolizer->modules, module->path, module);
    return module;
}

static const frame_list *frames_at(struct module *module, uint64_t offset)
{
    frame_list *frames = index_get_pointer(&module->frames, offset);

    if (frames)
        return frames;

    const char *symbol = symtab_find(&module->symbols, offset);
    struct frame physical = {.function = symbol ? function_name(symbol) : NULL,
                             .module = module->path,
                             .offset = offset};
    frames = NEW(frame_list);
    *frames = debug_info_frames(&module->debug_info, physical);
    index_set_pointer(&module->frames, offset, frames);
    return frames;
}

void symbolize(struct symbolizer *symbolizer, const char *module, uint64_t offset,
               frame_list *frames)
{
    if (!module) {
        PUSH(*frames, (struct frame){0});
        return;
    }

    const frame_list *found = frames_at(find_module(symbolizer, module), offset);
    FOR_EACH (frame, *found)
        PUSH(*frames, *frame);
}
