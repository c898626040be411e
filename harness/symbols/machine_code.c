#include "harness/symbols/machine_code.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "harness/util/files.h"
#include "harness/util/table.h"

/* It is empty if the module has no such section. */
struct section {
    uint64_t address;
    const unsigned char *bytes;
    size_t size;
};

void image_close(struct image *image)
{
    if (image->bytes)
        munmap((void *)image->bytes, image->size);
    *image = (struct image){0};
}

struct image image_open(const char *path)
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
        header->e_machine != EM_X86_64)
        image_close(&image);
    return image;
}

/* NULL unless the section has `size` bytes at the address. */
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

/* NULL unless a whole string starts at this offset. */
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

bool image_has_string(const struct image *image, const char *text)
{
    struct section constants = find_section(image, ".rodata");

    return constants.size && memmem(constants.bytes, constants.size, text, strlen(text) + 1);
}

/* Adds the signed 32-bit number at `bytes` to an address. */
static uint64_t displaced(uint64_t address, const unsigned char *bytes)
{
    int32_t displacement;

    memcpy(&displacement, bytes, sizeof displacement);
    return address + (uint64_t)(int64_t)displacement;
}

/* The unwinder's table lists where each function starts, in order. Stripping leaves it. */
static bool find_function(const struct image *image, uint64_t address, uint64_t *start,
                          uint64_t *end)
{
    static const unsigned char usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    enum {
        HEADER = 12,
        ENTRY = 8
    };
    struct section table = find_section(image, ".eh_frame_hdr");

    *start = 0;
    *end = UINT64_MAX;
    if (table.size < HEADER || memcmp(table.bytes, usual_encodings, sizeof usual_encodings) != 0)
        return false;
    for (size_t at = HEADER; at + ENTRY <= table.size && *end == UINT64_MAX; at += ENTRY) {
        uint64_t entry = displaced(table.address, table.bytes + at);

        *(entry <= address ? start : end) = entry;
    }
    return *start != 0;
}

/* Maps the address of each slot that the loader fills to the name of its function. */
static void add_imports(const struct image *image, const char *section, struct table *imports)
{
    struct section relocations = find_section(image, section);
    struct section symbols = find_section(image, ".dynsym");
    struct section names = find_section(image, ".dynstr");
    Elf64_Rela relocation;
    Elf64_Sym symbol;

    for (size_t i = 0; read_entry(&relocations, 0, i, &relocation, sizeof relocation); i++) {
        size_t index = ELF64_R_SYM(relocation.r_info);

        if (index && read_entry(&symbols, 0, index, &symbol, sizeof symbol))
            table_set(imports, format("%" PRIx64, relocation.r_offset),
                      (void *)string_at(&names, symbol.st_name));
    }
}

/* The slot that an x86-64 stub at this address jumps through, or 0. */
static uint64_t slot_of_stub(const struct section *stubs, uint64_t address)
{
    enum {
        JUMP = 6
    };
    const unsigned char *code = bytes_at(stubs, address, JUMP);

    /* The jump may come after the instruction endbr64, and have the prefix bnd. */
    if (code && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) {
        address += code[4] == 0xf2 ? 5 : 4;
        code = bytes_at(stubs, address, JUMP);
    }
    return code && code[0] == 0xff && code[1] == 0x25 ? displaced(address + JUMP, code + 2) : 0;
}

/*
 * Every byte is tried as the start of a call, direct or through a slot. One that is not is most
 * unlikely to lead exactly to the slot of an imported function.
 */
static text_list calls_between(const struct image *image, uint64_t start, uint64_t end)
{
    struct section text = find_section(image, ".text");
    struct section stubs[] = {find_section(image, ".plt"), find_section(image, ".plt.sec"),
                              find_section(image, ".plt.got")};
    struct table imports = {0};
    text_list names = {0};
    const unsigned char *code;

    add_imports(image, ".rela.plt", &imports);
    add_imports(image, ".rela.dyn", &imports);
    for (uint64_t at = start; at < end && (code = bytes_at(&text, at, 6)); at++) {
        uint64_t slot = code[0] == 0xff && code[1] == 0x15 ? displaced(at + 6, code + 2) : 0;

        for (size_t i = 0; code[0] == 0xe8 && !slot && i < COUNT_OF(stubs); i++)
            slot = slot_of_stub(&stubs[i], displaced(at + 5, code + 1));

        const char *name = slot ? table_get(&imports, format("%" PRIx64, slot)) : NULL;
        if (name)
            add_once(&names, format("%s", name));
    }
    return names;
}

text_list image_imports_called(const struct image *image, uint64_t address)
{
    uint64_t start;
    uint64_t end;

    return find_function(image, address, &start, &end) ? calls_between(image, start, end)
                                                       : (text_list){0};
}
