/* Reads source lines and inlined calls from a module's DWARF. */
#ifndef CUFAULT_HARNESS_SYMBOLS_DEBUG_INFO_H
#define CUFAULT_HARNESS_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdwfl.h>

#include "harness/symbols/stack.h"

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

/* Clang writes no address index, and libdw finds nothing without one, so this keeps its own. */
struct debug_info {
    Dwarf_Addr bias;
    LIST(struct unit_range) ranges;
};

struct debug_info debug_info_read(Dwfl_Module *module);

/*
 * Returns the source frames at one instruction, innermost first. `physical` is the frame as the
 * symbol table knows it, and is the only result if there is no debug information.
 */
frame_list debug_info_frames(const struct debug_info *info, struct frame physical);

#endif
