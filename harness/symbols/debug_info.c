#include "harness/symbols/debug_info.h"

#include <dwarf.h>
#include <stdlib.h>

#include "harness/symbols/demangle.h"

enum {
    DEEPEST_SCOPE = 200
};

typedef LIST(Dwarf_Die) die_list;

struct search {
    Dwarf_Addr address;
    bool everywhere; /* It also looks inside types and other functions, which is slow in C++. */
    die_list found;
};

struct debug_info debug_info_read(Dwfl_Module *module)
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

frame_list debug_info_frames(const struct debug_info *info, struct frame physical)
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
