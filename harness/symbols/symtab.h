/* A module's functions, sorted by address: libdw's own lookup reads every symbol each time. */
#ifndef CUFAULT_HARNESS_SYMBOLS_SYMTAB_H
#define CUFAULT_HARNESS_SYMBOLS_SYMTAB_H

#include <elfutils/libdwfl.h>

#include "harness/util/text.h"

struct symbol {
    uint64_t start, size;
    const char *name; /* libdw's own string */
};

typedef LIST(struct symbol) symbol_list;

symbol_list symtab_read(Dwfl_Module *module);

/* The symbol that covers `address`, or NULL. */
const char *symtab_find(const symbol_list *symbols, uint64_t address);

#endif
