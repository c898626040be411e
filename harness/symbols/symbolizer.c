#include "harness/symbols/symbolizer.h"

#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "harness/util/files.h"
#include "harness/util/int_map.h"

enum {
    DEEPEST_SCOPE = 200
};

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

struct symbol {
    uint64_t start, size;
    const char *name; /* The string belongs to libdw. */
};

struct module {
    const char *path, *stamp;
    Dwfl *session;
    /* These are sorted by address, because libdw's own look-up reads every symbol each time. */
    LIST(struct symbol) symbols;
    /* Clang writes no address index, and libdw finds nothing without one, so this keeps its own. */
    LIST(struct unit_range) ranges;
    Dwarf_Addr bias;
    struct int_map frames; /* It maps each offset that was resolved to a frame_list. */
};

typedef LIST(Dwarf_Die) die_list;

struct search {
    Dwarf_Addr address;
    bool everywhere; /* It also looks inside types and other functions, which is slow in C++. */
    die_list found;
};

/* This comes from the C++ runtime library. */
char *cxx_demangle(const char *symbol, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/*
 * Skips the bracketed group that starts at `text`. Inside ( ), the signs < and > may be operators.
 */
static const char *skip_group(const char *text)
{
    int rounds = 0;
    int angles = 0;

    do {
        rounds += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!rounds)
            angles += (*text == '<') - (*text == '>');
        text++;
    } while (*text && (rounds > 0 || angles > 0));
    return text;
}

/* Returns the length of a name such as "operator<<" or "operator new" at `text`, or 0. */
static size_t operator_length(const char *text)
{
    const size_t keyword = strlen("operator");

    if (!starts_with(text, "operator") || isalnum((unsigned char)text[keyword]) ||
        text[keyword] == '_')
        return 0;
    if (starts_with(text + keyword, "()"))
        return keyword + 2;
    if (text[keyword] == ' ')
        return strcspn(text, "(<");
    return keyword + strspn(text + keyword, "+-*/%^&|~!=<>,[]");
}

/* Returns the length of a qualifier or a bracketed group at `text`, or 0. */
static size_t noise_length(const char *text)
{
    static const char *const words[] = {"(anonymous namespace)::", " const", " volatile", " &&",
                                        " &"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (starts_with(text, words[i]) &&
            (i == 0 || strchr(" :*&", text[strlen(words[i])]) != NULL))
            return strlen(words[i]);
    if (starts_with(text, " <"))
        return 1;
    return strchr("(<[", *text) ? (size_t)(skip_group(text) - text) : 0;
}

static const char *simplify(const char *text)
{
    char *name = allocate(strlen(text) + 1);
    char *end = name;

    while (*text) {
        size_t kept = end == name || end[-1] == ':' ? operator_length(text) : 0;
        size_t skipped = kept ? 0 : noise_length(text);

        if (skipped) {
            text += skipped;
        } else if (*text == ' ') { /* What came before was the return type. */
            end = name;
            text++;
        } else {
            end = mempcpy(end, text, kept ? kept : 1);
            text += kept ? kept : 1;
        }
    }
    *end = '\0';
    return name;
}

const char *function_name(const char *symbol)
{
    const char *bare = *symbol ? copy_text(symbol, 1 + strcspn(symbol + 1, ".@")) : "";
    int status;

    /* Debug information gives a template with no linkage name as "name<arguments>". */
    char *demangled = starts_with(bare, "_Z") ? cxx_demangle(bare, NULL, NULL, &status) : NULL;
    const char *name = simplify(demangled ? demangled : bare);

    free(demangled);
    return *name ? name : bare;
}

static void read_ranges(struct module *module, Dwfl_Module *elf)
{
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(elf, unit, &module->bias));) {
        struct unit_range range = {.unit = *unit};
        Dwarf_Addr base;

        /* Code that the linker discarded keeps its entry, at address 0. */
        for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start)
                PUSH(module->ranges, range);
    }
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
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool encloses = is_function && covers(&child, search->address);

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
 * If a function has several names, the last is used. Sorting by name makes that the same each time.
 */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->start != b->start)
        return compare_numbers(a->start, b->start);
    return strcmp(a->name, b->name);
}

static void read_symbols(struct module *module, Dwfl_Module *elf)
{
    int count = dwfl_module_getsymtab(elf);

    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(elf, i, &symbol, &address, NULL, NULL, NULL);

        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
            PUSH(module->symbols, (struct symbol){address, symbol.st_size, name});
    }
    SORT(module->symbols, compare_symbols);
}

/* Returns the name of the function that the symbol table has at this address, or NULL. */
static const char *function_at(const struct module *module, uint64_t address)
{
    size_t low = 0;
    size_t high = module->symbols.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (module->symbols.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }

    const struct symbol *symbol = low ? &module->symbols.items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? function_name(symbol->name) : NULL;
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
static struct module *open_module(const char *path, const char *stamp)
{
    struct module *module = allocate_holder(sizeof *module, close_module);

    module->path = format("%s", path);
    module->stamp = stamp;
    if (!stamp)
        return module;
    module->session = must_exist(dwfl_begin(&callbacks));

    Dwfl_Module *elf = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    if (!elf)
        return module;
    read_symbols(module, elf);
    if (!frame_is_system(&(struct frame){.module = path}))
        read_ranges(module, elf);
    return module;
}

/* A command such as `make test` may build its program again in every run. */
static struct module *find_module(struct symbolizer *symbolizer, const char *path)
{
    struct module *module = table_get(&symbolizer->modules, path);
    const char *stamp = file_stamp(path);

    if (module && (!stamp || same(stamp, module->stamp)))
        return module;
    if (module)
        close_module(module);
    module = open_module(path, stamp);
    table_set(&symbolizer->modules, module->path, module);
    return module;
}

/*
 * Returns the source frames at one instruction, innermost first. With no debug information, the
 * only one is the frame as the symbol table knows it.
 */
static frame_list frames_at(const struct module *module, uint64_t offset)
{
    struct frame physical = {function_at(module, offset), .module = module->path, .offset = offset};
    Dwarf_Addr address = offset - module->bias;
    frame_list frames = {0};

    FOR_EACH (range, module->ranges) {
        if (address >= range->start && address < range->end) {
            add_frames(&range->unit, address, physical, &frames);
            return frames;
        }
    }
    PUSH(frames, physical);
    return frames;
}

void symbolize(struct symbolizer *symbolizer, const char *path, uint64_t offset, frame_list *frames)
{
    if (!path) {
        PUSH(*frames, (struct frame){0});
        return;
    }

    struct module *module = find_module(symbolizer, path);
    frame_list *found = int_map_get_pointer(&module->frames, offset);
    if (!found) {
        found = NEW(frame_list);
        *found = frames_at(module, offset);
        int_map_set_pointer(&module->frames, offset, found);
    }
    FOR_EACH (frame, *found)
        PUSH(*frames, *frame);
}
