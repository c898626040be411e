#include "inject/loader/elf_symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "inject/arch/arch.h"
#include "inject/loader/segments.h"

#define VERSION_INDEX 0x7fff /* This leaves out the bit that marks a version as hidden. */

struct tables {
    uintptr_t base;
    const Elf64_Dyn *dynamic;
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

/* 0 if the dynamic section has no such entry. */
static uint64_t number_of(const struct tables *tables, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = tables->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static const char *soname_of(const struct tables *tables)
{
    uint64_t offset = number_of(tables, DT_SONAME);

    return offset ? tables->names + offset : NULL;
}

static struct tables tables_at(uintptr_t base, const Elf64_Dyn *dynamic)
{
    return (struct tables){
        .base = base,
        .dynamic = dynamic,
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

/* A search for the definitions of `name`. Its other inputs may be left out. */
struct search {
    const char *name, *version;
    bool skips_to_injector;             /* Only the objects after the injector count. */
    bool (*passes)(const char *soname); /* The definitions in objects that pass are counted. */
    const void *address;                /* The definition that lies here is described. */

    struct definitions found;
    unsigned passed;
    bool is_indirect;
    struct description description;
};

static void consider(struct search *search, const struct tables *tables, uint32_t index)
{
    const Elf64_Sym *symbol = &tables->symbols[index];

    if (symbol->st_shndx == SHN_UNDEF || strcmp(tables->names + symbol->st_name, search->name) != 0)
        return;

    const char *version = version_of(tables, index);
    void *address = (void *)at(tables->base + symbol->st_value);
    /* The address of an indirect function is only known once its resolver has run. */
    search->is_indirect |= ELF64_ST_TYPE(symbol->st_info) != STT_FUNC;
    if (version && search->version && strcmp(version, search->version) != 0)
        return;
    if (!search->found.count++) {
        search->found.first = address;
        search->found.first_size = symbol->st_size;
    }
    search->found.unversioned += !version;
    if (version && !search->found.first_versioned)
        search->found.first_versioned = address;
    search->passed += search->passes && search->passes(soname_of(tables));
    if (address == search->address)
        search->description = (struct description){version, soname_of(tables)};
}

static struct search search_in(struct search search, const struct tables *tables)
{
    uint32_t first, end;

    find_candidates(tables, search.name, &first, &end);
    for (uint32_t i = first; i < end; i++)
        consider(&search, tables, i);
    return search;
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    struct tables tables = tables_of(info);

    (void)size;
    if (segment_is_injectors(tables.dynamic))
        search->skips_to_injector = false;
    else if (!search->skips_to_injector)
        *search = search_in(*search, &tables);
    return 0;
}

static struct search search_all(struct search search)
{
    dl_iterate_phdr(search_object, &search);
    return search;
}

struct definitions symbols_find(const char *name, const char *version)
{
    return search_all((struct search){name, version, .skips_to_injector = version != NULL}).found;
}

struct description symbols_describe(const char *name, const void *address)
{
    return search_all((struct search){.name = name, .address = address}).description;
}

bool symbols_are_all_in(const char *name, bool (*passes)(const char *soname))
{
    struct search search = search_all((struct search){.name = name, .passes = passes});

    return search.passed && search.passed == search.found.count;
}

void *symbols_own_function(void *handle, const char *name)
{
    struct link_map *object;

    if (dlinfo(handle, RTLD_DI_LINKMAP, &object) != 0)
        return NULL;

    struct tables tables = tables_at(object->l_addr, object->l_ld);
    struct search search = search_in((struct search){.name = name}, &tables);
    return search.found.count == 1 && !search.is_indirect ? search.found.first : NULL;
}

struct version_query {
    uintptr_t base;
    const char *stem;
};

static int check_versions(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct version_query *version_query = data;

    (void)size;
    if (info->dlpi_addr != version_query->base)
        return 0;

    struct tables tables = tables_of(info);
    for (const Elf64_Verdef *each = tables.defined; each; each = next_defined(each)) {
        const char *name = name_of_defined(&tables, each);
        if (name && strncmp(name, version_query->stem, strlen(version_query->stem)) == 0)
            return 1;
    }
    return 0;
}

bool symbols_have_version(uintptr_t base, const char *stem)
{
    return dl_iterate_phdr(check_versions, &(struct version_query){base, stem});
}

void *symbols_own_export(const char *name)
{
    extern const char start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    static struct tables tables;

    if (!tables.dynamic)
        tables = tables_at((uintptr_t)start, _DYNAMIC);

    struct definitions found = search_in((struct search){.name = name}, &tables).found;
    return found.unversioned ? found.first : NULL;
}

const char *reference_version(const struct reference *reference)
{
    return version_of(reference->tables, reference->symbol);
}

void *reference_target(const struct reference *reference)
{
    return reference->is_lazy ? symbols_find(reference->name, reference_version(reference)).first
                              : *reference->slot;
}

struct visit {
    const void *address;
    reference_visitor *visitor;
};

static bool holds(const struct dl_phdr_info *info, const void *address)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *each = &info->dlpi_phdr[i];

        if (each->p_type == PT_LOAD &&
            (uintptr_t)address - (info->dlpi_addr + each->p_vaddr) < each->p_memsz)
            return true;
    }
    return false;
}

static bool fills_in_address(const Elf64_Rela *relocation)
{
    uint32_t type = ELF64_R_TYPE(relocation->r_info);

    return type == ARCH_CALL_RELOCATION || type == ARCH_ADDRESS_RELOCATION ||
           (type == ARCH_WORD_RELOCATION && !relocation->r_addend &&
            relocation->r_offset % sizeof(void *) == 0);
}

/* A slot that is not bound yet leads back into its own object, which then asks the loader. */
static void visit_relocation(const struct dl_phdr_info *info, const struct tables *tables,
                             const Elf64_Rela *relocation, reference_visitor *visitor)
{
    uint32_t index = (uint32_t)ELF64_R_SYM(relocation->r_info);
    void **slot = (void **)at(tables->base + relocation->r_offset);

    if (index && fills_in_address(relocation) && tables->symbols[index].st_shndx == SHN_UNDEF)
        visitor(&(struct reference){
            .base = tables->base,
            .name = tables->names + tables->symbols[index].st_name,
            .tables = tables,
            .symbol = index,
            .slot = slot,
            .is_lazy =
                ELF64_R_TYPE(relocation->r_info) == ARCH_CALL_RELOCATION && holds(info, *slot),
        });
}

/* Most relocations have no symbol. The linker puts those first, and counts them. */
static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct visit *visit = data;

    (void)size;
    if (visit->address && !holds(info, visit->address))
        return 0;

    struct tables tables = tables_of(info);
    const Elf64_Rela *of_data = table_of(tables.base, tables.dynamic, DT_RELA);
    const Elf64_Rela *of_calls = table_of(tables.base, tables.dynamic, DT_JMPREL);
    size_t data_count = of_data ? number_of(&tables, DT_RELASZ) / sizeof *of_data : 0;
    size_t call_count = of_calls ? number_of(&tables, DT_PLTRELSZ) / sizeof *of_calls : 0;

    if (!tables.symbols || !tables.names)
        return 0;
    for (size_t i = number_of(&tables, DT_RELACOUNT); i < data_count; i++)
        visit_relocation(info, &tables, &of_data[i], visit->visitor);
    for (size_t i = 0; i < call_count; i++)
        visit_relocation(info, &tables, &of_calls[i], visit->visitor);
    return visit->address != NULL;
}

void symbols_visit_references(const void *address, reference_visitor *visitor)
{
    dl_iterate_phdr(visit_object, &(struct visit){address, visitor});
}
