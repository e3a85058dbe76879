/* Decodes the records of both layouts, and passes them to print_format(). Kernel code wrote them, so every
 * length and type is checked. */
#include "task/print_buffer.h"

#include "device/device.h"
#include "task/print_format.h"

#include <string.h>

struct records {
    const uint8_t *at, *end;
    const struct program *program;
};

/* The next `size` bytes, or NULL when there are not so many. */
static const uint8_t *take(struct records *records, size_t size)
{
    if (size > (size_t)(records->end - records->at))
        return NULL;
    records->at += size;
    return records->at - size;
}

static bool take_copy(struct records *records, void *value, size_t size)
{
    const uint8_t *bytes = take(records, size);
    return bytes && memcpy(value, bytes, size);
}

/* ---- CM: a header for the format and for each argument ---- */

enum { CM_MATRIX = 1, CM_VECTOR, CM_SCALAR, CM_STRING, CM_FORMAT };
enum { CM_TEXT_BYTES = 128, CM_PAYLOAD_ALIGNMENT = 16 };

struct cm_header {
    uint32_t object, type, width, height, thread, reserved;
    uint8_t scalar[8];
};

static const struct print_type cm_types[] = {
    {PRINT_SIGNED, 1}, {PRINT_UNSIGNED, 1}, {PRINT_FLOAT, 4},  {PRINT_SIGNED, 4},   {PRINT_UNSIGNED, 4},
    {PRINT_SIGNED, 2}, {PRINT_UNSIGNED, 2}, {PRINT_SIGNED, 8}, {PRINT_UNSIGNED, 8}, {PRINT_FLOAT, 8},
};

static bool take_cm_text(struct records *records, struct print_value *value)
{
    const char *text = (const char *)take(records, CM_TEXT_BYTES);
    if (text)
        *value = (struct print_value){{PRINT_TEXT, 1}, strnlen(text, CM_TEXT_BYTES), (const uint8_t *)text};
    return text;
}

static bool take_cm_value(void *context, struct print_value *value)
{
    struct records *records = context;
    struct cm_header header;
    if (!take_copy(records, &header, sizeof header))
        return false;
    if (header.object == CM_STRING)
        return take_cm_text(records, value);
    if (header.type >= ARRAY_SIZE(cm_types) || header.object < CM_MATRIX || header.object > CM_SCALAR)
        return false;
    *value = (struct print_value){cm_types[header.type], 1, records->at - sizeof header.scalar};
    if (header.object == CM_SCALAR)
        return true;
    value->count = (size_t)(uint16_t)header.width * (uint16_t)header.height;
    return (value->bytes = take(records, ALIGN_UP(value->count * value->type.bytes, CM_PAYLOAD_ALIGNMENT)));
}

static bool decode_cm(FILE *stream, const uint8_t *bytes, size_t size, const struct program *program)
{
    for (struct records records = {bytes, bytes + size}; records.at < records.end;) {
        struct cm_header header;
        struct print_value format;
        if (!take_copy(&records, &header, sizeof header) || header.object != CM_FORMAT ||
            !take_cm_text(&records, &format) ||
            !print_format(stream, (const char *)format.bytes, format.count, take_cm_value, &records))
            return false;
    }
    return true;
}

const struct print_layout print_layout_cm = {sizeof(struct cm_header), decode_cm};

/* ---- OpenCL: the format's address, then a type before each argument ---- */

static const struct {
    struct print_type type;
    bool is_vector;
} opencl_types[] = {
    [1] = {{PRINT_SIGNED, 1}},        [2] = {{PRINT_SIGNED, 2}},        [3] = {{PRINT_SIGNED, 4}},
    [4] = {{PRINT_FLOAT, 4}},         [5] = {{PRINT_TEXT, 1}},          [6] = {{PRINT_SIGNED, 8}},
    [7] = {{PRINT_UNSIGNED, 8}},      [8] = {{PRINT_FLOAT, 8}},         [9] = {{PRINT_SIGNED, 1}, true},
    [10] = {{PRINT_SIGNED, 2}, true}, [11] = {{PRINT_SIGNED, 4}, true}, [12] = {{PRINT_SIGNED, 8}, true},
    [13] = {{PRINT_FLOAT, 4}, true},  [14] = {{PRINT_FLOAT, 8}, true},
};

/* Text is constant, so the program's own copy of its segments will do. */
static bool take_opencl_text(struct records *records, struct print_value *value)
{
    const struct program *program = records->program;
    uint64_t address;
    if (!take_copy(records, &address, sizeof address))
        return false;
    for (uint32_t i = 0; i < program->isa->segment_count; i++) {
        const struct isa_blob *blob = &program->isa->segments[i].contents;
        uint64_t offset = address - program->segments[i]->address;
        if (offset < blob->size && blob->bytes) {
            const uint8_t *text = blob->bytes + offset;
            *value =
                (struct print_value){{PRINT_TEXT, 1}, strnlen((const char *)text, blob->size - offset), text};
            return true;
        }
    }
    return false;
}

static bool take_opencl_value(void *context, struct print_value *value)
{
    struct records *records = context;
    uint32_t type, count = 1;
    if (!take_copy(records, &type, sizeof type) || !type || type >= ARRAY_SIZE(opencl_types) ||
        (opencl_types[type].is_vector && !take_copy(records, &count, sizeof count)))
        return false;
    if (opencl_types[type].type.kind == PRINT_TEXT)
        return take_opencl_text(records, value);
    /* Small elements are packed, and then padded as if each were a dword. */
    *value = (struct print_value){opencl_types[type].type, count};
    return (value->bytes = take(records, value->count * MAX(value->type.bytes, 4)));
}

static bool decode_opencl(FILE *stream, const uint8_t *bytes, size_t size, const struct program *program)
{
    for (struct records records = {bytes, bytes + size, program}; records.at < records.end;) {
        struct print_value format;
        if (!take_opencl_text(&records, &format) ||
            !print_format(stream, (const char *)format.bytes, format.count, take_opencl_value, &records))
            return false;
    }
    return true;
}

const struct print_layout print_layout_opencl = {sizeof(uint32_t), decode_opencl};

struct surface *print_buffer_create(struct device *device, const struct print_layout *layout, size_t size)
{
    struct error error;
    struct surface *buffer = surface_create_private(device, MAX(size, layout->first_record));
    if (!buffer || driver_ok(gem_bo_write(buffer->bo, 0, &layout->first_record, sizeof(uint32_t), &error),
                             CM_FAILURE, &error))
        return buffer;
    object_release(buffer);
    return NULL;
}

void print_buffer_drain(const struct print_layout *layout, uint8_t *memory, size_t size,
                        const struct program *program, FILE *stream)
{
    uint32_t next;
    memcpy(&next, memory, sizeof next);
    size_t end = CLAMP(next, layout->first_record, size);
    bool whole = layout->decode(stream, memory + layout->first_record, end - layout->first_record, program);
    if (next > size)
        fprintf(stream, "\n[text was lost: the print buffer holds %zu bytes]\n", size);
    else if (!whole)
        fputs("\n[text was lost: the print buffer is corrupt]\n", stream);
    memset(memory, 0, end);
    memcpy(memory, &layout->first_record, sizeof next);
}
