/* Each ELF file describes one kernel, so every address in its line table is an offset in that kernel's code.
 */
#include "names/kernels_debug.h"

#include "isa_loader/dwarf_lines.h"
#include "isa_loader/reader.h"

enum { HEADER_BYTES = 28 }; /* SProgramDebugDataHeaderIGC */

Elf_Data *elf_section_data(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
        const char *found = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && !strcmp(found, name))
            return header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : elf_rawdata(section, NULL);
    }
    return NULL;
}

static bool load_kernel(struct isa_program *program, struct isa_blob *code, Elf *elf, struct error *error)
{
    Elf_Data *table = elf_section_data(elf, ".debug_line"),
             *fixes = elf_section_data(elf, ".rela.debug_line");
    if (!table || !table->d_buf || !fixes || !fixes->d_buf)
        return true;
    struct lines_address *addresses =
        isa_program_allocate(program, fixes->d_size / sizeof(Elf32_Rela), sizeof *addresses, error);
    int count = 0;
    for (GElf_Rela entry; addresses && gelf_getrela(fixes, count, &entry); count++)
        addresses[count] = (struct lines_address){entry.r_offset, (uint64_t)entry.r_addend, code};
    return addresses && lines_load(program, table->d_buf, table->d_size, addresses, (size_t)count, error);
}

bool kernels_debug_load(struct isa_program *program, const uint8_t *data, size_t size, struct error *error)
{
    struct reader reader = {data, size};
    bool has_memory = true;
    for (reader_take(&reader, HEADER_BYTES); has_memory && reader_left(&reader);) {
        /* SKernelDebugDataHeaderIGC */
        uint32_t name_bytes = reader_uint(&reader, 4), elf_bytes = reader_uint(&reader, 4);
        uint32_t other_bytes = reader_uint(&reader, 4);
        const char *name = reader_name(&reader, name_bytes);
        const uint8_t *image = reader_take(&reader, elf_bytes);
        reader_take(&reader, other_bytes);
        const struct isa_kernel *kernel = name && image ? isa_program_find_kernel(program, name) : NULL;
        if (!kernel || kernel->binaries->code.line_count)
            continue;
        /* A copy is aligned, as libelf would have it, and lasts as long as the rows that point into it. */
        char *aligned = (char *)isa_program_copy_string(program, (const char *)image, elf_bytes, error);
        Elf *elf = aligned ? elf_memory(aligned, elf_bytes) : NULL;
        has_memory = aligned && load_kernel(program, &kernel->binaries->code, elf, error);
        elf_end(elf);
    }
    return has_memory;
}
