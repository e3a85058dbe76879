/* Each container of a bundle becomes a variant of the program. */
#include "isa_loader/cisa_bundle.h"

#include <string.h>

enum { MAX_VARIANTS = 16, MIN_LINE_ROW_BYTES = 9 };

static struct reader read_sized(struct reader *reader)
{
    uint32_t size = reader_uint(reader, 4);
    const uint8_t *bytes = reader_take(reader, size);
    return (struct reader){bytes ? bytes : reader->bytes, bytes ? size : 0, .overrun = reader->overrun};
}

static const char *read_text(struct reader *reader)
{
    size_t length = strnlen((const char *)reader->bytes + reader->at, reader_left(reader));
    const uint8_t *text = reader_take(reader, length + 1);
    return text ? (const char *)text : "";
}

/* Returns false if no notes follow. */
static bool take_notes(struct reader *file, struct reader *notes, bool *is_last)
{
    size_t length = strlen(CISA_NOTES_MAGIC);
    if (reader_left(file) < length || memcmp(file->bytes + file->at, CISA_NOTES_MAGIC, length) != 0)
        return false;
    reader_take(file, length);
    *notes = read_sized(file);
    *is_last = reader_uint(notes, 1);
    return true;
}

static bool read_lines(struct isa_program *program, struct reader *note, struct isa_blob *code,
                       struct error *error)
{
    uint32_t count = reader_uint(note, 4);
    if (count > reader_left(note) / MIN_LINE_ROW_BYTES)
        return error_set(error, "its line table passes the end of its note");
    struct source_line *rows = isa_program_allocate(program, count, sizeof *rows, error);
    for (uint32_t i = 0; rows && i < count; i++) {
        rows[i].offset = reader_uint(note, 4);
        rows[i].line = reader_uint(note, 4);
        const char *file = read_text(note);
        rows[i].file = *file || !i ? file : rows[i - 1].file;
    }
    code->lines = rows;
    code->line_count = count;
    return rows;
}

static bool apply_note(struct isa_program *program, struct reader note, struct isa_kernel *kernel,
                       struct error *error)
{
    if (kernel->binary_count != 1)
        return error_set(error, "it has notes, and so must have one binary, not %u", kernel->binary_count);
    kernel->scratch_bytes = reader_uint(&note, 4);
    if (kernel->scratch_bytes > ISA_MAX_SCRATCH_BYTES)
        return error_set(error, "it asks for %u bytes of scratch memory", kernel->scratch_bytes);
    kernel->has_source_names = true;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        kernel->args[i].name = read_text(&note);
        kernel->args[i].type_name = read_text(&note);
    }
    return read_lines(program, &note, &kernel->binaries->code, error) &&
           (!note.overrun || error_set(error, "its note is truncated"));
}

static const struct isa_kernel *find_namesake(const struct isa_variant *variant, const char *name,
                                              uint32_t likely)
{
    for (uint32_t i = 0; i < variant->kernel_count; i++) {
        const struct isa_kernel *kernel = &variant->kernels[(likely + i) % variant->kernel_count];
        if (!strcmp(kernel->name, name))
            return kernel;
    }
    return NULL;
}

/* A kernel's own binary stays its first. */
static bool share_binaries(struct isa_program *program, const struct isa_variant *variant,
                           struct error *error)
{
    for (uint32_t k = 0; k < variant->kernel_count; k++) {
        struct isa_kernel *kernel = &variant->kernels[k];
        struct isa_binary *all = isa_program_allocate(program, program->variant_count, sizeof *all, error);
        if (!all)
            return false;
        all[0] = kernel->binaries[0];
        for (uint32_t v = 0; v < program->variant_count; v++) {
            const struct isa_kernel *other = find_namesake(&program->variants[v], kernel->name, k);
            if (other && &program->variants[v] != variant)
                all[kernel->binary_count++] = other->binaries[0];
        }
        kernel->binaries = all;
    }
    return true;
}

static bool load_variant(struct isa_program *program, struct reader *file, bool *is_last, struct error *error)
{
    if (program->variant_count == MAX_VARIANTS)
        return error_set(error, "the CISA program is for more than %d platforms", MAX_VARIANTS);
    struct isa_variant *variant = &program->variants[program->variant_count++];
    struct reader notes;
    if (!cisa_load_container(program, file, variant, error))
        return false;
    if (!take_notes(file, &notes, is_last)) {
        *is_last = true;
        return program->variant_count == 1 ||
               error_set(error, "the CISA program is truncated before its notes");
    }
    if (notes.overrun)
        return error_set(error, "the CISA program is truncated in its notes");
    for (uint32_t i = 0; i < variant->kernel_count; i++)
        if (!apply_note(program, read_sized(&notes), &variant->kernels[i], error))
            return error_wrap(error, "kernel %s", variant->kernels[i].name);
    return true;
}

bool cisa_load(struct isa_program *program, struct error *error)
{
    struct reader file = {program->bytes, program->size};
    if (!(program->variants = isa_program_allocate(program, MAX_VARIANTS, sizeof *program->variants, error)))
        return false;
    for (bool is_last = false; !is_last;)
        if (!load_variant(program, &file, &is_last, error))
            return false;
    for (uint32_t i = 0; program->variant_count > 1 && i < program->variant_count; i++)
        if (!share_binaries(program, &program->variants[i], error))
            return false;
    program->format = ISA_FORMAT_CISA;
    program->kernels = program->variants[0].kernels;
    program->kernel_count = program->variants[0].kernel_count;
    return true;
}

static bool skip_program(struct reader *file)
{
    struct reader notes;
    for (bool is_last = false; !is_last;) {
        if (!cisa_skip_container(file))
            return false;
        if (!take_notes(file, &notes, &is_last))
            break;
    }
    return !file->overrun;
}

bool cisa_find(const uint8_t *bytes, size_t size, size_t *offset, size_t *length)
{
    for (size_t at = *offset; at < size; at++) {
        const uint8_t *magic = memmem(bytes + at, size - at, CISA_MAGIC, strlen(CISA_MAGIC));
        if (!magic)
            break;
        at = (size_t)(magic - bytes);
        struct reader file = {magic, MIN(size - at, ISA_MAX_PROGRAM_BYTES)};
        if (skip_program(&file)) {
            *offset = at;
            *length = file.at;
            return true;
        }
    }
    return false;
}
