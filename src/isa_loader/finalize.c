/* Completes a CISA program for a platform that it has no binary for: the finalizer compiles each such
 * kernel's vISA, and the code joins the program as if the file had held it. */
#include "isa_loader/finalize.h"

#include "isa_loader/compile.h"
#include "isa_loader/reader.h"

#include <stdlib.h>
#include <string.h>

static enum isa_build_status add_code(struct isa_program *program, struct isa_kernel *kernel,
                                      const struct gen_info *gen, struct reader *reply, struct error *error)
{
    struct helper_kernel made = {.code_bytes = reader_uint(reply, 4)};
    made.scratch_bytes = reader_uint(reply, 4);
    const uint8_t *bytes = reader_take(reply, made.code_bytes);
    if (reply->overrun)
        return error_code(error, ISA_BUILD_FAILED, "the answer of Intel's finalizer is cut short");

    uint8_t *code = isa_program_allocate(program, made.code_bytes, 1, error);
    struct isa_binary *binaries =
        isa_program_allocate(program, kernel->binary_count + 1, sizeof *binaries, error);
    if (!code || !binaries)
        return ISA_BUILD_NO_MEMORY;
    memcpy(binaries, kernel->binaries, kernel->binary_count * sizeof *binaries);
    binaries[kernel->binary_count++] =
        (struct isa_binary){gen->cisa_platform, {memcpy(code, bytes, made.code_bytes), made.code_bytes}};
    kernel->binaries = binaries;
    kernel->scratch_bytes = MAX(kernel->scratch_bytes, made.scratch_bytes);
    return ISA_BUILD_DONE;
}

static enum isa_build_status take_verdict(struct isa_program *program, const struct gen_info *gen,
                                          const struct isa_verdict *verdict, struct error *error)
{
    struct bytes log = verdict->parts[HELPER_LOG], binary = verdict->parts[HELPER_BINARY];
    if (verdict->status != ISA_BUILD_DONE)
        return error_code(error, verdict->status, "Intel's finalizer failed: %.*s", (int)log.size, log.data);

    enum isa_build_status status = ISA_BUILD_DONE;
    struct reader reply = {binary.data, binary.size};
    for (uint32_t i = 0; i < program->kernel_count && status == ISA_BUILD_DONE; i++)
        if (!isa_kernel_code(&program->kernels[i], gen))
            status = add_code(program, &program->kernels[i], gen, &reply, error);
    return status;
}

static enum isa_build_status finalize(struct isa_program *program, const struct gen_info *gen,
                                      const char *options, const char **names, struct error *error)
{
    struct isa_compilation compilation = {.tool = ISA_TOOL_FINALIZER,
                                          .gen = gen,
                                          .options = options ? options : "",
                                          .words = names,
                                          .input = {(uint8_t *)program->bytes, program->size}};
    for (const struct isa_kernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        if (isa_kernel_code(kernel, gen))
            continue;
        if (!kernel->has_visa)
            return error_code(error, ISA_BUILD_NO_COMPILER, "there is no vISA to make one from");
        names[compilation.word_count++] = kernel->name;
    }

    struct isa_verdict verdict;
    enum isa_build_status status = isa_compile(&compilation, &verdict, error)
                                       ? take_verdict(program, gen, &verdict, error)
                                       : verdict.status;
    free(verdict.reply.data);
    return status;
}

enum isa_build_status isa_finalize(struct isa_program *program, const struct gen_info *gen,
                                   const char *options, struct error *error)
{
    struct error missing;
    if (isa_program_require(program, gen, &missing))
        return ISA_BUILD_DONE;
    const char **names = isa_program_allocate(program, program->kernel_count, sizeof *names, error);
    enum isa_build_status status =
        names ? finalize(program, gen, options, names, error) : ISA_BUILD_NO_MEMORY;
    if (status != ISA_BUILD_DONE)
        error_wrap(error, "%s", missing.text);
    else if (!isa_program_require(program, gen, error)) /* the finalizer keeps atomics on 64 bits */
        return ISA_BUILD_FAILED;
    return status;
}
