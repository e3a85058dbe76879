/* The tokens and their structures are those of IGC's patch_list.h and patch_shared.h. Each is a list of
 * dwords, which the comments here count from the one after the token's header. */
#include "names/patch_tokens.h"

#include "isa_loader/reader.h"
#include "names/kernels_debug.h"

#include <stdlib.h>

#define BINARY_SECTION "Intel(R) OpenCL Device Binary"
#define DEBUG_SECTION "Intel(R) OpenCL Device Debug"

enum {
    TOKEN_BINDING_TABLE = 8,   /* 0: its offset among the surface states, 1: its length */
    TOKEN_IMAGE = 12,          /* 0: the argument, 2: its surface state's offset */
    TOKEN_PARAMETER = 17,      /* 0: the type, 2: offset and 3: size in the payload, 4: offset in the value */
    TOKEN_THREAD_PAYLOAD = 22, /* 1 to 3: whether there are local ids for x, y and z */
    TOKEN_ENVIRONMENT = 23,    /* 3: the SIMD size */
    TOKEN_ARGUMENT_INFO =
        26, /* 0: the argument, 1 to 5: the sizes of the texts that follow; 3 is its name's */
    TOKEN_GLOBAL_BUFFER = 30,    /* 0: the argument, 1: its surface state's offset */
    TOKEN_CONSTANT_BUFFER = 31,  /* the same */
    TOKEN_RELOCATION_TABLE = 54, /* 0: the number of entries that follow */
    TOKEN_HEADER_BYTES = 8,
};
enum { PARAMETER_LOCAL_SIZE = 2, PARAMETER_GLOBAL_OFFSET = 16, PARAMETER_ENQUEUED_LOCAL_SIZE = 28 };

/* GenRelocEntry in IGC's RelocationInfo.h: a type, an offset and a symbol. */
enum { RELOCATION_64 = 1, RELOCATION_SYMBOL_BYTES = 1024, RELOCATION_BYTES = 8 + RELOCATION_SYMBOL_BYTES };
enum { MAX_FIELDS = 32 };

enum { PATCH_TOKENS_MAGIC = 0x494E5443 };

struct patch_tokens_kernel {
    const char *name;
    struct reader code, surface_states, tokens;
};

/* Reads SProgramBinaryHeader, and passes over the program's own tokens. */
static bool patch_tokens_begin(struct reader *reader)
{
    bool has_magic = reader_uint(reader, 4) == PATCH_TOKENS_MAGIC;
    reader_take(reader, 20);
    reader_take(reader, reader_uint(reader, 4));
    return has_magic && !reader->overrun;
}

/* Reads an SKernelBinaryHeaderCommon and what it counts. False at the end. */
static bool patch_tokens_next(struct reader *reader, struct patch_tokens_kernel *kernel)
{
    enum { NAME, TOKENS, CODE, GENERAL_STATE, DYNAMIC_STATE, SURFACE_STATES, UNPADDED_CODE, SIZE_COUNT };
    uint32_t sizes[SIZE_COUNT];
    reader_take(reader, 12); /* a checksum and a hash */
    for (unsigned i = 0; i < SIZE_COUNT; i++)
        sizes[i] = reader_uint(reader, 4);
    kernel->name = reader_name(reader, sizes[NAME]);
    struct reader heap = reader_part(reader, sizes[CODE]);
    kernel->code = reader_part(&heap, sizes[UNPADDED_CODE]);
    reader_take(reader, (size_t)sizes[GENERAL_STATE] + sizes[DYNAMIC_STATE]);
    kernel->surface_states = reader_part(reader, sizes[SURFACE_STATES]);
    kernel->tokens = reader_part(reader, sizes[TOKENS]);
    return kernel->name && !reader->overrun;
}

struct loader {
    struct isa_program *program;
    struct isa_kernel *kernel;
    struct error ignored;
    struct reader binding_table;
    uint32_t states[ISA_MAX_ARGS]; /* the offset of each argument's surface state */
};

static uint32_t dword_at(struct reader reader, size_t index)
{
    reader_take(&reader, 4 * index);
    return reader_uint(&reader, 4);
}

static struct isa_arg *find_argument(struct loader *loader, struct reader token)
{
    struct isa_kernel *kernel = loader->kernel;
    uint32_t index = dword_at(token, 0);
    if (index >= ISA_MAX_ARGS)
        return NULL;
    for (; kernel->arg_count <= index; kernel->arg_count++)
        kernel->args[kernel->arg_count] = (struct isa_arg){"", "", .fixed_index = ISA_NO_INDEX};
    return &kernel->args[index];
}

static void read_surface(struct loader *loader, struct reader token, enum isa_arg_kind kind,
                         size_t state_dword)
{
    struct isa_arg *arg = find_argument(loader, token);
    if (arg) {
        arg->kind = kind;
        loader->states[arg - loader->kernel->args] = dword_at(token, state_dword);
    }
}

static void read_argument_name(struct loader *loader, struct reader token)
{
    struct isa_arg *arg = find_argument(loader, token);
    struct reader texts = token;
    reader_take(&texts, (size_t)6 * 4 + dword_at(token, 1) + dword_at(token, 2));
    const char *name = reader_name(&texts, dword_at(token, 3));
    if (arg && name)
        arg->name = name;
}

static void read_parameter(struct isa_kernel *kernel, struct reader token)
{
    uint32_t type = dword_at(token, 0);
    bool is_size = type == PARAMETER_LOCAL_SIZE || type == PARAMETER_ENQUEUED_LOCAL_SIZE;
    if ((is_size || type == PARAMETER_GLOBAL_OFFSET) && kernel->field_count < MAX_FIELDS)
        kernel->fields[kernel->field_count++] =
            (struct isa_field){is_size ? ISA_FIELD_GROUP_SIZE : ISA_FIELD_GLOBAL_OFFSET, dword_at(token, 2),
                               dword_at(token, 3), ISA_NO_INDEX, dword_at(token, 4)};
}

static void read_relocations(struct loader *loader, struct reader token)
{
    struct isa_blob *code = &loader->kernel->binaries->code;
    uint32_t count = reader_uint(&token, 4);
    count = MIN(count, reader_left(&token) / RELOCATION_BYTES);
    code->relocations =
        isa_program_allocate(loader->program, count, sizeof *code->relocations, &loader->ignored);
    for (code->relocation_count = 0; code->relocations && code->relocation_count < count;) {
        struct reader entry = reader_part(&token, RELOCATION_BYTES);
        code->relocations[code->relocation_count++] = (struct isa_relocation){
            dword_at(entry, 0) == RELOCATION_64 ? ISA_RELOCATION_64 : ISA_RELOCATION_LOW_32,
            dword_at(entry, 1)};
    }
}

static void read_token(struct loader *loader, uint32_t type, struct reader token, struct reader states)
{
    struct isa_kernel *kernel = loader->kernel;
    switch (type) {
    case TOKEN_BINDING_TABLE:
        reader_take(&states, dword_at(token, 0));
        loader->binding_table = reader_part(&states, (size_t)4 * dword_at(token, 1));
        break;
    case TOKEN_IMAGE: read_surface(loader, token, ISA_ARG_IMAGE, 2); break;
    case TOKEN_GLOBAL_BUFFER:
    case TOKEN_CONSTANT_BUFFER: read_surface(loader, token, ISA_ARG_BUFFER, 1); break;
    case TOKEN_PARAMETER: read_parameter(kernel, token); break;
    case TOKEN_THREAD_PAYLOAD: kernel->local_id_bytes = dword_at(token, 1) ? ISA_GRF_BYTES : 0; break;
    case TOKEN_ENVIRONMENT: kernel->simd_size = dword_at(token, 3); break;
    case TOKEN_ARGUMENT_INFO: read_argument_name(loader, token); break;
    case TOKEN_RELOCATION_TABLE: read_relocations(loader, token); break;
    default: break;
    }
}

/* An argument's index is that of the entry which points to its surface state. */
static void find_bindings(struct loader *loader)
{
    struct isa_kernel *kernel = loader->kernel;
    for (uint32_t arg = 0; arg < kernel->arg_count; arg++)
        for (size_t index = 0; index < loader->binding_table.size / 4; index++)
            if (kernel->args[arg].kind != ISA_ARG_VALUE &&
                dword_at(loader->binding_table, index) == loader->states[arg])
                kernel->args[arg].fixed_index = (int32_t)index;
}

static bool read_kernel(struct isa_program *program, struct patch_tokens_kernel *given,
                        struct isa_kernel *kernel)
{
    struct loader loader = {program, kernel};
    *kernel = (struct isa_kernel){
        .name = given->name,
        .binaries = isa_program_allocate(program, 1, sizeof *kernel->binaries, &loader.ignored),
        .args = isa_program_allocate(program, ISA_MAX_ARGS, sizeof *kernel->args, &loader.ignored),
        .fields = isa_program_allocate(program, MAX_FIELDS, sizeof *kernel->fields, &loader.ignored),
        .binary_count = 1};
    if (!kernel->binaries || !kernel->args || !kernel->fields)
        return false;
    kernel->binaries->code = (struct isa_blob){given->code.bytes, (uint32_t)given->code.size};
    while (reader_left(&given->tokens)) {
        uint32_t type = reader_uint(&given->tokens, 4), size = reader_uint(&given->tokens, 4);
        read_token(&loader, type, reader_part(&given->tokens, size - TOKEN_HEADER_BYTES),
                   given->surface_states);
    }
    find_bindings(&loader);
    return true;
}

static bool read_kernels(struct isa_program *program, struct reader reader)
{
    struct patch_tokens_kernel kernel;
    struct error ignored;
    size_t count = 0;
    if (!patch_tokens_begin(&reader))
        return false;
    for (struct reader counter = reader; patch_tokens_next(&counter, &kernel);)
        count++;
    if (!(program->kernels = isa_program_allocate(program, count, sizeof *program->kernels, &ignored)))
        return false;
    while (patch_tokens_next(&reader, &kernel))
        if (!read_kernel(program, &kernel, &program->kernels[program->kernel_count++]))
            return false;
    return true;
}

static bool load(struct isa_program *program, const void *bytes, size_t size)
{
    struct error ignored;
    char *copy = (char *)isa_program_copy_string(program, bytes, size, &ignored);
    if (!copy)
        return false;
    if (read_kernels(program, (struct reader){(const uint8_t *)copy, size}))
        return true;
    Elf *elf = elf_memory(copy, size);
    const Elf_Data *binary = elf_section_data(elf, BINARY_SECTION),
                   *debug = elf_section_data(elf, DEBUG_SECTION);
    bool is_loaded =
        binary && binary->d_buf && read_kernels(program, (struct reader){binary->d_buf, binary->d_size});
    if (is_loaded && debug && debug->d_buf)
        kernels_debug_load(program, debug->d_buf, debug->d_size, &ignored);
    elf_end(elf);
    return is_loaded;
}

struct isa_program *patch_tokens_load(const void *bytes, size_t size)
{
    struct isa_program *program = calloc(1, sizeof *program);
    if (program && load(program, bytes, size))
        return program;
    isa_program_free(program);
    return NULL;
}
