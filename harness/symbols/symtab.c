#include "harness/symbols/symtab.h"

#include <string.h>

/* Of several names for one function, the last is used: make that the same one every time. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return strcmp(a->name, b->name);
}

symbol_list symtab_read(Dwfl_Module *module)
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

const char *symtab_find(const symbol_list *symbols, uint64_t address)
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
