#include "support/cisa_writer.h"

#include "util/macros.h"

#include <stdlib.h>
#include <string.h>

/* The first pass has no memory and only measures. */
struct writer {
    uint8_t *bytes;
    size_t at;
    unsigned version;
};

static void put_bytes(struct writer *writer, const void *bytes, size_t size)
{
    if (writer->bytes)
        memcpy(writer->bytes + writer->at, bytes, size);
    writer->at += size;
}

static void put(struct writer *writer, uint64_t value, size_t size)
{
    put_bytes(writer, &value, size);
}

static void put_index(struct writer *writer, size_t index)
{
    put(writer, index, writer->version >= 34 ? 4 : 2);
}

static size_t input_count(const struct cisa_kernel *kernel)
{
    size_t count = 0;
    while (count < ARRAY_SIZE(kernel->inputs) && kernel->inputs[count].size)
        count++;
    return count;
}

static size_t binary_count(const struct cisa_kernel *kernel)
{
    size_t count = 0;
    while (count < ARRAY_SIZE(kernel->binaries) && kernel->binaries[count].size)
        count++;
    return count;
}

/* Returns where the inputs begin. */
static size_t put_body(struct writer *writer, const struct cisa_kernel *kernel)
{
    enum { NAME, SLM_SIZE, NO_BARRIER };
    const char *strings[] = {[NAME] = kernel->name, [SLM_SIZE] = "SLMSize", [NO_BARRIER] = "NoBarrier"};
    size_t start = writer->at;
    put_index(writer, ARRAY_SIZE(strings));
    for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
        put_bytes(writer, strings[i], strlen(strings[i]) + 1);
    put_index(writer, NAME);
    put_index(writer, 0); /* variables */
    put(writer, 0, 6);    /* addresses, predicates, labels */
    put(writer, 0, 3);    /* samplers, surfaces, VME */

    size_t inputs_at = writer->at;
    put(writer, input_count(kernel), writer->version >= 35 ? 4 : 1);
    for (size_t i = 0; i < input_count(kernel); i++) {
        put(writer, kernel->inputs[i].kind, 1);
        put_index(writer, 0);
        put(writer, kernel->inputs[i].offset, 2);
        put(writer, kernel->inputs[i].size, 2);
    }

    put(writer, 0, 4);
    struct writer visa_start = *writer;
    put(writer, 0, 4);
    put(writer, 1 + kernel->no_barrier, 2);
    put_index(writer, SLM_SIZE);
    put(writer, 1, 1);
    put(writer, kernel->slm_size, 1);
    if (kernel->no_barrier) {
        put_index(writer, NO_BARRIER);
        put(writer, 0, 1);
    }
    put(&visa_start, writer->at - start, 4);
    return inputs_at;
}

static void put_kernel(struct writer *header, struct writer *parts, const struct cisa_kernel *kernel)
{
    put(header, strlen(kernel->name), header->version >= 37 ? 2 : 1);
    put_bytes(header, kernel->name, strlen(kernel->name));
    size_t body_at = parts->at, inputs_at = put_body(parts, kernel);
    put(header, body_at, 4);
    put(header, parts->at - body_at, 4);
    put(header, inputs_at, 4);
    put(header, 0, 4); /* relocations */
    put(header, binary_count(kernel), 1);
    for (size_t i = 0; i < binary_count(kernel); i++) {
        put(header, kernel->binaries[i].platform, 1);
        put(header, parts->at, 4);
        put(header, kernel->binaries[i].size, 4);
        put_bytes(parts, kernel->binaries[i].bytes, kernel->binaries[i].size);
    }
}

uint8_t *cisa_write(unsigned major, unsigned minor, const struct cisa_kernel *kernels, unsigned count,
                    size_t *size)
{
    struct writer header = {.version = major * 10 + minor}, parts = header;
    for (int pass = 0; pass < 2; pass++) {
        if (pass) {
            *size = header.at + parts.at;
            if (!(header.bytes = parts.bytes = malloc(*size)))
                return NULL;
            parts.at = header.at;
            header.at = 0;
        }
        put_bytes(&header, "CISA", 4);
        put(&header, major, 1);
        put(&header, minor, 1);
        put(&header, count, 2);
        for (unsigned i = 0; i < count; i++)
            put_kernel(&header, &parts, &kernels[i]);
        put(&header, 0, 4); /* file-scope variables, functions */
    }
    return header.bytes;
}
