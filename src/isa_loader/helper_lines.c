/* The compiler writes DWARF for each kernel, and for a zebin joins them with lld (GetZEBinary() in IGC's
 * spp_g8.cpp). In Debian 12's build that fails without a word, and the zebin gets none. The older container
 * needs no linker.
 *
 * The zebin comes straight from the compiler, so its headers are trusted. */
#include "isa_loader/helper_lines.h"

#include "isa_loader/patch_tokens.h"
#include "util/macros.h"

#include <elf.h>
#include <stdlib.h>

bool zebin_has_lines(struct bytes zebin)
{
    return memmem(zebin.data, zebin.size, ".debug_line", sizeof ".debug_line");
}

/* Both have the kernels in the same order. */
static bool has_same_code(struct bytes zebin, struct bytes kernels)
{
    struct reader reader = {kernels.data, kernels.size};
    struct patch_tokens_kernel kernel;
    const uint8_t *at = zebin.data, *end = zebin.data + zebin.size;
    if (!patch_tokens_begin(&reader))
        return false;
    while (at && patch_tokens_next(&reader, &kernel))
        at = memmem(at, (size_t)(end - at), kernel.code.bytes, kernel.code.size);
    return at;
}

/* The new section, the longer list of names and the longer table of sections all go behind the old file. */
struct bytes zebin_with_lines(struct bytes zebin, struct bytes kernels, struct bytes debug_data)
{
    if (!debug_data.size || !has_same_code(zebin, kernels))
        return zebin;
    Elf64_Ehdr header;
    Elf64_Shdr names;
    memcpy(&header, zebin.data, sizeof header);
    const uint8_t *old_table = zebin.data + header.e_shoff;
    memcpy(&names, old_table + header.e_shstrndx * sizeof names, sizeof names);

    size_t data_at = ALIGN_UP(zebin.size, 8), names_at = data_at + debug_data.size;
    size_t table_at = ALIGN_UP(names_at + names.sh_size + sizeof KERNELS_DEBUG_SECTION, 8);
    struct bytes longer = {.size = table_at + (header.e_shnum + 1u) * sizeof names};
    if (!(longer.data = calloc(1, longer.size)))
        return zebin;
    memcpy(longer.data, zebin.data, zebin.size);
    memcpy(longer.data + data_at, debug_data.data, debug_data.size);
    memcpy(mempcpy(longer.data + names_at, zebin.data + names.sh_offset, names.sh_size),
           KERNELS_DEBUG_SECTION, sizeof KERNELS_DEBUG_SECTION);

    Elf64_Shdr *table = memcpy(longer.data + table_at, old_table, header.e_shnum * sizeof names);
    table[header.e_shnum++] = (Elf64_Shdr){.sh_name = (uint32_t)names.sh_size,
                                           .sh_type = SHT_PROGBITS,
                                           .sh_offset = data_at,
                                           .sh_size = debug_data.size};
    table[header.e_shstrndx].sh_offset = names_at;
    table[header.e_shstrndx].sh_size += sizeof KERNELS_DEBUG_SECTION;
    header.e_shoff = table_at;
    memcpy(longer.data, &header, sizeof header);
    return longer;
}
