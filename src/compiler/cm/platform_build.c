/* Only the lowering runs in this process. The other two steps are children of it. */
#include "compiler/cm/platform_build.h"

#include "compiler/cm/back_end.h"
#include "compiler/cm/child.h"
#include "compiler/cm/clang.h"
#include "compiler/cm/container.h"
#include "compiler/cm/lower/lower.h"

#include <string.h>
#include <unistd.h>

enum { FIRST_GENERATION_WITHOUT_DOUBLE = 11 };

static bool lower(const struct lower_job *job, struct bytes *bitcode)
{
    alarm(CHILD_TIME_LIMIT_S);
    bool lowered = cm_lower(job, bitcode);
    alarm(0);
    return lowered;
}

/* The back end seldom says where it failed, so it is given one kernel at a time. Returns NULL if each
 * succeeds. */
static const struct lower_kernel *find_culprit(const struct job *job, const struct gen_info *gen,
                                               struct lower_job lowering)
{
    const struct lower_kernels all = *lowering.kernels;
    if (all.count == 1)
        return all.items;
    struct lower_kernels one;
    lowering.kernels = &one;
    static struct bytes repeated_warnings;
    lowering.log = begin_stream(&repeated_warnings);
    for (size_t i = 0; i < all.count; i++) {
        struct bytes bitcode;
        const char *const names[] = {all.items[i].name, NULL};
        lowering.only_kernels = names;
        if (lower(&lowering, &bitcode) &&
            back_end_compile(job, gen, bitcode, &(struct back_end_result){0}) == ISA_BUILD_FAILED)
            return &all.items[i];
    }
    return NULL;
}

static void report_failure(const struct job *job, const struct gen_info *gen,
                           const struct lower_kernel *culprit, struct error *error)
{
    for (char *newline = error->text; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    if (culprit)
        fprintf(stderr, "%s:%u: error: kernel %s, for %s: %s\n", culprit->file, culprit->line, culprit->name,
                gen->name, error->text);
    else
        fprintf(stderr, "%s: error: for %s: %s\n", job->name, gen->name, error->text);
}

/* Gives the back end's kernel what only the source knows. */
static bool complete_kernel(const struct job *job, const struct gen_info *gen,
                            const struct lower_kernel *source, struct isa_program *program,
                            struct error *error)
{
    struct isa_kernel *kernel = (struct isa_kernel *)isa_program_find_kernel(program, source->name);
    if (!kernel || kernel->arg_count != source->argument_count)
        return error_set(error, "Intel's back end has %s", kernel ? "changed its arguments" : "left it out");
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        kernel->args[i].name = source->arguments[i].name;
        kernel->args[i].type_name = source->arguments[i].type_name;
    }
    if (kernel->scratch_bytes && !job->options.hide_spills)
        fprintf(stderr,
                "%s:%u: warning: kernel %s does not fit the registers of %s, and spills %u bytes to memory, "
                "which "
                "is slow\n",
                source->file, source->line, source->name, gen->name, kernel->scratch_bytes);
    return true;
}

enum isa_build_status platform_build(const struct job *job, const struct gen_info *gen, bool is_last,
                                     struct bytes parts[static HELPER_PARTS])
{
    struct lower_kernels kernels = {0};
    struct lower_job lowering = {.source_name = job->name,
                                 .generation = gen->ver,
                                 .keeps_line_tables = job->options.line_tables,
                                 .has_probes = job->options.has_probes,
                                 .only_kernels = job->options.kernels.items,
                                 .log = stderr,
                                 .kernels = &kernels};
    struct bytes bitcode;
    if (!clang_compile(job, gen, &lowering.input, stderr) || !lower(&lowering, &bitcode))
        return ISA_BUILD_FAILED;

    struct back_end_result result = {0};
    enum isa_build_status status = back_end_compile(job, gen, bitcode, &result);
    if (status == ISA_BUILD_NO_COMPILER) {
        char *cure = must_have(strdup(result.error.text));
        parts[HELPER_LOG] = (struct bytes){(uint8_t *)cure, strlen(cure)};
        return status;
    }
    if (status != ISA_BUILD_DONE) {
        /* A double may still fold away in the back end, so only its failure shows that one is left. */
        const struct lower_kernel *culprit = find_culprit(job, gen, lowering);
        if (culprit && culprit->first_double && gen->ver >= FIRST_GENERATION_WITHOUT_DOUBLE)
            fprintf(stderr,
                    "%s: error: %s has no double; a literal such as 0.5 is one, and 0.5f is a float\n",
                    culprit->first_double, gen->name);
        else
            report_failure(job, gen, culprit, &result.error);
        return ISA_BUILD_FAILED;
    }
    for (size_t i = 0; i < kernels.count; i++)
        if (!complete_kernel(job, gen, &kernels.items[i], result.program, &result.error)) {
            report_failure(job, gen, &kernels.items[i], &result.error);
            return ISA_BUILD_FAILED;
        }
    parts[HELPER_BINARY] = container_write(result.program, is_last);
    parts[HELPER_FILES] = result.files;
    return ISA_BUILD_DONE;
}
