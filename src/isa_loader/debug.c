/* An OpenCL kernel's arguments are named by binding table index. A CM kernel's indexes change with each
 * enqueue, so its arguments are named by the payload dword that holds the index. */
#include "isa_loader/debug.h"

#include <string.h>

static void name_binding(struct isa_debug *out, uint32_t index, const char *name)
{
    out->bindings[index] = name;
    out->debug.binding_count = MAX(out->debug.binding_count, index + 1);
}

static void locate_vector(const struct isa_kernel *kernel, const struct isa_field *field, uint16_t at[3])
{
    for (uint32_t dword = 0; dword < field->size / 4 && field->source_offset / 4 + dword < 3; dword++)
        at[field->source_offset / 4 + dword] =
            (uint16_t)((field->offset - kernel->payload_start) / 4 + dword + 1);
}

void isa_describe_kernel(const struct isa_program *program, const struct isa_kernel *kernel,
                         const struct isa_blob *code, struct isa_debug *out)
{
    struct work_item_layout *items = &out->debug.work_items;
    *out = (struct isa_debug){{out->bindings, 0, code->lines, code->line_count, program->source}};
    items->simd_size = (uint8_t)kernel->simd_size;
    items->has_local_ids = kernel->local_id_bytes;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        const struct isa_arg *arg = &kernel->args[i];
        if ((arg->kind == ISA_ARG_BUFFER || arg->kind == ISA_ARG_IMAGE) &&
            (size_t)arg->fixed_index < KERNEL_DEBUG_TABLE_BINDINGS)
            name_binding(out, (uint32_t)arg->fixed_index,
                         *arg->name ? arg->name : isa_arg_label(kernel, i, out->numbers[i]));
    }
    for (const struct isa_field *field = kernel->fields; field < kernel->fields + kernel->field_count;
         field++) {
        for (uint32_t at = 0; field->kind == ISA_FIELD_BINDING_INDEX && at < field->size; at += 4)
            name_binding(out, KERNEL_DEBUG_TABLE_BINDINGS + (field->offset + at) / 4,
                         isa_arg_label(kernel, (uint32_t)field->arg, out->numbers[field->arg]));
        if (field->kind == ISA_FIELD_GLOBAL_OFFSET)
            locate_vector(kernel, field, items->offset_at);
        if (field->kind == ISA_FIELD_GROUP_SIZE)
            locate_vector(kernel, field,
                          items->group_size_at[items->group_size_at[0][field->source_offset / 4 % 3] != 0]);
    }
}

bool isa_program_keep_source(struct isa_program *program, struct source_text source, struct error *error)
{
    program->source =
        (struct source_text){isa_program_copy_string(program, source.file, strlen(source.file), error),
                             isa_program_copy_string(program, source.text, source.size, error), source.size};
    return program->source.file && program->source.text;
}
