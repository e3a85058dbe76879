/* The ELF side of a zebin: its platform, its code and data, and their relocations. */
#include "isa_loader/zebin.h"

#include "isa_loader/dwarf_lines.h"
#include "isa_loader/zeinfo.h"

#include <gelf.h>
#include <string.h>

#define CODE_PREFIX ".text."

enum {
    MACHINE_INTEL_GT = 205,
    TYPE_LEGACY_OPENCL = 0xff04,
    NOTE_PRODUCT = 1,
    NOTE_IP_VERSION = 6,
    MAX_SECTIONS = 4 * ISA_MAX_KERNELS + 64,
    INSTRUCTION_UNIT_BYTES = 8,
    MAX_ALIGNMENT = 4096, /* a segment starts on a page */
    NO_SEGMENT = -1,
};

/* A zebin names its product by a number (IGC, inc/common/igfxfmid.h), or else by an IP version
 * (compute-runtime, third_party/aot_config_headers/platforms.h). Xe-HP and Arc have the major version of
 * Gen12LP too. The first row that matches counts. */
static const struct {
    const char *name; /* of a platform, or of a variant whose code has workarounds of its own */
    uint32_t first_product, last_product;
    uint32_t major, first_minor, last_minor;
} products[] = {
    {"bdw", 16, 16, 8, 0, 0},    {"bxt", 22, 22, 9, 3, 3},  {"glk", 23, 23, 9, 4, 4},
    {"skl", 18, 21, 9, 0, 7},    {"icl", 26, 28, 11, 0, 2}, {"rkl", 30, 30, 12, 1, 1},
    {"adl-s", 31, 31, 12, 2, 2}, {"tgl", 29, 33, 12, 0, 4}, {"dg1", 1210, 1210, 12, 10, 10},
};

/* A segment is a section of data and then one of zeros, either of which may be absent. They must lie
 * together: the code counts from const_base or global_base into both, and IGC 1.0.17791 gives a zeroed
 * variable's symbol the first section and an offset beyond its end. Intel's runtime lays them out so too
 * (compute-runtime, shared/source/compiler_interface/linker.cpp). */
static const struct segment_sections {
    enum isa_segment_kind kind;
    const char *data, *zeros;
} segment_sections[] = {
    {ISA_SEGMENT_CONSTANT, ".data.const", ".bss.const"},
    {ISA_SEGMENT_GLOBAL, ".data.global", ".bss.global"},
    {ISA_SEGMENT_STRINGS, ".data.const.string", NULL},
};

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
    struct isa_blob *blob; /* where it went, if it goes to the GPU */
    int32_t segment;
    uint32_t segment_offset;
    uint64_t code_end; /* of its last function; zeros follow */
};

struct zebin {
    struct isa_program *program;
    struct error *error;
    Elf *elf;
    struct section *sections;
    size_t section_count;
    Elf_Data *symbols;
    size_t symbol_names;
    struct isa_kernel **by_name;
    struct isa_blob no_bytes; /* the blob of every section of zeros, which a relocation cannot patch */
};

static bool elf_failed(struct zebin *z)
{
    return error_set(z->error, "its ELF structure is damaged (%s)", elf_errmsg(-1));
}

static bool check_header(struct zebin *z)
{
    GElf_Ehdr header;
    if (!z->elf || !gelf_getehdr(z->elf, &header))
        return elf_failed(z);
    if (header.e_type == TYPE_LEGACY_OPENCL)
        return error_set(z->error, "it is in ocloc's older format: build it with --format zebin");
    if (header.e_machine != MACHINE_INTEL_GT || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(z->error, "it is an ELF file for machine %u, not for an Intel GPU",
                         header.e_machine);
    if (header.e_shoff > z->program->size ||
        header.e_shnum * sizeof(Elf64_Shdr) > z->program->size - header.e_shoff)
        return error_set(z->error, "it is truncated: its section table lies beyond its %zu bytes",
                         z->program->size);
    return true;
}

static bool read_sections(struct zebin *z)
{
    size_t names, file_size = z->program->size, unclaimed = file_size;
    if (elf_getshdrnum(z->elf, &z->section_count) || elf_getshdrstrndx(z->elf, &names))
        return elf_failed(z);
    if (z->section_count > MAX_SECTIONS)
        return error_set(z->error, "it has %zu sections: the limit is %d", z->section_count, MAX_SECTIONS);
    if (!(z->sections = isa_program_allocate(z->program, z->section_count, sizeof *z->sections, z->error)))
        return false;
    for (size_t i = 0; i < z->section_count; i++) {
        struct section *section = &z->sections[i];
        const GElf_Shdr *header = &section->header;
        *section = (struct section){.handle = elf_getscn(z->elf, i), .segment = NO_SEGMENT};
        if (!gelf_getshdr(section->handle, &section->header) ||
            !(section->name = elf_strptr(z->elf, names, header->sh_name)))
            return elf_failed(z);
        /* Sections share no bytes, so neither the work nor the memory here can outgrow the file. */
        bool in_file = header->sh_type != SHT_NOBITS;
        if (in_file ? header->sh_offset > file_size ||
                          header->sh_size > MIN(file_size - header->sh_offset, unclaimed)
                    : header->sh_size > ISA_MAX_PROGRAM_BYTES)
            return error_set(z->error, "section %.60s is too long for the file", section->name);
        unclaimed -= in_file ? header->sh_size : 0;
    }
    return true;
}

static const struct section *find_section(const struct zebin *z, const char *name)
{
    for (size_t i = 0; i < z->section_count; i++)
        if (!strcmp(z->sections[i].name, name) && z->sections[i].header.sh_type != SHT_NOBITS)
            return &z->sections[i];
    return NULL;
}

static struct isa_blob contents(const struct zebin *z, const struct section *section)
{
    return (struct isa_blob){
        .bytes = section->header.sh_type == SHT_NOBITS ? NULL : z->program->bytes + section->header.sh_offset,
        .size = (uint32_t)section->header.sh_size,
    };
}

/* 0 when there is no such note. */
static uint32_t read_note(const struct zebin *z, uint32_t type)
{
    const struct section *section = find_section(z, ".note.intelgt.compat");
    Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    GElf_Nhdr note;
    uint32_t value = 0;
    for (size_t at = 0, name_at, value_at; data && (at = gelf_getnote(data, at, &note, &name_at, &value_at));)
        if (note.n_type == type && note.n_descsz == sizeof value)
            memcpy(&value, (const uint8_t *)data->d_buf + value_at, sizeof value);
    return value;
}

static const struct gen_info *find_platform(struct zebin *z)
{
    uint32_t product = read_note(z, NOTE_PRODUCT), ip_version = read_note(z, NOTE_IP_VERSION);
    uint32_t major = ip_version >> 22, minor = ip_version >> 14 & 0xFF;
    for (size_t i = 0; i < ARRAY_SIZE(products); i++) {
        bool has_product = product >= products[i].first_product && product <= products[i].last_product;
        bool has_version =
            major == products[i].major && minor >= products[i].first_minor && minor <= products[i].last_minor;
        if (product ? has_product : has_version)
            return gen_find(products[i].name);
    }
    if (product || ip_version)
        error_set(z->error,
                  "it was built for a GPU that is not supported (product %u): build it for bdw, skl, glk, "
                  "icllp or tgllp",
                  product);
    else
        error_set(z->error, "it does not say which GPU it was built for");
    return NULL;
}

static bool read_symbols(struct zebin *z)
{
    const struct section *table = find_section(z, ".symtab");
    if (!table)
        return true;
    if (!(z->symbols = elf_getdata(table->handle, NULL)))
        return elf_failed(z);
    z->symbol_names = table->header.sh_link;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(z->symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx < z->section_count) {
            struct section *section = &z->sections[symbol.st_shndx];
            section->code_end = MAX(section->code_end, symbol.st_value + symbol.st_size);
        }
    }
    return true;
}

/* Leaves `*found` NULL if the section is absent or empty. */
static bool find_data_section(struct zebin *z, const char *name, struct section **found)
{
    *found = NULL;
    for (struct section *section = z->sections; name && section < z->sections + z->section_count; section++) {
        if (strcmp(section->name, name) != 0 || !section->header.sh_size)
            continue;
        if (*found)
            return error_set(z->error, "section %s is repeated", name);
        *found = section;
    }
    return true;
}

static bool append_zeros(struct zebin *z, struct section *zeros, struct isa_segment *segment)
{
    uint64_t alignment = MAX(zeros->header.sh_addralign, 1);
    if (zeros->header.sh_type != SHT_NOBITS || alignment > MAX_ALIGNMENT)
        return error_set(z->error, "section %s holds data, or is aligned to more than %d bytes", zeros->name,
                         MAX_ALIGNMENT);
    uint32_t start = (uint32_t)(DIV_ROUND_UP(segment->contents.size, alignment) * alignment);
    zeros->segment = (int32_t)(segment - z->program->segments);
    zeros->segment_offset = start;
    zeros->blob = &z->no_bytes;
    segment->zero_bytes = start - segment->contents.size + (uint32_t)zeros->header.sh_size;
    return true;
}

static bool add_segment(struct zebin *z, const struct segment_sections *names)
{
    struct section *data, *zeros;
    if (!find_data_section(z, names->data, &data) || !find_data_section(z, names->zeros, &zeros))
        return false;
    if (!data && !zeros)
        return true;
    struct isa_segment *segment = &z->program->segments[z->program->segment_count++];
    segment->kind = names->kind;
    if (data) {
        segment->contents = contents(z, data);
        data->segment = (int32_t)(segment - z->program->segments);
        data->blob = &segment->contents;
    }
    return !zeros || append_zeros(z, zeros, segment);
}

static bool place_data(struct zebin *z)
{
    struct isa_program *program = z->program;
    if (!(program->segments = isa_program_allocate(program, ARRAY_SIZE(segment_sections),
                                                   sizeof *program->segments, z->error)))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(segment_sections); i++)
        if (!add_segment(z, &segment_sections[i]))
            return false;
    return true;
}

static bool attach_code(struct zebin *z, struct section *section, struct isa_kernel *kernel,
                        const struct gen_info *gen)
{
    struct isa_blob code = contents(z, section);
    uint64_t size = section->code_end ? section->code_end : code.size;
    if (kernel->binary_count || !code.bytes || !size || size > code.size || size % INSTRUCTION_UNIT_BYTES)
        return error_set(z->error, "the code of kernel %s is repeated, empty or cut short", kernel->name);
    if (!(kernel->binaries = isa_program_allocate(z->program, 1, sizeof *kernel->binaries, z->error)))
        return false;
    code.size = (uint32_t)size;
    kernel->binaries[kernel->binary_count++] =
        (struct isa_binary){.platform = gen->cisa_platform, .code = code};
    section->blob = &kernel->binaries->code;
    return true;
}

static struct isa_kernel *kernel_of_section(const struct zebin *z, const char *name)
{
    size_t length = strlen(CODE_PREFIX);
    return strncmp(name, CODE_PREFIX, length) ? NULL
                                              : zeinfo_find_kernel(z->program, z->by_name, name + length);
}

static bool place_code(struct zebin *z, const struct gen_info *gen)
{
    const struct isa_program *program = z->program;
    for (struct section *section = z->sections; section < z->sections + z->section_count; section++) {
        struct isa_kernel *kernel = kernel_of_section(z, section->name);
        if (kernel && !attach_code(z, section, kernel, gen))
            return false;
    }
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (!program->kernels[i].binary_count)
            return error_set(z->error, "kernel %s has no code", program->kernels[i].name);
    return true;
}

static bool read_relocation(struct zebin *z, const GElf_Rela *entry, bool addend_in_place,
                            const struct isa_blob *target, struct isa_relocation *relocation)
{
    uint64_t type = GELF_R_TYPE(entry->r_info), width = type == 1 ? 8 : 4, addend = (uint64_t)entry->r_addend;
    GElf_Sym symbol;
    if (type < 1 || type > 3)
        return error_set(z->error, "type %u is not implemented", (unsigned)type);
    if (!target->bytes || entry->r_offset > target->size || width > target->size - entry->r_offset)
        return error_set(z->error, "it lies outside its section");
    if (!gelf_getsym(z->symbols, (int)GELF_R_SYM(entry->r_info), &symbol))
        return error_set(z->error, "its symbol does not exist");
    if (symbol.st_shndx >= z->section_count || z->sections[symbol.st_shndx].segment == NO_SEGMENT) {
        const char *name = elf_strptr(z->elf, z->symbol_names, symbol.st_name);
        return error_set(z->error,
                         "\"%.100s\" is no variable of the program: external symbols and the addresses of "
                         "functions are not implemented",
                         name ? name : "");
    }
    if (addend_in_place && type != 3)
        memcpy(&addend, target->bytes + entry->r_offset, width);
    *relocation = (struct isa_relocation){
        .kind = type == 1   ? ISA_RELOCATION_64
                : type == 2 ? ISA_RELOCATION_LOW_32
                            : ISA_RELOCATION_HIGH_32,
        .offset = (uint32_t)entry->r_offset,
        .segment = (uint32_t)z->sections[symbol.st_shndx].segment,
        .addend = z->sections[symbol.st_shndx].segment_offset + symbol.st_value + addend,
    };
    return true;
}

/* Data holds its own addend. Code holds a placeholder. */
static bool read_relocations(struct zebin *z, const struct section *table, const struct section *target)
{
    struct isa_blob *blob = target->blob;
    bool has_addends = table->header.sh_type == SHT_RELA;
    uint32_t count =
        (uint32_t)(table->header.sh_size / (has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)));
    Elf_Data *data = elf_getdata(table->handle, NULL);
    if (blob->relocations)
        return error_set(z->error, "section %.60s has two tables of relocations", target->name);
    if (!(blob->relocations = isa_program_allocate(z->program, count, sizeof *blob->relocations, z->error)))
        return false;
    blob->relocation_count = count;
    for (uint32_t i = 0; i < count; i++) {
        GElf_Rela entry;
        GElf_Rel plain;
        if (has_addends ? !gelf_getrela(data, (int)i, &entry) : !gelf_getrel(data, (int)i, &plain))
            return elf_failed(z);
        if (!has_addends)
            entry = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
        if (!read_relocation(z, &entry, !has_addends && target->segment != NO_SEGMENT, blob,
                             &blob->relocations[i]))
            return error_wrap(z->error, "relocation %u of %.60s", i, target->name);
    }
    return true;
}

/* The compiler gives these symbols the wrong section, so only their names tell the code. */
static bool read_lines(struct zebin *z)
{
    const struct section *table = find_section(z, ".debug_line"),
                         *fixes = find_section(z, ".rela.debug_line");
    Elf_Data *data = table && fixes ? elf_getdata(fixes->handle, NULL) : NULL;
    if (!data)
        return true;
    struct lines_address *addresses =
        isa_program_allocate(z->program, data->d_size / sizeof(Elf64_Rela), sizeof *addresses, z->error);
    size_t count = 0;
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; addresses && gelf_getrela(data, i, &entry); i++) {
        const char *name = gelf_getsym(z->symbols, (int)GELF_R_SYM(entry.r_info), &symbol)
                               ? elf_strptr(z->elf, z->symbol_names, symbol.st_name)
                               : NULL;
        struct isa_kernel *kernel = name ? kernel_of_section(z, name) : NULL;
        if (kernel)
            addresses[count++] =
                (struct lines_address){entry.r_offset, (uint64_t)entry.r_addend, &kernel->binaries->code};
    }
    return addresses && lines_load(z->program, contents(z, table).bytes, table->header.sh_size, addresses,
                                   count, z->error);
}

static bool load(struct zebin *z)
{
    if (!check_header(z) || !read_sections(z) || !read_symbols(z))
        return false;
    const struct gen_info *gen = find_platform(z);
    const struct section *info = find_section(z, ".ze_info");
    if (!gen)
        return false;
    z->program->target = gen;
    if (!info)
        return error_set(z->error, "it has no .ze_info section, and so no kernel");
    if (!zeinfo_load(z->program, contents(z, info).bytes, info->header.sh_size, &z->by_name, z->error))
        return error_wrap(z->error, ".ze_info");
    if (!place_code(z, gen) || !place_data(z))
        return false;
    for (size_t i = 0; i < z->section_count; i++) {
        const GElf_Shdr *header = &z->sections[i].header;
        if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) &&
            header->sh_info < z->section_count && z->sections[header->sh_info].blob &&
            !read_relocations(z, &z->sections[i], &z->sections[header->sh_info]))
            return false;
    }
    return read_lines(z);
}

/* libelf keeps this in a plain global, so it is set before there can be threads of ours. */
__attribute__((constructor)) static void choose_elf_version(void)
{
    elf_version(EV_CURRENT);
}

bool zebin_load(struct isa_program *program, struct error *error)
{
    struct zebin z = {
        .program = program, .error = error, .elf = elf_memory((char *)program->bytes, program->size)};
    program->format = ISA_FORMAT_ZEBIN;
    bool loaded = load(&z);
    elf_end(z.elf);
    return loaded || error_wrap(error, "bad zebin");
}
