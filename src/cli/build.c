/* cmrt build: compiles source to a file. The public API builds only for an open device, and this must work
 * without any, so it calls the library's own loader. */
#include "cli/build_outputs.h"
#include "cli/cli.h"
#include "cli/streams.h"
#include "isa_loader/program.h"
#include "util/file.h"
#include "util/variable.h"

#include <ctype.h>

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

static bool would_overwrite(const char *path, const char *source)
{
    struct stat written, read;
    return path && !stat(path, &written) && !stat(source, &read) && file_is_same(&written, &read);
}

static bool check_usage(const struct invocation *invocation, struct isa_platforms *platforms,
                        struct error *error)
{
    const char *source = invocation->operands[0], *const *options = invocation->options;
    enum language language = language_of_path(source);
    if (!language)
        return error_set(error, "%s is not source: " LANGUAGE_SUFFIXES, source);
    if (options[OPTION_PRINT_FLAGS] && language != LANGUAGE_CM)
        return error_set(error, "--print-flags is for CM");
    if (options[OPTION_JSON] && !options[OPTION_PRINT_FLAGS])
        return error_set(error, "--json goes with --print-flags");
    if (!options[OPTION_OUTPUT] && !options[OPTION_PRINT_FLAGS])
        return error_set(error, "name the file to write, with -o FILE");
    if (would_overwrite(options[OPTION_OUTPUT], source) || would_overwrite(options[OPTION_DEPFILE], source))
        return error_set(error, "the output would overwrite the source, %s", source);
    if (options[OPTION_SYMBOL] && !is_identifier(options[OPTION_SYMBOL]))
        return error_set(error, "--symbol: \"%s\" is not an identifier of C", options[OPTION_SYMBOL]);
    if (options[OPTION_PLATFORM] && !isa_platforms_parse(options[OPTION_PLATFORM], platforms, error))
        return error_wrap(error, "--platform");
    return language == LANGUAGE_CM || platforms->count <= 1 ||
           error_set(error, "--platform: a zebin, which OpenCL C gives, is for one platform");
}

/* A zebin is for the device. Where none is named and none opens, it is for the platform that a virtual one
 * would be. */
static bool choose_platforms(const struct invocation *invocation, struct isa_platforms *platforms,
                             struct error *error)
{
    *platforms = isa_platforms_all();
    if (language_of_path(invocation->operands[0]) == LANGUAGE_CM)
        return true;
    platforms->count = 1;
    const char *name = invocation->device.name ? invocation->device.name : variable_text("CM_DEVICE", NULL);
    const char prefix[] = "virtual:";
    if (name && !strncasecmp(name, prefix, strlen(prefix)))
        return isa_platforms_parse(name + strlen(prefix), platforms, error);
    struct cm_device_info info;
    if (client_describe_device(invocation->device, &info, error))
        return isa_platforms_parse(info.platform, platforms, error);
    return !name || !strcasecmp(name, "virtual");
}

/* What cannot be loaded is better refused now than when it has been shipped. */
static bool check_binary(struct bytes binary, const struct isa_platforms *platforms, struct error *error)
{
    struct isa_program *program = isa_program_load(binary.data, binary.size, error);
    bool loads = program;
    for (size_t i = 0; loads && i < platforms->count; i++) {
        isa_program_choose_variant(program, platforms->items[i]);
        loads = isa_program_require(program, platforms->items[i], error);
    }
    isa_program_free(program);
    return loads || error_wrap(error, "what the compiler made");
}

static bool write_outputs(const struct invocation *invocation, struct bytes binary,
                          const struct isa_includes *includes, struct error *error)
{
    const char *const *options = invocation->options;
    const char *path = strcmp(options[OPTION_OUTPUT], "-") ? options[OPTION_OUTPUT] : STANDARD_OUTPUT_PATH;
    if (options[OPTION_DEPFILE] && !write_depfile(options[OPTION_DEPFILE], path, includes, error))
        return false;
    return options[OPTION_SYMBOL] ? write_c_array(path, options[OPTION_SYMBOL], binary, error)
                                  : file_store(path, binary.data, binary.size, error);
}

static bool compile(const struct invocation *invocation, struct isa_source source,
                    const struct isa_platforms *platforms, struct isa_build *build, struct error *error)
{
    struct file file;
    if (!file_load(source.path, ISA_MAX_SOURCE_BYTES, &file, error))
        return false;
    source.text = (const char *)file.bytes;
    source.size = file.size;
    struct isa_includes includes;
    bool built = isa_build_for(&source, platforms, build, &includes, error) == ISA_BUILD_DONE;
    if (build->log && *build->log)
        fprintf(stderr, "%s%s", build->log, build->log[strlen(build->log) - 1] == '\n' ? "" : "\n");
    bool ok = built && check_binary(build->binary, platforms, error) &&
              write_outputs(invocation, build->binary, &includes, error);
    isa_includes_release(&includes);
    file_release(&file);
    return ok;
}

static bool show_flags(const struct invocation *invocation, struct isa_source source,
                       const struct gen_info *gen, struct isa_build *build, struct error *error)
{
    if (isa_list_cm_flags(&source, gen, build, error) != ISA_BUILD_DONE)
        return false;
    if (invocation->options[OPTION_JSON])
        return print_compile_commands(source.path, build->binary, error);
    print_flags(build->binary);
    return true;
}

static enum exit_status build_source(const struct invocation *invocation, struct error *error)
{
    struct isa_platforms platforms = {0};
    if (!check_usage(invocation, &platforms, error))
        return STATUS_USAGE;
    if (!platforms.count && !choose_platforms(invocation, &platforms, error))
        return STATUS_FAILED;
    /* The helper programs lie beside libcmrt, not beside this program. */
    const struct isa_source source = {.path = invocation->operands[0],
                                      .options = invocation->options[OPTION_BUILD_OPTIONS],
                                      .installation = cm_version()};
    struct isa_build build = {0};
    bool ok = invocation->options[OPTION_PRINT_FLAGS]
                  ? show_flags(invocation, source, platforms.items[0], &build, error)
                  : compile(invocation, source, &platforms, &build, error);
    free(build.binary.data);
    free(build.log);
    return exit_status_of(ok);
}

static const struct help_item help[] = {
    {NULL,
     "Compiles CM (.cm, .cpp, .cc, .cxx) to a CISA file, with code for every platform unless some are named. "
     "Compiles OpenCL C (.cl) to a zebin, which is for one platform. The result loads where there is no "
     "compiler. No GPU is needed."},
    {NULL, "For CM, --options takes -D, -U, -I, -isystem, -include, -g, -w, -W... and -Werror, quoted as in "
           "a shell. With -fkernel=NAME, once or more, only those kernels are built."},
    {0},
};

const struct command build_command = {
    .name = "build",
    .synopsis = "SOURCE -o FILE [OPTION...]",
    .summary = "compile CM or OpenCL C",
    .help = help,
    .examples = "cmrt build blur.cm -o blur.isa --options '-DRADIUS=2 -g'\n"
                "cmrt build blur.cl -o blur.bin --platform tgl\n"
                "cmrt build blur.cm --print-flags > compile_flags.txt\n",
    .options = OPTIONS(OUTPUT, PRINT_FLAGS) | OPTION(BUILD_OPTIONS) | OPTION(JSON),
    .min_operands = 1,
    .max_operands = 1,
    .run = build_source,
};
