/* A CISA kernel's body, up to its vISA instructions: the declarations, inputs and attributes. */
#include "isa_loader/cisa.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define INPUT_CLASS_MASK 3u
#define INPUT_PSEUDO 0x80u /* this input and those after it are not the runtime's business */

enum input_class { INPUT_VALUE, INPUT_SAMPLER, INPUT_SURFACE, INPUT_VME };

static const struct {
    enum isa_arg_kind arg;
    enum isa_field_kind field;
    uint32_t first_id; /* the ids before it are predefined */
} input_classes[] = {
    [INPUT_VALUE] = {ISA_ARG_VALUE, ISA_FIELD_VALUE, 32},
    [INPUT_SAMPLER] = {ISA_ARG_SAMPLER, ISA_FIELD_SAMPLER_INDEX, 0},
    [INPUT_SURFACE] = {ISA_ARG_SURFACE, ISA_FIELD_BINDING_INDEX, 6},
    [INPUT_VME] = {ISA_ARG_VME, ISA_FIELD_BINDING_INDEX, 0},
};

static const struct {
    uint8_t kind;
    enum isa_field_kind field;
    uint32_t max_size;
} implicit_inputs[] = {
    {0x08, ISA_FIELD_GROUP_SIZE, 12},      {0x10, ISA_FIELD_GROUP_COUNT, 12},
    {0x18, ISA_FIELD_LOCAL_ID, 12},        {0x20, ISA_FIELD_DEPENDENCY_VECTORS, 16},
    {0x2A, ISA_FIELD_SCOREBOARD_INDEX, 4}, {0x30, ISA_FIELD_DEPENDENCY_COUNT, 4},
};

struct declaration {
    const char *name, *type_name;
};

struct declarations {
    struct declaration *items;
    uint32_t count;
};

struct body {
    struct reader reader;
    struct isa_program *program;
    struct isa_kernel *kernel;
    struct error *error;
    unsigned version, index_bytes;
    const char **strings;
    uint32_t string_count;
    struct declarations declared[ARRAY_SIZE(input_classes)];
};

static bool cut_short(struct body *body)
{
    return error_set(body->error, "its tables pass the end of its body, at %zu bytes", body->reader.size);
}

/* Every entry of a table takes a byte at least, which bounds what a false count can make us allocate. */
static void *allocate_table(struct body *body, uint32_t count, size_t size)
{
    if (count > reader_left(&body->reader)) {
        cut_short(body);
        return NULL;
    }
    void *table = calloc(MAX(count, 1), size);
    if (!table)
        isa_out_of_memory(body->error);
    return table;
}

static bool read_strings(struct body *body)
{
    struct reader *reader = &body->reader;
    body->string_count = reader_uint(reader, body->index_bytes);
    if (!(body->strings = allocate_table(body, body->string_count, sizeof *body->strings)))
        return false;
    for (uint32_t i = 0; i < body->string_count && !reader->overrun; i++) {
        size_t length = strnlen((const char *)reader->bytes + reader->at, reader_left(reader));
        body->strings[i] = (const char *)reader_take(reader, length + 1);
    }
    return !reader->overrun || cut_short(body);
}

static bool read_name(struct body *body, const char **name)
{
    uint32_t index = reader_uint(&body->reader, body->index_bytes);
    *name = index < body->string_count ? body->strings[index] : "";
    if (body->reader.overrun)
        return cut_short(body);
    return index < body->string_count ||
           error_set(body->error, "a name is string %u, of %u", index, body->string_count);
}

static bool read_attribute(struct body *body, const char **name, struct reader *value)
{
    if (!read_name(body, name))
        return false;
    uint32_t size = reader_uint(&body->reader, 1);
    *value = (struct reader){reader_take(&body->reader, size), size};
    return !body->reader.overrun || cut_short(body);
}

static const char *variable_type_name(uint8_t properties)
{
    static const char *const names[16] = {"uint",   "int",   "ushort", "short", "uchar", "char",
                                          "double", "float", "",       "",      "bool",  "ulong",
                                          "",       "long",  "half",   ""};
    return names[properties & 15];
}

/* The tables share one layout: a name, `detail_bytes` of their own, attributes. `kept` may be NULL. */
static bool read_table(struct body *body, unsigned count_bytes, unsigned detail_bytes,
                       struct declarations *kept)
{
    uint32_t count = reader_uint(&body->reader, count_bytes);
    if (kept && !(kept->items = allocate_table(body, count, sizeof *kept->items)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const char *name, *attribute;
        struct reader value;
        if (!read_name(body, &name))
            return false;
        const uint8_t *details = reader_take(&body->reader, detail_bytes);
        for (uint32_t attributes = reader_uint(&body->reader, 1); attributes; attributes--)
            if (!read_attribute(body, &attribute, &value))
                return false;
        bool typed = details && kept == &body->declared[INPUT_VALUE];
        if (kept)
            kept->items[kept->count++] =
                (struct declaration){name, typed ? variable_type_name(*details) : ""};
    }
    return !body->reader.overrun || cut_short(body);
}

static bool read_declarations(struct body *body)
{
    const char *kernel_name;
    return read_strings(body) && read_name(body, &kernel_name) &&
           read_table(body, body->index_bytes, 6 + body->index_bytes, &body->declared[INPUT_VALUE]) &&
           read_table(body, 2, 2, NULL) && /* addresses */
           read_table(body, 2, 2, NULL) && /* predicates */
           read_table(body, 2, 1, NULL) && /* labels */
           read_table(body, 1, 2, &body->declared[INPUT_SAMPLER]) &&
           read_table(body, 1, 2, &body->declared[INPUT_SURFACE]) &&
           read_table(body, 1, 2, &body->declared[INPUT_VME]);
}

static struct declaration find_declaration(const struct body *body, enum input_class class, uint32_t id)
{
    uint32_t first = input_classes[class].first_id;
    if (class == INPUT_SURFACE && body->version == CISA_VERSION(3, 0))
        first--;
    const struct declarations *table = &body->declared[class];
    return id - first < table->count ? table->items[id - first] : (struct declaration){"", ""};
}

static bool add_argument(struct body *body, enum input_class class, uint32_t id, struct isa_field *field)
{
    struct isa_kernel *kernel = body->kernel;
    if (kernel->arg_count == ISA_MAX_ARGS) {
        error_set(body->error, "a kernel may have %u arguments", ISA_MAX_ARGS);
        errno = E2BIG;
        return false;
    }
    if (class != INPUT_VALUE && field->size % 4)
        return error_set(body->error, "its size, %u, is not that of a whole number of indexes", field->size);
    struct declaration declaration = find_declaration(body, class, id);
    field->kind = input_classes[class].field;
    field->arg = (int32_t)kernel->arg_count;
    kernel->args[kernel->arg_count++] = (struct isa_arg){
        .name = declaration.name,
        .type_name = declaration.type_name,
        .kind = input_classes[class].arg,
        .size = field->size,
        .fixed_index = ISA_NO_INDEX,
    };
    return true;
}

static bool describe_implicit(struct body *body, uint32_t kind, struct isa_field *field)
{
    for (size_t i = 0; i < ARRAY_SIZE(implicit_inputs); i++)
        if (implicit_inputs[i].kind == kind) {
            field->kind = implicit_inputs[i].field;
            return field->size <= implicit_inputs[i].max_size ||
                   error_set(body->error, "%u bytes are too many for kind 0x%02x", field->size, kind);
        }
    return error_set(body->error, "its kind, 0x%02x, is not supported", kind);
}

static bool add_input(struct body *body, uint32_t kind, uint32_t id, uint32_t offset, uint32_t size)
{
    struct isa_kernel *kernel = body->kernel;
    if (!size || offset < kernel->payload_start || offset + size > ISA_REGISTER_FILE_BYTES)
        return error_set(body->error, "its %u bytes at offset %u are not within r1 to r127", size, offset);
    struct isa_field *field = &kernel->fields[kernel->field_count++];
    *field = (struct isa_field){.offset = offset, .size = size, .arg = ISA_NO_INDEX};
    kernel->payload_end = MAX(kernel->payload_end, ALIGN_UP(offset + size, ISA_GRF_BYTES));
    return kind <= INPUT_CLASS_MASK ? add_argument(body, kind, id, field)
                                    : describe_implicit(body, kind, field);
}

static bool read_inputs(struct body *body)
{
    struct reader *reader = &body->reader;
    struct isa_kernel *kernel = body->kernel;
    uint32_t count = reader_uint(reader, body->version >= CISA_VERSION(3, 5) ? 4 : 1);
    if (count > reader_left(reader) / (5 + body->index_bytes))
        return cut_short(body);
    if (count > ISA_REGISTER_FILE_BYTES)
        return error_set(body->error, "its %u inputs cannot fit in the registers", count);
    if (!(kernel->args = isa_program_allocate(body->program, count, sizeof *kernel->args, body->error)) ||
        !(kernel->fields = isa_program_allocate(body->program, count, sizeof *kernel->fields, body->error)))
        return false;
    bool ignored = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t kind = reader_uint(reader, 1);
        uint32_t id = reader_uint(reader, body->index_bytes);
        uint32_t offset = reader_uint(reader, 2);
        uint32_t size = reader_uint(reader, 2);
        ignored |= kind == INPUT_PSEUDO;
        if (!ignored && !add_input(body, kind, id, offset, size))
            return error_wrap(body->error, "input %u", i);
    }
    return true;
}

static uint32_t slm_bytes(const struct body *body, uint8_t units)
{
    uint32_t wanted = units * (body->version <= CISA_VERSION(3, 1) ? 4096u : 1024u), bytes = 1024;
    while (bytes < wanted)
        bytes *= 2;
    return units ? bytes : 0;
}

static bool read_attributes(struct body *body, bool is_stripped)
{
    struct reader *reader = &body->reader;
    uint32_t visa_size = reader_uint(reader, 4);
    uint32_t visa_start = reader_uint(reader, 4);
    for (uint32_t count = reader_uint(reader, 2); count; count--) {
        const char *name;
        struct reader value;
        if (!read_attribute(body, &name, &value))
            return false;
        if (!strcmp(name, "SLMSize"))
            body->kernel->slm_bytes = slm_bytes(body, (uint8_t)reader_uint(&value, 1));
        else if (!strcmp(name, "NoBarrier"))
            body->kernel->uses_barrier = reader_left(&value) && !reader_uint(&value, 1);
    }
    if (reader->overrun)
        return cut_short(body);
    body->kernel->cisa_tables.size = (uint32_t)reader->at;
    body->kernel->has_visa = visa_size && !is_stripped && reader_left(reader);
    if (body->kernel->has_visa && (visa_start != reader->at || visa_size != reader_left(reader)))
        return error_set(body->error, "its vISA is said to be %u bytes at %u, but is %zu bytes at %zu",
                         visa_size, visa_start, reader_left(reader), reader->at);
    return true;
}

bool cisa_load_body(struct isa_program *program, struct isa_kernel *kernel, const struct cisa_body *given,
                    struct error *error)
{
    struct body body = {.reader = given->bytes, .program = program, .kernel = kernel, .error = error};
    body.version = CISA_VERSION(program->version_major, program->version_minor);
    body.index_bytes = body.version >= CISA_VERSION(3, 4) ? 4 : 2;
    kernel->simd_size = 1;
    kernel->payload_start = kernel->payload_end = ISA_GRF_BYTES;
    kernel->uses_barrier = true;
    kernel->cisa_tables.bytes = given->bytes.bytes;
    kernel->cisa_tables.inputs_at = (uint32_t)given->inputs_at;

    bool ok = read_declarations(&body);
    if (ok && body.reader.at != given->inputs_at)
        ok = error_set(error, "its declarations end at byte %zu of its body, but its inputs begin at %zu",
                       body.reader.at, given->inputs_at);
    ok = ok && read_inputs(&body) && read_attributes(&body, given->is_stripped);

    free(body.strings);
    for (size_t i = 0; i < ARRAY_SIZE(body.declared); i++)
        free(body.declared[i].items);
    return ok;
}
