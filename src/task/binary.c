/* Chooses among the loader's paths, and converts its errors to statuses. Source is compiled; a binary is
 * parsed; and a CISA program with no code for this GPU is finalized from its vISA. The entry points that
 * inspect binaries are here too. */
#include "task/binary.h"

#include "isa_loader/cisa_bundle.h"
#include "isa_loader/debug.h"
#include "isa_loader/finalize.h"
#include "object/status.h"
#include "util/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct isa_program *parse(const void *bytes, size_t size)
{
    struct error error;
    if (!bytes || !size) {
        (void)fail_with(CM_INVALID_COMMON_ISA, "the program is empty");
        return NULL;
    }
    struct isa_program *program = isa_program_load(bytes, size, &error);
    if (!program)
        (void)fail_with_cause(errno == ENOMEM  ? CM_OUT_OF_HOST_MEMORY
                              : errno == E2BIG ? CM_EXCEED_KERNEL_ARG_AMOUNT
                                               : CM_INVALID_COMMON_ISA,
                              &error);
    return program;
}

static const cm_status build_statuses[] = {[ISA_BUILD_FAILED] = CM_JIT_COMPILE_FAILURE,
                                           [ISA_BUILD_NO_COMPILER] = CM_JITDLL_LOAD_FAILURE,
                                           [ISA_BUILD_NO_MEMORY] = CM_OUT_OF_HOST_MEMORY};

static struct isa_program *parse_for(const void *bytes, size_t size, const struct gen_info *gen,
                                     const char *options)
{
    struct error error;
    struct isa_program *program = parse(bytes, size);
    if (program)
        isa_program_choose_variant(program, gen);
    if (!program || isa_program_require(program, gen, &error))
        return program;
    cm_status status = CM_INVALID_GENX_BINARY;
    if (program->kernels[0].has_visa && !(options && strcasestr(options, "nojitter")))
        status = build_statuses[isa_finalize(program, gen, options, &error)];
    if (status == CM_SUCCESS)
        return program;
    (void)fail_with_cause(status, &error);
    isa_program_free(program);
    return NULL;
}

static struct isa_program *compile(const struct isa_source *source, const struct gen_info *gen,
                                   char **build_log)
{
    struct isa_build build;
    struct error error;
    enum isa_build_status status = isa_build(source, gen, &build, &error);
    struct isa_program *program = NULL;
    if (status != ISA_BUILD_DONE)
        (void)fail_with_cause(build_statuses[status], &error);
    else if (!(program = parse_for(build.binary.data, build.binary.size, gen, NULL)))
        (void)fail_in_context("what the compiler made of %s", source->path ? source->path : "the source");
    /* Without memory for the text, a report only lacks its quotation. */
    const char *name = source->path ? source->path : ISA_NAME_OF_TEXT;
    if (program && (source->with_lines || (source->options && strstr(source->options, "-g"))))
        isa_program_keep_source(program, (struct source_text){name, source->text, source->size}, &error);
    free(build.binary.data);
    *build_log = build.log;
    return program;
}

struct isa_program *binary_obtain(const struct cm_program_params *params, const struct gem_info *info,
                                  bool with_probes, char **build_log)
{
    const struct gen_info *gen = info->gen;
    if (!!params->path + !!params->data + !!params->source > 1) {
        (void)fail_with(CM_INVALID_ARG_VALUE,
                        "a program comes from one of path, data and source, not from several");
        return NULL;
    }
    static const enum language languages[] = {[CM_LANGUAGE_AUTO] = LANGUAGE_NONE,
                                              [CM_LANGUAGE_OPENCL_C] = LANGUAGE_OPENCL_C,
                                              [CM_LANGUAGE_CM] = LANGUAGE_CM};
    if ((unsigned)params->language >= ARRAY_SIZE(languages) || (params->language && params->data)) {
        (void)fail_with(CM_INVALID_ARG_VALUE,
                        params->data ? "a binary has no language, but got %d" : "%d is not a language",
                        params->language);
        return NULL;
    }
    struct isa_source source = {.path = params->path,
                                .options = params->options,
                                .language = languages[params->language],
                                .with_lines = info->wants_lines,
                                .with_probes = with_probes};
    if (params->source) {
        source.text = params->source;
        source.size = strlen(params->source);
        return compile(&source, gen, build_log);
    }
    if (!params->path)
        return parse_for(params->data, params->size, gen, params->options);

    struct file file;
    struct error error;
    if (!file_load(params->path, ISA_MAX_PROGRAM_BYTES, &file, &error)) {
        (void)fail_with_cause(CM_FILE_ERROR, &error);
        return NULL;
    }
    source.text = (const char *)file.bytes;
    source.size = file.size;
    struct isa_program *program = NULL;
    if (source.language || language_of_path(params->path))
        program = compile(&source, gen, build_log);
    else if (!(program = parse_for(file.bytes, file.size, gen, params->options)))
        (void)fail_in_context("%s", params->path);
    file_release(&file);
    return program;
}

static void list_targets(const struct isa_program *program, char *text, size_t size)
{
    bool held[UINT8_MAX + 1] = {0};
    for (uint32_t k = 0; k < program->kernel_count; k++)
        for (uint32_t b = 0; b < program->kernels[k].binary_count; b++)
            held[program->kernels[k].binaries[b].platform] = true;
    for (unsigned id = 0; id <= UINT8_MAX; id++) {
        size_t length = strlen(text);
        const char *name = cisa_platform_name(id), *separator = length ? "+" : "";
        if (held[id] && name)
            snprintf(text + length, size - length, "%s%s", separator, name);
        else if (held[id])
            snprintf(text + length, size - length, "%sid%u", separator, id);
    }
}

static bool is_built_for(const struct isa_program *program, const struct gen_info *gen)
{
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (!isa_kernel_binary(&program->kernels[i], gen->cisa_platform))
            return false;
    return true;
}

/* The default platform if the program was built for it, else the first that it was built for. */
static const char *choose_platform(const struct isa_program *program)
{
    const struct gen_info *gen = gen_find("skl");
    for (unsigned i = 0; gen && !is_built_for(program, gen); i++)
        gen = gen_platform_at(i);
    return gen ? gen->name : "";
}

static cm_status describe(const uint8_t *bytes, size_t offset, size_t size, struct cm_binary_info *info)
{
    struct isa_program *program = parse(bytes ? bytes + offset : NULL, size);
    if (!program)
        return status_of(false);
    struct cm_binary_info known = {
        .offset = offset, .size = size, .kind = binary_kind(program), .kernel_count = program->kernel_count};
    snprintf(known.first_kernel, sizeof known.first_kernel, "%s",
             program->kernel_count ? program->kernels[0].name : "");
    snprintf(known.platform, sizeof known.platform, "%s", choose_platform(program));
    list_targets(program, known.targets, sizeof known.targets);
    isa_program_free(program);
    return status_of(info_write(info, &known));
}

cm_status cm_binary_inspect(const void *data, size_t size, struct cm_binary_info *info)
{
    return describe(data, 0, size, info);
}

cm_status cm_binary_find(const void *data, size_t size, size_t start, struct cm_binary_info *info)
{
    size_t offset = start, length;
    if (!data || start >= size || !cisa_find(data, size, &offset, &length))
        return status_of(fail_with(CM_FAILURE, "there is no CISA program from byte %zu on", start));
    return describe(data, offset, length, info);
}
