#include "harness/symbols/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "harness/symbols/demangle.h"
#include "harness/util/int_map.h"

enum {
    DEEPEST_SCOPE = 200
};

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

/* Clang writes no address index, and libdw finds nothing without one, so this keeps its own. */
struct debug_info {
    Dwarf_Addr bias;
    LIST(struct unit_range) ranges;
};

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
    struct int_map frames; /* It maps each offset that was resolved to a frame_list. */
};

typedef LIST(Dwarf_Die) die_list;

struct search {
    Dwarf_Addr address;
    bool everywhere; /* It also looks inside types and other functions, which is slow in C++. */
    die_list found;
};

static struct debug_info debug_info_read(Dwfl_Module *module)
{
    struct debug_info info = {0};
    Dwarf_Die *unit = NULL;

    while ((unit = dwfl_module_nextcu(module, unit, &info.bias))) {
        struct unit_range range = {.unit = *unit};
        Dwarf_Addr base;

        /* Code that the linker discarded keeps its entry, at address 0. */
        for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start)
                PUSH(info.ranges, range);
    }
    return info;
}

static bool is_function(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool covers(Dwarf_Die *die, Dwarf_Addr address)
{
    Dwarf_Addr start = 1;

    dwarf_lowpc(die, &start);
    return start != 0 && dwarf_haspc(die, address) > 0;
}

/*
 * Collects the functions that cover `address`, innermost first. dwarf_getscopes() is not enough:
 * it looks inside neither namespaces nor the functions that hold a lambda's definition.
 */
static void find_functions(Dwarf_Die *parent, struct search *search, int depth)
{
    Dwarf_Die child;

    if (depth > DEEPEST_SCOPE || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        bool encloses = is_function(tag) && covers(&child, search->address);

        if (encloses || search->everywhere || tag == DW_TAG_namespace ||
            tag == DW_TAG_lexical_block)
            find_functions(&child, search, depth + 1);
        if (encloses)
            PUSH(search->found, child);
    } while (!search->found.count && dwarf_siblingof(&child, &child) == 0);
}

static die_list functions_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    struct search search = {.address = address};

    find_functions(unit, &search, 0);
    search.everywhere = true;
    if (!search.found.count)
        find_functions(unit, &search, 0);
    return search.found;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool follow(Dwarf_Die *die, unsigned reference)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, reference, &attribute), die) != NULL;
}

/* Puts the classes and namespaces around the function's declaration in front of its name. */
static const char *with_scope(Dwarf_Die declaration, const char *name)
{
    Dwarf_Die *scopes = NULL;

    follow(&declaration, DW_AT_abstract_origin);
    follow(&declaration, DW_AT_specification);

    int count = dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i + 1 < count; i++) /* The first is the function, and the last its file. */
        if (dwarf_diename(&scopes[i]))
            name = format("%s::%s", function_name(dwarf_diename(&scopes[i])), name);
    free(scopes);
    return name;
}

/* Functions with internal linkage often have no linkage name. */
static const char *name_of(Dwarf_Die *function)
{
    const char *symbol = text_attribute(function, DW_AT_linkage_name);
    const char *name = text_attribute(function, DW_AT_name);

    if (symbol)
        return function_name(symbol);
    return name ? with_scope(*function, function_name(name)) : NULL;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static void set_source(struct frame *frame, Dwarf_Die *unit, const char *file, int line)
{
    const char *folder = text_attribute(unit, DW_AT_comp_dir);

    frame->line = file ? line : 0;
    frame->file = NULL;
    if (file)
        frame->file = file[0] != '/' && folder ? format("%s/%s", folder, file) : format("%s", file);
}

static void move_to_caller(struct frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    const char *file = NULL;

    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        file = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
    set_source(frame, unit, file, (int)number_attribute(inlined, DW_AT_call_line));
}

/* With -gsplit-dwarf, the functions are in another file than the lines. */
static Dwarf_Die functions_unit(Dwarf_Die *unit)
{
    Dwarf_Die split = {0};
    uint8_t type = 0;

    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    return type == DW_UT_skeleton && split.addr ? split : *unit;
}

/*
 * True for a variable that may be a loop's counter. A macro that checks a call opens a block too,
 * but its variable is a status.
 */
static bool may_count(Dwarf_Die variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;

    if (dwarf_tag(&variable) != DW_TAG_variable ||
        !dwarf_formref_die(dwarf_attr_integrate(&variable, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return false;

    const char *name = text_attribute(&variable, DW_AT_name);
    return dwarf_tag(&type) == DW_TAG_base_type || starts_with(name, "__for_") || same(name, "it");
}

/* Debug information shows no loops, but `for (int i = ...)` opens a block with a variable. */
static bool is_in_counting_block(Dwarf_Die *scope, Dwarf_Addr address, bool is_block)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
        if ((is_block && may_count(child)) ||
            (dwarf_tag(&child) == DW_TAG_lexical_block && covers(&child, address) &&
             is_in_counting_block(&child, address, true)))
            return true;
    return false;
}

static void add_frames(Dwarf_Die *unit, Dwarf_Addr address, struct frame frame, frame_list *frames)
{
    const char *symbol = frame.function;
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    Dwarf_Die root = functions_unit(unit);
    die_list functions = functions_at(&root, address);
    int line = 0;

    if (row && dwarf_lineno(row, &line) == 0)
        set_source(&frame, unit, dwarf_linesrc(row, NULL, NULL), line);
    FOR_EACH (function, functions) {
        bool inlined = dwarf_tag(function) != DW_TAG_subprogram;

        frame.function = inlined || !symbol ? name_of(function) : symbol;
        frame.may_be_in_loop = is_in_counting_block(function, address, false);
        if (!inlined)
            break;
        PUSH(*frames, frame);
        move_to_caller(&frame, &root, function);
    }
    if (symbol)
        frame.function = symbol;
    PUSH(*frames, frame);
}

/*
 * Returns the source frames at one instruction, innermost first. `physical` is the frame as the
 * symbol table knows it, and is the only result if there is no debug information.
 */
static frame_list debug_info_frames(const struct debug_info *info, struct frame physical)
{
    Dwarf_Addr address = physical.offset - info->bias;
    frame_list frames = {0};

    FOR_EACH (range, info->ranges) {
        if (address >= range->start && address < range->end) {
            add_frames(&range->unit, address, physical, &frames);
            return frames;
        }
    }
    PUSH(frames, physical);
    return frames;
}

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
    int_map_free(&module->frames);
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
    frame_list *frames = int_map_get_pointer(&module->frames, offset);

    if (frames)
        return frames;

    const char *symbol = symtab_find(&module->symbols, offset);
    struct frame physical = {.function = symbol ? function_name(symbol) : NULL,
                             .module = module->path,
                             .offset = offset};
    frames = NEW(frame_list);
    *frames = debug_info_frames(&module->debug_info, physical);
    int_map_set_pointer(&module->frames, offset, frames);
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
