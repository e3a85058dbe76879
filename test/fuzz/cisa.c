#include "isa_loader/cisa.h"
#include "fuzz/fuzz.h"
#include "support/cisa_writer.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_kernel(const struct isa_program *program, const struct isa_kernel *kernel)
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
        require(kernel->binaries[i].code.bytes + kernel->binaries[i].code.size <=
                program->bytes + program->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t offset = 0, length;
    if (!cisa_find(data, size, &offset, &length))
        return 0;
    require(offset + length <= size);
    struct isa_program *program = isa_program_load(data + offset, length, &(struct error){0});
    for (uint32_t i = 0; program && i < program->kernel_count; i++)
        check_kernel(program, &program->kernels[i]);
    if (program)
        isa_program_require(program, gen_at(0), &(struct error){0});
    isa_program_free(program);
    return 0;
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    static const struct cisa_kernel kernels[] = {
        {"a", {{CISA_INPUT_SURFACE, 32, 4}, {CISA_INPUT_VALUE, 36, 2}}, {{3, "code", 4}, {5, "more", 4}}, 1},
        {"b", {{CISA_INPUT_SAMPLER, 32, 4}, {CISA_INPUT_LOCAL_ID, 64, 12}}, .no_barrier = true},
    };
    static const unsigned versions[] = {30, 34, 36, 41};
    for (size_t i = 0, size; i < ARRAY_SIZE(versions); i++) {
        uint8_t *bytes = cisa_write(versions[i] / 10, versions[i] % 10, kernels, ARRAY_SIZE(kernels), &size);
        add(bytes, size);
        free(bytes);
    }
}
