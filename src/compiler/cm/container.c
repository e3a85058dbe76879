/* The back end's own container cannot be kept. Its writer of vISA leaves out an instruction's last operands
 * (IGC 1.0.12504, CBinaryCISAEmitter::emitCisaInst()), so the rest of each body holds whatever was on its
 * heap. Each body is therefore cut off after its tables. */
#include "compiler/cm/container.h"

#include "compiler/cm/memory.h"
#include "isa_loader/cisa_bundle.h"

#include <string.h>

/* In a container of version 4.1. */
enum {
    FILE_FIELD_BYTES = 12,   /* magic, version, and the counts of kernels, variables and functions */
    KERNEL_FIELD_BYTES = 28, /* of an entry with one binary, less its name */
    INPUT_BYTES = 9,
};

static void put(FILE *out, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        fputc((int)(value >> 8 * i & 0xFF), out);
}

static void put_text(FILE *out, const char *text)
{
    fwrite(text, strlen(text) + 1, 1, out);
}

static void put_sized(FILE *out, struct bytes bytes)
{
    put(out, bytes.size, 4);
    fwrite(bytes.data, 1, bytes.size, out);
}

/* Returns where the next kernel's parts begin. */
static size_t put_entry(FILE *out, const struct isa_kernel *kernel, size_t body_at)
{
    size_t code_at = body_at + kernel->cisa_tables.size;
    put(out, strlen(kernel->name), 2);
    fputs(kernel->name, out);
    put(out, body_at, 4);
    put(out, kernel->cisa_tables.size, 4);
    put(out, body_at + kernel->cisa_tables.inputs_at, 4);
    put(out, 0, 4); /* no relocations of variables or functions */
    put(out, 1, 1);
    put(out, kernel->binaries->platform, 1);
    put(out, code_at, 4);
    put(out, kernel->binaries->code.size, 4);
    return code_at + kernel->binaries->code.size;
}

static void put_body(FILE *out, const struct isa_kernel *kernel)
{
    struct reader tables = {kernel->cisa_tables.bytes, kernel->cisa_tables.size,
                            kernel->cisa_tables.inputs_at};
    reader_take(&tables, (size_t)reader_uint(&tables, 4) * INPUT_BYTES);
    fwrite(tables.bytes, 1, tables.at, out);
    put(out, 0, 4); /* the size of the vISA */
    reader_take(&tables, 4);
    fwrite(tables.bytes + tables.at, 1, reader_left(&tables), out);
}

static void put_container(FILE *out, const struct isa_program *program)
{
    const struct isa_kernel *kernels = program->kernels, *end = kernels + program->kernel_count;
    size_t at = FILE_FIELD_BYTES;
    for (const struct isa_kernel *kernel = kernels; kernel < end; kernel++)
        at += KERNEL_FIELD_BYTES + strlen(kernel->name);
    fputs(CISA_MAGIC, out);
    put(out, program->version_major, 1);
    put(out, program->version_minor, 1);
    put(out, program->kernel_count, 2);
    for (const struct isa_kernel *kernel = kernels; kernel < end; kernel++)
        at = put_entry(out, kernel, at);
    put(out, 0, 4); /* no variables or functions at file scope */
    for (const struct isa_kernel *kernel = kernels; kernel < end; kernel++) {
        put_body(out, kernel);
        fwrite(kernel->binaries->code.bytes, 1, kernel->binaries->code.size, out);
    }
}

static struct bytes kernel_note(const struct isa_kernel *kernel)
{
    struct bytes note;
    FILE *out = begin_stream(&note);
    put(out, kernel->scratch_bytes, 4);
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        put_text(out, kernel->args[i].name);
        put_text(out, kernel->args[i].type_name);
    }
    const struct isa_blob *code = &kernel->binaries->code;
    put(out, code->line_count, 4);
    for (uint32_t i = 0; i < code->line_count; i++) {
        put(out, code->lines[i].offset, 4);
        put(out, code->lines[i].line, 4);
        put_text(out, i && !strcmp(code->lines[i].file, code->lines[i - 1].file) ? "" : code->lines[i].file);
    }
    end_stream(out);
    return note;
}

struct bytes container_write(const struct isa_program *program, bool is_last)
{
    struct bytes notes, whole;
    FILE *out = begin_stream(&notes);
    put(out, is_last, 1);
    for (uint32_t i = 0; i < program->kernel_count; i++)
        put_sized(out, kernel_note(&program->kernels[i]));
    end_stream(out);

    out = begin_stream(&whole);
    put_container(out, program);
    fputs(CISA_NOTES_MAGIC, out);
    put_sized(out, notes);
    end_stream(out);
    return whole;
}
