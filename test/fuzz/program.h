/* What holds for any program that loads, whatever its container. */
#pragma once

#include "isa_loader/program.h"

#include <stdlib.h>
#include <string.h>

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

static inline void check_blob(const struct isa_program *program, const struct isa_blob *blob)
{
    require(!blob->bytes ||
            (blob->bytes >= program->bytes && blob->bytes + blob->size <= program->bytes + program->size));
    for (uint32_t i = 0; i < blob->relocation_count; i++) {
        const struct isa_relocation *relocation = &blob->relocations[i];
        require(relocation->segment < program->segment_count &&
                relocation->offset + (relocation->kind == ISA_RELOCATION_64 ? 8 : 4) <= blob->size);
    }
    for (uint32_t i = 0; i < blob->line_count; i++)
        require(strlen(blob->lines[i].file) < program->size &&
                (!i || blob->lines[i - 1].offset <= blob->lines[i].offset));
}

static inline void check_kernel(const struct isa_program *program, const struct isa_kernel *kernel)
{
    require(kernel->payload_end <= ISA_REGISTER_FILE_BYTES && strlen(kernel->name) < program->size);
    for (const struct isa_field *field = kernel->fields; field < kernel->fields + kernel->field_count;
         field++)
        require(field->offset >= kernel->payload_start &&
                field->offset + field->size <= kernel->payload_end &&
                field->arg < (int32_t)kernel->arg_count);
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        require(strlen(kernel->args[i].name) < program->size);
    for (uint32_t i = 0; i < kernel->binary_count; i++)
        check_blob(program, &kernel->binaries[i].code);
}

static inline void load_and_check(const uint8_t *data, size_t size)
{
    struct isa_program *program = isa_program_load(data, size, &(struct error){0});
    if (!program)
        return;
    for (uint32_t i = 0; i < program->kernel_count; i++)
        check_kernel(program, &program->kernels[i]);
    for (uint32_t i = 0; i < program->segment_count; i++)
        check_blob(program, &program->segments[i].contents);
    isa_program_require(program, gen_at(0), &(struct error){0});
    isa_program_free(program);
}
