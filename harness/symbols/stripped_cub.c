#include "harness/symbols/stripped_cub.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "harness/arch/x86_64.h"
#include "harness/util/files.h"
#include "harness/util/int_map.h"
#include "harness/util/table.h"

/* The class's mangled name ends like this, whatever its namespace. */
#define TYPE_NAME "22CachingDeviceAllocatorE"

/* DeviceAllocate() looks for an idle block, takes a new one, and empties its cache to retry. */
static const char allocators_calls[] =
    "cudaEventQuery cudaMalloc cudaFree cudaEventDestroy cudaEventCreateWithFlags";

/* An image is a module's file, mapped into memory. It is empty if that cannot be read. */
struct image {
    const unsigned char *bytes;
    size_t size;
};

/* It is empty if the module has no such section. */
struct section {
    uint64_t address;
    const unsigned char *bytes;
    size_t size;
};

static void image_close(struct image *image)
{
    if (image->bytes)
        munmap((void *)image->bytes, image->size);
    *image = (struct image){0};
}

static struct image image_open(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat info = {0};
    bool fits = file >= 0 && fstat(file, &info) == 0 && (size_t)info.st_size >= sizeof(Elf64_Ehdr);
    void *bytes =
        fits ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;

    close_file(&file);
    if (bytes == MAP_FAILED)
        return (struct image){0};

    struct image image = {bytes, (size_t)info.st_size};
    const Elf64_Ehdr *header = bytes;
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != ARCH_ELF_MACHINE)
        image_close(&image);
    return image;
}

/* Returns NULL unless the section has `size` bytes at the address. */
static const unsigned char *bytes_at(const struct section *section, uint64_t address, size_t size)
{
    uint64_t offset = address - section->address;

    return offset < section->size && size <= section->size - offset ? section->bytes + offset
                                                                    : NULL;
}

/* Copies one entry of a table that starts `offset` bytes into the section, if it is there. */
static bool read_entry(const struct section *section, uint64_t offset, size_t index, void *entry,
                       size_t size)
{
    const unsigned char *bytes = bytes_at(section, section->address + offset + index * size, size);

    if (bytes)
        memcpy(entry, bytes, size);
    return bytes != NULL;
}

/* Returns NULL unless a whole string starts at this offset. */
static const char *string_at(const struct section *strings, size_t offset)
{
    return offset < strings->size && memchr(strings->bytes + offset, 0, strings->size - offset)
               ? (const char *)strings->bytes + offset
               : NULL;
}

static struct section section_of(const struct section *file, const Elf64_Shdr *header)
{
    const unsigned char *bytes = bytes_at(file, header->sh_offset, header->sh_size);

    return (struct section){header->sh_addr, bytes, bytes ? header->sh_size : 0};
}

static struct section find_section(const struct image *image, const char *name)
{
    struct section file = {0, image->bytes, image->size};
    Elf64_Ehdr module;
    Elf64_Shdr header;

    if (!read_entry(&file, 0, 0, &module, sizeof module) ||
        !read_entry(&file, module.e_shoff, module.e_shstrndx, &header, sizeof header))
        return (struct section){0};

    struct section names = section_of(&file, &header);
    for (size_t i = 0; i < module.e_shnum; i++)
        if (read_entry(&file, module.e_shoff, i, &header, sizeof header) &&
            same(string_at(&names, header.sh_name), name))
            return section_of(&file, &header);
    return (struct section){0};
}

/* True if a string among the module's constants ends in `text`. */
static bool image_has_string(const struct image *image, const char *text)
{
    struct section constants = find_section(image, ".rodata");

    return constants.size && memmem(constants.bytes, constants.size, text, strlen(text) + 1);
}

/*
 * Finds the bounds of the function around an address. The unwinder's table, which stripping leaves,
 * lists in order where each function starts.
 */
static bool find_function(const struct image *image, uint64_t address, uint64_t *start,
                          uint64_t *end)
{
    static const unsigned char usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    enum {
        HEADER_SIZE = 12
    };
    struct {
        int32_t start, description; /* Both count from the start of the table. */
    } entry;
    struct section table = find_section(image, ".eh_frame_hdr");

    *start = 0;
    *end = UINT64_MAX;
    if (table.size < HEADER_SIZE ||
        memcmp(table.bytes, usual_encodings, sizeof usual_encodings) != 0)
        return false;
    for (size_t i = 0;
         *end == UINT64_MAX && read_entry(&table, HEADER_SIZE, i, &entry, sizeof entry); i++) {
        uint64_t function = table.address + (uint64_t)(int64_t)entry.start;

        *(function <= address ? start : end) = function;
    }
    return *start != 0;
}

/* Maps the address of each slot that the loader fills to the name of its function. */
static void add_imports(const struct image *image, const char *section, struct int_map *imports)
{
    struct section relocations = find_section(image, section);
    struct section symbols = find_section(image, ".dynsym");
    struct section names = find_section(image, ".dynstr");
    Elf64_Rela relocation;
    Elf64_Sym symbol;

    for (size_t i = 0; read_entry(&relocations, 0, i, &relocation, sizeof relocation); i++) {
        size_t index = ELF64_R_SYM(relocation.r_info);

        if (index && read_entry(&symbols, 0, index, &symbol, sizeof symbol))
            int_map_set_pointer(imports, relocation.r_offset,
                                (void *)string_at(&names, symbol.st_name));
    }
}

/* Returns the slot through which a stub at this address jumps, or 0 if none lies there. */
static uint64_t slot_of_stub(const struct section *stubs, uint64_t address)
{
    const unsigned char *code = bytes_at(stubs, address, 1);

    return code ? arch_stub_slot(code, stubs->size - (address - stubs->address), address) : 0;
}

/*
 * Lists the imported functions that some code calls. Every byte is tried as the start of a call,
 * since one that is no call is most unlikely to lead exactly to the slot of an imported function.
 */
static text_list calls_between(const struct image *image, uint64_t start, uint64_t end)
{
    struct section text = find_section(image, ".text");
    struct section stubs[] = {find_section(image, ".plt"), find_section(image, ".plt.sec"),
                              find_section(image, ".plt.got")};
    struct int_map imports = {0};
    text_list names = {0};
    const unsigned char *code;

    add_imports(image, ".rela.plt", &imports);
    add_imports(image, ".rela.dyn", &imports);
    for (uint64_t at = start; at < end && (code = bytes_at(&text, at, 1)); at++) {
        bool is_slot = false;
        uint64_t target = arch_call_target(code, text.size - (at - text.address), at, &is_slot);
        uint64_t slot = is_slot ? target : 0;

        for (size_t i = 0; target && !slot && i < COUNT_OF(stubs); i++)
            slot = slot_of_stub(&stubs[i], target);

        const char *name = slot ? int_map_get_pointer(&imports, slot) : NULL;
        if (name)
            add_once(&names, format("%s", name));
    }
    int_map_free(&imports);
    return names;
}

static bool makes_allocators_calls(const struct image *image, uint64_t address)
{
    text_list wanted = split(allocators_calls, ' ');
    uint64_t start;
    uint64_t end;

    if (!find_function(image, address, &start, &end))
        return false;

    text_list made = calls_between(image, start, end);
    FOR_EACH (name, wanted)
        if (!list_has(&made, *name))
            return false;
    return true;
}

/* This caches the result for each module and place. One thread at a time resolves sites. */
static struct table results;

static void forget_results(void *unused)
{
    (void)unused;
    results = (struct table){0};
}

/* Examines one function, or the whole module if `frame` is NULL. */
static bool examine(const char *key, const char *module, const struct frame *frame)
{
    bool *result = table_get(&results, key);

    if (result)
        return *result;

    struct image image = image_open(module);
    result = allocate_holder(sizeof *result, forget_results);
    *result =
        frame ? makes_allocators_calls(&image, frame->offset) : image_has_string(&image, TYPE_NAME);
    table_set(&results, key, result);
    image_close(&image);
    return *result;
}

bool is_stripped_cub(const struct frame *frame)
{
    struct stat info;

    if (frame->function || !frame->module || stat(frame->module, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return false;

    /* The time is in the key because a command may build its program again in every run. */
    const char *key =
        format("%s %lld.%ld", frame->module, (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    return examine(key, frame->module, NULL) &&
           examine(format("%s %" PRIx64, key, frame->offset), frame->module, frame);
}
