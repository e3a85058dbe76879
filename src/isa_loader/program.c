/* Tells the container by its first bytes and hands it to its loader. All that a loader allocates is chained
 * to the program, and is freed with it. */
#include "isa_loader/program.h"

#include "gen/eu_restrictions.h"
#include "gen/message.h"
#include "isa_loader/cisa_bundle.h"
#include "isa_loader/zebin.h"
#include "util/kernel_name.h"
#include "util/language.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct isa_allocation {
    struct isa_allocation *next;
    max_align_t data[];
};

static const struct {
    char magic[5];
    bool (*load)(struct isa_program *program, struct error *error);
} containers[] = {
    {CISA_MAGIC, cisa_load},
    {ZEBIN_MAGIC, zebin_load},
};

bool isa_out_of_memory(struct error *error)
{
    error_set(error, "out of memory while loading the program");
    errno = ENOMEM;
    return false;
}

void *isa_program_allocate(struct isa_program *program, size_t count, size_t size, struct error *error)
{
    struct isa_allocation *allocation = NULL;
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX - sizeof *allocation)
        allocation = calloc(1, sizeof *allocation + bytes);
    if (!allocation) {
        isa_out_of_memory(error);
        return NULL;
    }
    allocation->next = program->allocations;
    program->allocations = allocation;
    return allocation->data;
}

const char *isa_program_copy_string(struct isa_program *program, const char *text, size_t length,
                                    struct error *error)
{
    char *copy = isa_program_allocate(program, length + 1, 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

static bool load(struct isa_program *program, const void *bytes, size_t size, struct error *error)
{
    if (size > ISA_MAX_PROGRAM_BYTES)
        return error_set(error, "the program has %zu bytes: the limit is %u", size, ISA_MAX_PROGRAM_BYTES);
    for (size_t i = 0; i < ARRAY_SIZE(containers); i++) {
        size_t length = strlen(containers[i].magic);
        if (size < length || memcmp(bytes, containers[i].magic, length) != 0)
            continue;
        uint8_t *copy = isa_program_allocate(program, size, 1, error);
        if (!copy)
            return false;
        program->bytes = memcpy(copy, bytes, size);
        program->size = size;
        return containers[i].load(program, error);
    }
    return error_set(error,
                     size ? "the program is neither a CISA file nor a zebin (source in " LANGUAGE_SUFFIXES ")"
                          : "the program is empty");
}

struct isa_program *isa_program_load(const void *bytes, size_t size, struct error *error)
{
    struct isa_program *program = calloc(1, sizeof *program);
    errno = 0;
    if (program ? load(program, bytes, size, error) : isa_out_of_memory(error))
        return program;
    int cause = errno == ENOMEM || errno == E2BIG ? errno : EINVAL;
    isa_program_free(program);
    errno = cause;
    return NULL;
}

void isa_program_free(struct isa_program *program)
{
    while (program && program->allocations) {
        struct isa_allocation *allocation = program->allocations;
        program->allocations = allocation->next;
        free(allocation);
    }
    free(program);
}

const char *isa_platform_name(uint8_t id, char buffer[static ISA_PLATFORM_NAME_BYTES])
{
    const struct gen_info *gen = gen_find_cisa_platform(id);
    if (gen)
        return gen->name;
    if (cisa_platform_name(id))
        return cisa_platform_name(id);
    snprintf(buffer, ISA_PLATFORM_NAME_BYTES, "id%u", id);
    return buffer;
}

const struct isa_blob *isa_kernel_binary(const struct isa_kernel *kernel, uint8_t platform)
{
    for (uint32_t i = 0; i < kernel->binary_count; i++)
        if (kernel->binaries[i].platform == platform)
            return &kernel->binaries[i].code;
    return NULL;
}

static const struct isa_blob *sibling_binary(const struct isa_kernel *kernel, const struct gen_info *gen)
{
    return gen->sibling_cisa_platform ? isa_kernel_binary(kernel, gen->sibling_cisa_platform) : NULL;
}

static bool explain_missing_code(const struct isa_kernel *kernel, const struct gen_info *gen,
                                 struct error *error)
{
    char list[128] = "vISA", buffer[ISA_PLATFORM_NAME_BYTES];
    const struct isa_blob *sibling = sibling_binary(kernel, gen);
    if (sibling && !eu_code_keeps_restrictions(gen, sibling->bytes, sibling->size, error))
        return error_wrap(error, "kernel %s has no binary for platform %s, and that for %s does not suit it",
                          kernel->name, gen->platform, isa_platform_name(gen->sibling_cisa_platform, buffer));
    for (size_t i = 0, length = 0; i < kernel->binary_count && length < sizeof list; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%s", i ? ", " : "",
                                   isa_platform_name(kernel->binaries[i].platform, buffer));
    return error_set(error, "kernel %s has no binary for platform %s, only %s%s", kernel->name, gen->platform,
                     kernel->binary_count ? "for " : "", list);
}

static bool take_variant(struct isa_program *program, uint8_t platform)
{
    for (uint32_t i = 0; program->variant_count > 1 && i < program->variant_count; i++)
        if (program->variants[i].kernels->binaries->platform == platform) {
            program->kernels = program->variants[i].kernels;
            program->kernel_count = program->variants[i].kernel_count;
            return true;
        }
    return false;
}

/* CISA from Intel's compiler does not say that a kernel spills: Intel's runtime gives every kernel scratch
 * memory. A scratch block message tells, since its descriptor holds the place and the size, in registers. */
static void find_spills(struct isa_kernel *kernel, const struct gen_info *gen)
{
    const struct isa_blob *code = isa_kernel_code(kernel, gen);
    for (size_t at = 0; code && at < code->size;) {
        struct eu_sent_message message =
            eu_sent_message_of(gen->ver, eu_take_instruction(code->bytes, code->size, &at));
        uint32_t descriptor = message.descriptor;
        if (!message.has_descriptor || message.sfid != GEN_SFID_DATA0 || !gen_descriptor_scratch(descriptor))
            continue;
        uint32_t end =
            gen_descriptor_scratch_offset(descriptor) + (1u << gen_descriptor_scratch_size(descriptor));
        kernel->scratch_bytes = MAX(kernel->scratch_bytes, end * ISA_GRF_BYTES);
    }
}

void isa_program_choose_variant(struct isa_program *program, const struct gen_info *gen)
{
    if (!take_variant(program, gen->cisa_platform))
        take_variant(program, gen->sibling_cisa_platform);
    for (uint32_t i = 0; program->format == ISA_FORMAT_CISA && i < program->kernel_count; i++)
        find_spills(&program->kernels[i], gen);
}

/* Intel's OpenCL driver runs a zebin only on the product that it names (compute-runtime, zebin_decoder.cpp,
 * validateTargetDevice()). We take any of the platform's, since users keep them, and say what it lacks. */
bool isa_program_has_workarounds(const struct isa_program *program, const struct gen_info *gen,
                                 struct error *error)
{
    for (uint32_t i = 0; program->target && i < program->kernel_count; i++) {
        const struct isa_kernel *kernel = &program->kernels[i];
        unsigned needed = gen->code_workarounds & ~(kernel->uses_barrier ? 0 : GEN_CODE_WA_RESET_N0);
        if (needed & ~program->target->code_workarounds)
            return error_set(error,
                             "kernel %s was compiled for %s, without the workarounds for %s: "
                             "build it with --platform %s",
                             kernel->name, program->target->name, gen->name, gen->name);
    }
    return true;
}

bool isa_program_require(const struct isa_program *program, const struct gen_info *gen, struct error *error)
{
    for (uint32_t i = 0; i < program->kernel_count; i++) {
        const struct isa_kernel *kernel = &program->kernels[i];
        const struct isa_blob *code = isa_kernel_code(kernel, gen);
        if (!code)
            return explain_missing_code(kernel, gen, error);
        if (!eu_code_suits_atomics(gen, code->bytes, code->size, error))
            return error_wrap(error, "kernel %s", kernel->name);
    }
    return true;
}

const struct isa_kernel *isa_program_find_kernel(const struct isa_program *program, const char *name)
{
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (kernel_names_match(program->kernels[i].name, name))
            return &program->kernels[i];
    return NULL;
}

const struct isa_blob *isa_kernel_code(const struct isa_kernel *kernel, const struct gen_info *gen)
{
    const struct isa_blob *own = isa_kernel_binary(kernel, gen->cisa_platform),
                          *sibling = sibling_binary(kernel, gen);
    if (own || !sibling)
        return own;
    /* Intel's CM runtimes take the big core's code on an Atom too, but unchecked (media-driver,
     * media_interfaces_g9_bxt.cpp). */
    struct error ignored;
    return eu_code_keeps_restrictions(gen, sibling->bytes, sibling->size, &ignored) ? sibling : NULL;
}

const struct isa_field *isa_kernel_find_field(const struct isa_kernel *kernel, enum isa_field_kind kind)
{
    for (uint32_t i = 0; i < kernel->field_count; i++)
        if (kernel->fields[i].kind == kind)
            return &kernel->fields[i];
    return NULL;
}

int32_t isa_program_find_segment(const struct isa_program *program, enum isa_segment_kind kind)
{
    for (uint32_t i = 0; i < program->segment_count; i++)
        if (program->segments[i].kind == kind)
            return (int32_t)i;
    return ISA_NO_INDEX;
}

const char *isa_arg_label(const struct isa_kernel *kernel, uint32_t index,
                          char number[static ISA_ARG_NUMBER_BYTES])
{
    if (kernel->has_source_names && *kernel->args[index].name)
        return kernel->args[index].name;
    snprintf(number, ISA_ARG_NUMBER_BYTES, "%hhu", (unsigned char)index);
    return number;
}

/* A function that is not inlined finds the buffer in the block of implicit arguments. */
bool isa_kernel_may_print(const struct isa_kernel *kernel)
{
    return isa_kernel_find_field(kernel, ISA_FIELD_PRINTF_ADDRESS) ||
           isa_kernel_find_field(kernel, ISA_FIELD_IMPLICIT_ARGS_ADDRESS);
}
