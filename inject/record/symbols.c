#include "inject/record/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define VERSION_INDEX 0x7fff /* without the bit that marks it as hidden */

struct tables {
    uintptr_t base;
    const Elf64_Sym *symbols;
    const char *names;
    const uint32_t *hash, *gnu_hash;
    const Elf64_Half *versions;
    const Elf64_Verdef *defined;
    const Elf64_Verneed *needed;
};

static const void *past(const void *start, size_t bytes)
{
    return (const char *)start + bytes;
}

static const void *at(uintptr_t address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

/* The loader has relocated some entries of the dynamic section, and not others. */
static const void *table_of(uintptr_t base, const Elf64_Dyn *entry, Elf64_Sxword tag)
{
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return at(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
    return NULL;
}

static struct tables tables_at(uintptr_t base, const Elf64_Dyn *dynamic)
{
    return (struct tables){
        .base = base,
        .symbols = table_of(base, dynamic, DT_SYMTAB),
        .names = table_of(base, dynamic, DT_STRTAB),
        .hash = table_of(base, dynamic, DT_HASH),
        .gnu_hash = table_of(base, dynamic, DT_GNU_HASH),
        .versions = table_of(base, dynamic, DT_VERSYM),
        .defined = table_of(base, dynamic, DT_VERDEF),
        .needed = table_of(base, dynamic, DT_VERNEED),
    };
}

static struct tables tables_of(const struct dl_phdr_info *info)
{
    const Elf64_Dyn *dynamic = NULL;

    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = at(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    return tables_at(info->dlpi_addr, dynamic);
}

static const Elf64_Verdef *next_defined(const Elf64_Verdef *version)
{
    return version->vd_next ? past(version, version->vd_next) : NULL;
}

/* NULL for the entry that only names the file. */
static const char *name_of_defined(const struct tables *tables, const Elf64_Verdef *version)
{
    const Elf64_Verdaux *first = past(version, version->vd_aux);
    return version->vd_flags & VER_FLG_BASE ? NULL : tables->names + first->vda_name;
}

static const char *version_of(const struct tables *tables, uint32_t symbol)
{
    unsigned index = tables->versions ? tables->versions[symbol] & VERSION_INDEX : 0;

    for (const Elf64_Verdef *each = tables->defined; each; each = next_defined(each))
        if (each->vd_ndx == index)
            return name_of_defined(tables, each);
    for (const Elf64_Verneed *file = tables->needed; file;
         file = file->vn_next ? past(file, file->vn_next) : NULL) {
        const Elf64_Vernaux *each = past(file, file->vn_aux);

        for (int i = 0; i < file->vn_cnt; i++, each = past(each, each->vna_next))
            if (index && (each->vna_other & VERSION_INDEX) == index)
                return tables->names + each->vna_name;
    }
    return NULL;
}

/* The symbols from `first` up to `end` are the only ones that can have this name. */
static void find_candidates(const struct tables *tables, const char *name, uint32_t *first,
                            uint32_t *end)
{
    const uint32_t *header = tables->gnu_hash;
    uint32_t hash = 5381;

    *first = 0;
    *end = !header && tables->hash ? tables->hash[1] : 0;
    if (!header || !header[0])
        return;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;

    const uint32_t *buckets = header + 4 + 2 * header[2];
    const uint32_t *chain = buckets + header[0];
    *first = *end = buckets[hash % header[0]];
    while (*first && !(chain[(*end)++ - header[1]] & 1))
        continue;
}

struct search {
    const char *name, *version;
    bool has_begun;
    struct definitions found;
};

static void consider(struct search *search, const struct tables *tables, uint32_t index)
{
    const Elf64_Sym *symbol = &tables->symbols[index];

    if (symbol->st_shndx == SHN_UNDEF || strcmp(tables->names + symbol->st_name, search->name) != 0)
        return;

    const char *version = version_of(tables, index);
    void *address = (void *)at(tables->base + symbol->st_value);
    if (version && search->version && strcmp(version, search->version) != 0)
        return;
    if (!search->found.count++)
        search->found.first = address;
    if (version && !search->found.first_versioned)
        search->found.first_versioned = address;
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    extern const char injector[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    struct search *search = data;
    struct tables tables = tables_of(info);
    uint32_t first, end;

    (void)size;
    find_candidates(&tables, search->name, &first, &end);
    for (uint32_t i = first; search->has_begun && i < end; i++)
        consider(search, &tables, i);
    search->has_begun |= at(info->dlpi_addr) == injector;
    return 0;
}

struct definitions symbols_find(const char *name, const char *version)
{
    struct search search = {.name = name, .version = version, .has_begun = !version};

    dl_iterate_phdr(search_object, &search);
    return search.found;
}

void *symbols_own_function(void *handle, const char *name)
{
    struct search search = {.name = name};
    struct link_map *object;
    uint32_t first, end;

    if (dlinfo(handle, RTLD_DI_LINKMAP, &object) != 0)
        return NULL;

    struct tables tables = tables_at(object->l_addr, object->l_ld);
    find_candidates(&tables, name, &first, &end);
    for (uint32_t i = first; i < end; i++)
        if (ELF64_ST_TYPE(tables.symbols[i].st_info) == STT_FUNC)
            consider(&search, &tables, i);
    return search.found.count == 1 ? search.found.first : NULL;
}

struct question {
    uintptr_t base;
    const char *stem;
};

static int check_versions(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct question *question = data;

    (void)size;
    if (info->dlpi_addr != question->base)
        return 0;

    struct tables tables = tables_of(info);
    for (const Elf64_Verdef *each = tables.defined; each; each = next_defined(each)) {
        const char *name = name_of_defined(&tables, each);
        if (name && strncmp(name, question->stem, strlen(question->stem)) == 0)
            return 1;
    }
    return 0;
}

bool symbols_have_version(uintptr_t base, const char *stem)
{
    return dl_iterate_phdr(check_versions, &(struct question){base, stem});
}

struct visit {
    const char *prefix;
    reference_visitor *visitor;
};

/* The GNU hash table leaves the undefined symbols out, and they come before all others. */
static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct visit *visit = data;
    struct tables tables = tables_of(info);
    const uint32_t *header = tables.hash ? tables.hash : tables.gnu_hash;

    (void)size;
    if (!header || !tables.symbols || !tables.names)
        return 0;
    for (uint32_t i = 1; i < header[1]; i++) {
        const char *name = tables.names + tables.symbols[i].st_name;

        if (tables.symbols[i].st_shndx == SHN_UNDEF &&
            strncmp(name, visit->prefix, strlen(visit->prefix)) == 0)
            visit->visitor(tables.base, name, version_of(&tables, i));
    }
    return 0;
}

void symbols_visit_references(const char *prefix, reference_visitor *visitor)
{
    dl_iterate_phdr(visit_object, &(struct visit){prefix, visitor});
}
