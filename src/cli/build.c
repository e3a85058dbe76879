/* cmrt build: compiles OpenCL C to a zebin, with whichever of Intel's compilers serves the platform. */
#include "cli/cli.h"
#include "gen/platform.h"
#include "util/file.h"

static bool check_usage(const struct invocation *invocation, struct error *error)
{
    const char *source = invocation->operands[0], *platform = invocation->options[OPTION_PLATFORM];
    if (!client_is_source(source))
        return error_set(error, "%s is not OpenCL C: its name must end in .cl", source);
    if (!invocation->options[OPTION_OUTPUT])
        return error_set(error, "name the file to write, with -o FILE");
    if (platform && !gen_find(platform))
        return error_set(error, "--platform: \"%s\" is not one of %s", platform,
                         gen_list_names((char[GEN_NAMES_BYTES]){0}));
    return true;
}

static enum exit_status build(const struct invocation *invocation, struct error *error)
{
    if (!check_usage(invocation, error))
        return STATUS_USAGE;
    struct program_request request = invocation_program(invocation);
    char device_name[32];
    if (invocation->options[OPTION_PLATFORM]) {
        /* Nothing runs, so the engine that needs least will do. */
        snprintf(device_name, sizeof device_name, "virtual:%s", invocation->options[OPTION_PLATFORM]);
        request.device = (struct cm_device_params){.name = device_name, .engine = "interp"};
    }
    cm_device *device = NULL;
    cm_program *program;
    struct cm_program_info info = {.struct_size = sizeof info};
    bool ok = client_open_program(&request, &device, &program, error) &&
              succeeded(cm_program_get_info(program, &info), error) &&
              file_store(invocation->options[OPTION_OUTPUT], info.binary, info.binary_size, error);
    cm_device_destroy(&device);
    return exit_status_of(ok);
}

const struct command build_command = {
    .name = "build",
    .synopsis = "SOURCE -o FILE [OPTION...]",
    .summary = "compile OpenCL C to a zebin",
    .help =
        (const struct help_item[]){{NULL, "Compiles SOURCE for one platform. The result loads where there "
                                          "is no compiler. No GPU is needed."},
                                   {0}},
    .examples = "cmrt build blur.cl -o blur.bin --platform tgl --options -DRADIUS=2\n",
    .options = OPTION(OUTPUT) | OPTION(PLATFORM) | OPTION(BUILD_OPTIONS),
    .min_operands = 1,
    .max_operands = 1,
    .run = build,
};
