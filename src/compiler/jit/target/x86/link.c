/* A minimal static linker. It turns LLVM's x86-64 ELF object into a flat, position-independent image, so that
 * the engine needs no ELF loader:
 *
 *     the table of imports   an address for each of JIT_IMPORTS, which the engine fills in
 *     a stub for each        an indirect jump through its entry, as in a PLT
 *     the sections           code and constants
 *
 * The code is compiled as PIC in the small code model, so its only relocations are 32-bit PC-relative ones,
 * and all are resolved here. */
#include "compiler/jit/target/x86/x86.h"

#include <gelf.h>
#include <string.h>

enum { TABLE_BYTES = JIT_IMPORT_COUNT * 8, JUMP_BYTES = 8 };

struct linker {
    Elf *elf;
    struct bytes image;
    size_t *starts; /* the offset of each section in the image; 0 if it is left out */
    Elf_Data *symbols;
    size_t names; /* the index of the symbols' string table */
};

static GElf_Shdr header_of(Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        compiler_fail("%s", elf_errmsg(-1));
    return header;
}

static void place_sections(struct linker *linker)
{
    linker->image.size = TABLE_BYTES + JIT_IMPORT_COUNT * JUMP_BYTES;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(linker->elf, section));) {
        GElf_Shdr header = header_of(section);
        if (header.sh_type == SHT_SYMTAB) {
            linker->symbols = elf_getdata(section, NULL);
            linker->names = header.sh_link;
        }
        if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC))
            continue;
        linker->starts[elf_ndxscn(section)] = ALIGN_UP(linker->image.size, MAX(header.sh_addralign, 64));
        linker->image.size = linker->starts[elf_ndxscn(section)] + header.sh_size;
    }
    linker->image.data = compiler_alloc(linker->image.size, 1);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(linker->elf, section));)
        if (linker->starts[elf_ndxscn(section)] && header_of(section).sh_size)
            memcpy(linker->image.data + linker->starts[elf_ndxscn(section)],
                   elf_getdata(section, NULL)->d_buf, header_of(section).sh_size);
}

static void write_distance(const struct linker *linker, size_t position, int64_t destination)
{
    int32_t distance = (int32_t)(destination - (int64_t)position);
    memcpy(linker->image.data + position, &distance, sizeof distance);
}

/* Writes the stub for an imported function, and returns its offset. */
static size_t jump_to_import(const struct linker *linker, const char *name)
{
#define IMPORT_NAME(function) #function,
    static const char *const names[] = {JIT_IMPORTS(IMPORT_NAME)};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcmp(name, names[i]) != 0)
            continue;
        size_t jump = TABLE_BYTES + i * JUMP_BYTES;
        /* jmp *disp32(%rip). The displacement counts from the end of the instruction, four bytes after its
         * own start. */
        memcpy(linker->image.data + jump, (const uint8_t[]){0xFF, 0x25}, 2);
        write_distance(linker, jump + 2, (int64_t)(8 * i) - 4);
        return jump;
    }
    compiler_fail("the code calls %s, which the engine does not provide", name);
}

static size_t address_of(const struct linker *linker, const GElf_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF)
        return jump_to_import(linker, elf_strptr(linker->elf, linker->names, symbol->st_name));
    return linker->starts[symbol->st_shndx] + symbol->st_value;
}

static void relocate(const struct linker *linker, Elf_Data *entries, size_t start)
{
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        unsigned type = GELF_R_TYPE(entry.r_info);
        if ((type != R_X86_64_PC32 && type != R_X86_64_PLT32) ||
            !gelf_getsym(linker->symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
            compiler_fail("the code has a relocation of type %u, which is not implemented", type);
        write_distance(linker, start + entry.r_offset, (int64_t)address_of(linker, &symbol) + entry.r_addend);
    }
}

struct bytes x86_link_image(struct bytes object, const char *entry_name, uint32_t *entry)
{
    elf_version(EV_CURRENT);
    struct linker linker = {elf_memory((char *)object.data, object.size)};
    size_t section_count;
    if (!linker.elf || elf_getshdrnum(linker.elf, &section_count))
        compiler_fail("%s", elf_errmsg(-1));
    linker.starts = compiler_alloc(section_count, sizeof *linker.starts);
    place_sections(&linker);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(linker.elf, section));) {
        GElf_Shdr header = header_of(section);
        if (header.sh_type == SHT_RELA && linker.starts[header.sh_info])
            relocate(&linker, elf_getdata(section, NULL), linker.starts[header.sh_info]);
    }
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(linker.symbols, i, &symbol); i++)
        if (!strcmp(elf_strptr(linker.elf, linker.names, symbol.st_name), entry_name))
            *entry = (uint32_t)address_of(&linker, &symbol);
    return linker.image;
}
