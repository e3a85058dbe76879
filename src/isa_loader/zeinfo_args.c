/* Joins three lists of .ze_info into a kernel's arguments and payload fields: args_info has the declarations,
 * payload_arguments says what the code expects in which registers, and binding_table_indices where it expects
 * its surfaces. */
#include "isa_loader/zeinfo_args.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PAYLOAD_ENTRIES = 4096,
    MAX_VALUE_BYTES = 64 << 10,
    MAX_BINDING = 239,
    MAX_LOCAL_ALIGNMENT = 64 << 10,
    NO_ARG = -1,
};

static const struct field_type {
    const char *name;
    enum isa_field_kind kind;
    int arg_kind; /* that of the argument which it is made from */
    uint32_t most_bytes;
} field_types[] = {
    {"global_id_offset", ISA_FIELD_GLOBAL_OFFSET, NO_ARG, 12},
    {"local_size", ISA_FIELD_GROUP_SIZE, NO_ARG, 12},
    {"enqueued_local_size", ISA_FIELD_GROUP_SIZE, NO_ARG, 12},
    {"global_size", ISA_FIELD_GLOBAL_SIZE, NO_ARG, 12},
    {"group_count", ISA_FIELD_GROUP_COUNT, NO_ARG, 12},
    {"work_dimensions", ISA_FIELD_WORK_DIMENSIONS, NO_ARG, 4},
    {"private_base_stateless", ISA_FIELD_PRIVATE_ADDRESS, NO_ARG, 8},
    {"printf_buffer", ISA_FIELD_PRINTF_ADDRESS, NO_ARG, 8},
    {"const_base", ISA_FIELD_CONSTANTS_ADDRESS, NO_ARG, 8},
    {"global_base", ISA_FIELD_GLOBALS_ADDRESS, NO_ARG, 8},
    {"implicit_arg_buffer", ISA_FIELD_IMPLICIT_ARGS_ADDRESS, NO_ARG, 8},
    {"arg_byvalue", ISA_FIELD_VALUE, ISA_ARG_VALUE, ISA_REGISTER_FILE_BYTES},
    {"buffer_address", ISA_FIELD_BUFFER_ADDRESS, ISA_ARG_BUFFER, 8},
    {"buffer_offset", ISA_FIELD_BUFFER_OFFSET, ISA_ARG_BUFFER, 4},
    {"buffer_size", ISA_FIELD_BUFFER_SIZE, ISA_ARG_BUFFER, 8},
    {"image_width", ISA_FIELD_IMAGE_WIDTH, ISA_ARG_IMAGE, 4},
    {"image_height", ISA_FIELD_IMAGE_HEIGHT, ISA_ARG_IMAGE, 4},
    {"image_depth", ISA_FIELD_IMAGE_DEPTH, ISA_ARG_IMAGE, 4},
    {"image_array_size", ISA_FIELD_IMAGE_ARRAY_SIZE, ISA_ARG_IMAGE, 4},
    {"image_channel_order", ISA_FIELD_IMAGE_CHANNEL_ORDER, ISA_ARG_IMAGE, 4},
    {"image_channel_data_type", ISA_FIELD_IMAGE_CHANNEL_TYPE, ISA_ARG_IMAGE, 4},
    {"sampler_address", ISA_FIELD_SAMPLER_ADDRESS, ISA_ARG_SAMPLER, 4},
    {"sampler_normalized", ISA_FIELD_SAMPLER_NORMALIZED, ISA_ARG_SAMPLER, 4},
    {"sampler_snap_wa", ISA_FIELD_SAMPLER_SNAP, ISA_ARG_SAMPLER, 4},
    /* These two stand for arg_bypointer with that addrmode. */
    {"stateless", ISA_FIELD_BUFFER_ADDRESS, ISA_ARG_BUFFER, 8},
    {"slm", ISA_FIELD_LOCAL_OFFSET, ISA_ARG_LOCAL, 8},
};

struct reader {
    struct document *document;
    struct isa_program *program;
    struct isa_kernel *kernel;
    bool kind_is_fixed[ISA_MAX_ARGS]; /* by the payload, which outranks the declaration */
};

static uint32_t count_args(struct document *document, const yaml_node_t *list, const char *key,
                           uint32_t count)
{
    for (uint32_t i = 0; i < document_length(list); i++) {
        const yaml_node_t *index = document_find(document, document_item(document, list, i), key);
        uint32_t needed =
            index ? document_to_number(document, index, "an argument's index", ISA_MAX_ARGS - 1) + 1 : 0;
        count = MAX(count, needed);
    }
    return count;
}

static void classify_declaration(struct document *document, const yaml_node_t *node, struct isa_arg *arg)
{
    const char *space = document_text(document, node, "address_qualifier");
    const char *access = document_text(document, node, "access_qualifier");
    if (!strncmp(access, "__", 2)) {
        arg->kind = ISA_ARG_IMAGE;
        arg->access = !strcmp(access, "__read_only")    ? ISA_ACCESS_READ
                      : !strcmp(access, "__write_only") ? ISA_ACCESS_WRITE
                                                        : ISA_ACCESS_READ_WRITE;
    } else if (!strcmp(space, "__global") || !strcmp(space, "__constant")) {
        arg->kind = ISA_ARG_BUFFER;
        if (!strcmp(space, "__constant") || strstr(document_text(document, node, "type_qualifiers"), "const"))
            arg->access = ISA_ACCESS_READ;
    } else if (!strcmp(space, "__local")) {
        arg->kind = ISA_ARG_LOCAL;
    } else if (!strcmp(arg->type_name, "sampler_t")) {
        arg->kind = ISA_ARG_SAMPLER;
    }
}

/* The type reads "float4;16": its name, then its size. */
static bool read_declaration(struct reader *reader, const yaml_node_t *node)
{
    struct document *document = reader->document;
    const char *name = document_text(document, node, "name"),
               *type = document_text(document, node, "type_name");
    const char *size = strrchr(type, ';');
    uint32_t index = document_number(document, node, "index", ISA_MAX_ARGS - 1);
    if (index >= reader->kernel->arg_count)
        return document_fail(document, node, "an argument has no index");

    struct isa_arg *arg = &reader->kernel->args[index];
    arg->name = isa_program_copy_string(reader->program, name, strlen(name), document->error);
    arg->type_name = isa_program_copy_string(reader->program, type,
                                             size ? (size_t)(size - type) : strlen(type), document->error);
    if (!arg->name || !arg->type_name)
        return false;
    classify_declaration(document, node, arg);
    unsigned long bytes = size && arg->kind == ISA_ARG_VALUE ? strtoul(size + 1, NULL, 10) : 0;
    arg->size = (uint32_t)bytes;
    return bytes <= MAX_VALUE_BYTES ||
           document_fail(document, node, "argument %u has more than %d bytes", index, MAX_VALUE_BYTES);
}

/* The argument that an entry names, which must be of this kind wherever it is named. */
static struct isa_arg *claim_arg(struct reader *reader, const yaml_node_t *node, enum isa_arg_kind kind)
{
    uint32_t index = document_number(reader->document, node, "arg_index", ISA_MAX_ARGS - 1);
    if (index >= reader->kernel->arg_count ||
        (reader->kind_is_fixed[index] && reader->kernel->args[index].kind != kind)) {
        document_fail(reader->document, node, "argument %u is missing, or is used as two kinds", index);
        return NULL;
    }
    struct isa_arg *arg = &reader->kernel->args[index];
    reader->kind_is_fixed[index] = true;
    arg->kind = kind;
    if (kind != ISA_ARG_VALUE)
        arg->size = 0;
    if (document_is(reader->document, node, "access_type", "readonly"))
        arg->access = ISA_ACCESS_READ;
    if (document_is(reader->document, node, "access_type", "writeonly"))
        arg->access = ISA_ACCESS_WRITE;
    return arg;
}

static bool read_stateful(struct reader *reader, const yaml_node_t *node)
{
    struct document *document = reader->document;
    const char *space = document_text(document, node, "addrspace");
    bool is_sampler = !strcmp(space, "sampler");
    struct isa_arg *arg = claim_arg(reader, node,
                                    is_sampler                ? ISA_ARG_SAMPLER
                                    : !strcmp(space, "image") ? ISA_ARG_IMAGE
                                                              : ISA_ARG_BUFFER);
    if (!arg)
        return false;
    if (is_sampler)
        arg->fixed_index = (int32_t)document_number(document, node, "sampler_index", ZEINFO_MAX_SAMPLER);
    static const char *const shapes[] = {"image_2d", "image_3d", "image_1d", "image_1d_array",
                                         "image_2d_array"};
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
        if (document_is(document, node, "image_type", shapes[i]))
            arg->image_shape = i;
    arg->media_block = document_is(document, node, "image_type", "image_2d_media_block");
    return true;
}

static bool attach_arg(struct reader *reader, const yaml_node_t *node, enum isa_arg_kind kind,
                       struct isa_field *field)
{
    struct document *document = reader->document;
    struct isa_arg *arg = claim_arg(reader, node, kind);
    if (!arg)
        return false;
    field->arg = (int32_t)(arg - reader->kernel->args);
    if (kind == ISA_ARG_LOCAL) {
        uint32_t alignment = document_number(document, node, "slm_alignment", MAX_LOCAL_ALIGNMENT);
        arg->local_alignment = MAX(alignment, 1);
        return !(alignment & (alignment - 1)) ||
               document_fail(document, node, "slm_alignment is no power of two");
    }
    if (kind != ISA_ARG_VALUE)
        return true;
    field->source_offset = document_number(document, node, "source_offset", MAX_VALUE_BYTES);
    /* Without a declaration, the pieces are all that tells a value's size. */
    if (!*arg->type_name)
        arg->size = MAX(arg->size, field->source_offset + field->size);
    return field->source_offset < arg->size ||
           document_fail(document, node, "a piece starts beyond the %u bytes of argument %d", arg->size,
                         field->arg);
}

/* Beside a segment's address, or in place of it, the code may use a surface that covers the segment. */
static bool read_segment_binding(struct reader *reader, const yaml_node_t *node, enum isa_segment_kind kind)
{
    struct isa_kernel *kernel = reader->kernel;
    if (!document_find(reader->document, node, "bti_value"))
        return true;
    if (kernel->segment_binding_count == ARRAY_SIZE(kernel->segment_bindings))
        return document_fail(reader->document, node, "the program's data is bound more than twice");
    kernel->segment_bindings[kernel->segment_binding_count++] =
        (struct isa_segment_binding){kind, document_number(reader->document, node, "bti_value", MAX_BINDING)};
    return true;
}

/* A field may be empty, as where a surface stands in for an address, or may leave out whole dimensions. */
static bool cuts_its_value(const struct isa_field *field)
{
    switch (field->kind) {
    case ISA_FIELD_VALUE: return false; /* an argument comes in pieces */
    case ISA_FIELD_IMPLICIT_ARGS_ADDRESS: return field->size != sizeof(uint64_t);
    case ISA_FIELD_BUFFER_ADDRESS:
    case ISA_FIELD_PRIVATE_ADDRESS:
    case ISA_FIELD_PRINTF_ADDRESS:
    case ISA_FIELD_CONSTANTS_ADDRESS:
    case ISA_FIELD_GLOBALS_ADDRESS: return field->size % sizeof(uint64_t);
    default: return field->size % sizeof(uint32_t);
    }
}

static bool read_field(struct reader *reader, const yaml_node_t *node)
{
    struct document *document = reader->document;
    struct isa_kernel *kernel = reader->kernel;
    const char *name = document_text(document, node, "arg_type");
    if (!strcmp(name, "arg_bypointer") || document_is(document, node, "addrmode", "bindless"))
        name = document_text(document, node, "addrmode");
    if (!strcmp(name, "stateful"))
        return read_stateful(reader, node);

    const struct field_type *type = field_types;
    while (strcmp(type->name, name) != 0)
        if (++type == field_types + ARRAY_SIZE(field_types))
            return document_fail(document, node, "the payload argument \"%.60s\" is not implemented", name);

    struct isa_field *field = &kernel->fields[kernel->field_count++];
    *field = (struct isa_field){
        .kind = type->kind,
        .offset = kernel->payload_start + document_number(document, node, "offset", ISA_REGISTER_FILE_BYTES),
        .size = document_number(document, node, "size", type->most_bytes),
        .arg = ISA_NO_INDEX,
    };
    if (field->offset + field->size > ISA_REGISTER_FILE_BYTES)
        return document_fail(document, node, "%s lies beyond the register file", name);
    if (cuts_its_value(field))
        return document_fail(document, node, "%s has %u bytes, which would cut its value", name, field->size);
    kernel->payload_end = MAX(kernel->payload_end, ALIGN_UP(field->offset + field->size, ISA_GRF_BYTES));
    if (type->kind == ISA_FIELD_CONSTANTS_ADDRESS)
        return read_segment_binding(reader, node, ISA_SEGMENT_CONSTANT);
    if (type->kind == ISA_FIELD_GLOBALS_ADDRESS)
        return read_segment_binding(reader, node, ISA_SEGMENT_GLOBAL);
    return type->arg_kind == NO_ARG || attach_arg(reader, node, type->arg_kind, field);
}

static bool read_binding(struct reader *reader, const yaml_node_t *node)
{
    const struct isa_kernel *kernel = reader->kernel;
    uint32_t index = document_number(reader->document, node, "arg_index", ISA_MAX_ARGS - 1);
    if (index >= kernel->arg_count ||
        (kernel->args[index].kind != ISA_ARG_BUFFER && kernel->args[index].kind != ISA_ARG_IMAGE))
        return document_fail(reader->document, node, "argument %u has a binding but is no buffer or image",
                             index);
    kernel->args[index].fixed_index =
        (int32_t)document_number(reader->document, node, "bti_value", MAX_BINDING);
    return true;
}

/* Newer compilers give no binding to a buffer that the code reaches only by its address. It gets a spare one
 * all the same, which the code never uses: the binding table is where the checker learns a buffer's size and
 * name. */
static void bind_addressed_buffers(struct isa_kernel *kernel)
{
    int32_t spare = 0;
    for (uint32_t i = 0; i < kernel->segment_binding_count; i++)
        spare = MAX(spare, (int32_t)kernel->segment_bindings[i].index + 1);
    struct isa_arg *end = kernel->args + kernel->arg_count;
    for (const struct isa_arg *arg = kernel->args; arg < end; arg++)
        if (arg->kind == ISA_ARG_BUFFER || arg->kind == ISA_ARG_IMAGE)
            spare = MAX(spare, arg->fixed_index + 1);
    for (struct isa_arg *arg = kernel->args; arg < end && spare <= MAX_BINDING; arg++)
        if (arg->kind == ISA_ARG_BUFFER && arg->fixed_index == ISA_NO_INDEX)
            arg->fixed_index = spare++;
}

static bool read_local_ids(struct reader *reader, const yaml_node_t *node)
{
    struct document *document = reader->document;
    struct isa_kernel *kernel = reader->kernel;
    kernel->local_id_bytes = 3 * ALIGN_UP(kernel->simd_size * 2, ISA_GRF_BYTES);
    if (document_is(document, node, "arg_type", "local_id") &&
        !document_number(document, node, "offset", UINT32_MAX) &&
        document_number(document, node, "size", UINT32_MAX) == kernel->local_id_bytes)
        return true;
    return document_fail(document, node, "a thread's own payload must be local_id, %u bytes at offset 0",
                         kernel->local_id_bytes);
}

static bool read_each(struct reader *reader, const yaml_node_t *list,
                      bool (*read)(struct reader *, const yaml_node_t *))
{
    for (uint32_t i = 0; i < document_length(list); i++)
        if (!read(reader, document_item(reader->document, list, i)))
            return false;
    return !reader->document->failed;
}

bool zeinfo_read_args(struct document *document, const yaml_node_t *node, const yaml_node_t *misc,
                      struct isa_program *program, struct isa_kernel *kernel)
{
    struct reader reader = {document, program, kernel};
    const yaml_node_t *declarations = document_list(document, misc, "args_info", ISA_MAX_ARGS);
    const yaml_node_t *payload = document_list(document, node, "payload_arguments", MAX_PAYLOAD_ENTRIES);
    if (!read_each(&reader, document_list(document, node, "per_thread_payload_arguments", 1), read_local_ids))
        return false;
    /* r1 is set aside for the local ids even when there are none. */
    kernel->payload_start = kernel->payload_end = ISA_GRF_BYTES + MAX(kernel->local_id_bytes, ISA_GRF_BYTES);

    kernel->arg_count =
        count_args(document, payload, "arg_index", count_args(document, declarations, "index", 0));
    kernel->args = isa_program_allocate(program, kernel->arg_count, sizeof *kernel->args, document->error);
    kernel->fields =
        isa_program_allocate(program, document_length(payload), sizeof *kernel->fields, document->error);
    if (!kernel->args || !kernel->fields)
        return false;
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        kernel->args[i] =
            (struct isa_arg){.name = "", .type_name = "", .fixed_index = ISA_NO_INDEX, .local_alignment = 1};
    const yaml_node_t *bindings = document_list(document, node, "binding_table_indices", ISA_MAX_ARGS);
    if (!read_each(&reader, declarations, read_declaration) || !read_each(&reader, payload, read_field) ||
        !read_each(&reader, bindings, read_binding))
        return false;
    bind_addressed_buffers(kernel);
    return true;
}
