/* The one table of all commands' options, and the parser that turns a command line into a struct invocation.
 */
#include "cli/cli.h"

#include "build_config.h"
#include "client/value.h"
#include "gen/platform.h"
#include "util/variable.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_OPTION_CODE 256 /* past getopt's own results */

#if HAVE_VGPU
#define DEVICE_NAMES "/dev/dri/renderDN, virtual, or virtual:PLATFORM, such as virtual:tgl (see cmrt devices)"
#else
#define DEVICE_NAMES "/dev/dri/renderDN (this build has no virtual GPU)"
#endif

#if HAVE_JIT
#define ENGINE_NAMES "jit (default), baseline, interp or cuda"
#define JIT_REMARK ""
#else
#define ENGINE_NAMES "baseline (default) or interp (jit and cuda are not in this build)"
#define JIT_REMARK " (not in this build)"
#endif

const struct option_info option_infos[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "FILE", "the file to write; -o for short"},
    [OPTION_PLATFORM] =
        {"platform", "NAME[,NAME...]",
         "as cmrt devices lists them, such as tgl (default: for CM all, for OpenCL C the device's)"},
    [OPTION_DEPFILE] = {"depfile", "FILE",
                        "also write the files that the build depends on, as a rule for Make or Ninja"},
    [OPTION_SYMBOL] = {"symbol", "NAME",
                       "write C source that defines the array NAME and NAME_size, to embed the binary"},
    [OPTION_PRINT_FLAGS] = {"print-flags", NULL,
                            "build nothing, but print the flags with which clangd understands CM; with "
                            "--json, as compile_commands.json"},
    [OPTION_THREADS] = {"threads", "WxH", "a thread space, for a CM kernel"},
    [OPTION_DEPENDENCY] = {"dependency", "NAME",
                           "the neighbours that a thread waits for: none, wavefront, wavefront26, vertical, "
                           "horizontal, wavefront26z, wavefront26x, wavefront26zig or wavefront26zi"},
    [OPTION_GROUPS] = {"groups", "X[xY[xZ]]", "a group space; the number of parts is the work dimension"},
    [OPTION_GROUP_SIZE] = {"group-size", "X[xY[xZ]]", "a group's work items (OpenCL) or threads (CM)"},
    [OPTION_OFFSET] = {"offset", "X[xY[xZ]]", "the global offset"},
    [OPTION_REPEAT] = {"repeat", "N",
                       "optimise, run once to warm up, then N times, and print median_ms and min_ms"},
    [OPTION_DISASSEMBLE] = {"disassemble", NULL, "print the Gen code"},
    [OPTION_PTX] = {"ptx", NULL, "print what the cuda engine makes of the code; needs no GPU" JIT_REMARK},
    [OPTION_STRENGTH] = {"strength", "N", "denoise: 0, which copies, to 32767 (default 80)"},
    [OPTION_SIZE] = {"size", "WxH", "scale, or your own kernel: the size of the output"},
    [OPTION_METHOD] = {"method", "NAME", "scale: bilinear (default), bicubic or lanczos"},
    [OPTION_AMOUNT] = {"amount", "X", "sharpen: 0 to 16 (default 1)"},
    [OPTION_RADIUS] = {"radius", "N", "blur: 1 to 16 pixels (default 2)"},
    [OPTION_FROM] = {"from", "MATRIX",
                     "color: 601, 709 or 2020 (default: what an earlier color made, else 601)"},
    [OPTION_TO] = {"to", "MATRIX", "color: 601, 709 (default) or 2020"},
    [OPTION_FIELDS] = {"fields", "MODE",
                       "how kernels get interlaced frames: apart (default), together, or deinterlace, which "
                       "also marks the result as progressive"},
    [OPTION_BLOCK] = {"block", "WxH", "a CM kernel: the pixels that one thread makes"},
    [OPTION_SET] = {"set", "NAME=VALUE",
                    "an argument of your own kernels: numbers, or a table such as buffer:BYTES[,in=FILE]; "
                    "may be repeated"},
    [OPTION_INPUT] = {"input", "NAME=FILE", "a further y4m stream, for the image argument NAME"},
    [OPTION_KERNEL] = {"kernel", "NAME[,OPTION=VALUE...]",
                       "which kernel, if the program has several; repeat it for passes, which take "
                       "range=WxH, size=WxH, block=WxH, format=u8|u16|f16|f32 and arguments of their own"},
    [OPTION_THEN] = {"then", "NAME", "the next filter of a chain, to which the options after it belong"},
    [OPTION_BUILD_OPTIONS] = {"options", "TEXT", "the compiler's options, for source"},
    [OPTION_DEVICE] = {"device", "NAME", DEVICE_NAMES},
    [OPTION_ENGINE] = {"engine", "NAME", "how a virtual device runs kernels: " ENGINE_NAMES},
    [OPTION_JOBS] = {"jobs", "N", "a virtual device's worker threads (default: all cores)"},
    [OPTION_TIMEOUT] =
        {"timeout", "MS",
         "how long a task may run before it is ended as hung (default 60000; on the interpreter 600000)"},
    [OPTION_CHECK] = {"check", NULL,
                      "run on the interpreter, and report a kernel's out-of-bounds accesses and races"},
    [OPTION_SUPPRESSIONS] =
        {"suppressions", "FILE",
         "the checker's findings to accept, one rule a line, such as: race kernel=k line=4"},
    [OPTION_REPORT] = {"report", "FILE", "write every fault and finding as JSON"},
    [OPTION_WATCH] = {"watch", "[KERNEL:]X[,Y[,Z]]",
                      "trace the values of the work item with this global id, or of the CM thread at this "
                      "position; add /N for thread N of that group, and @N for only the Nth launch"},
    [OPTION_PROFILE] = {"profile", NULL,
                        "count each source line's instructions, active lanes and bytes moved"},
    [OPTION_INSTRUCTIONS] = {"instructions", NULL, "watch and profile by instruction, not by source line"},
    [OPTION_LISTING] = {"listing", "FILE", "where the watch and the profile go (default: standard error)"},
    [OPTION_ALLOW_RESETS] = {"allow-resets", NULL,
                             "succeed even if the virtual GPU was reset, for tests that hang it on purpose"},
    [OPTION_QUIET] = {"quiet", NULL, "print no progress and no summary"},
    [OPTION_JSON] = {"json", NULL, "report in JSON"},
    [OPTION_HELP] = {"help", NULL, "show this help"},
};

static bool parse_count(const struct invocation *invocation, enum option_id id, uint32_t *result,
                        struct error *error)
{
    uint64_t count = 0;
    if (invocation->options[id] && !value_parse_count(invocation->options[id], 1, UINT32_MAX, &count, error))
        return error_wrap(error, "--%s", option_infos[id].name);
    *result = (uint32_t)count;
    return true;
}

/* A path can only be tried. */
static bool may_name_a_device(const char *name)
{
    const char prefix[] = "virtual:";
    if (!strncasecmp(name, prefix, strlen(prefix)))
        return gen_find(name + strlen(prefix));
    return strchr(name, '/') || !strcasecmp(name, "virtual");
}

/* For a user who is watching. Errors are reported by the call that fails. */
static void print_warning(void *context, enum cm_log_level level, const char *message)
{
    if (level == CM_LOG_WARNING)
        fprintf(stderr, "cmrt: %s\n", message);
}

static bool parse_device(struct invocation *invocation, struct error *error)
{
    struct cm_device_params *device = &invocation->device;
    *device = *cm_device_params(.name = invocation->options[OPTION_DEVICE],
                                .engine = invocation->options[OPTION_ENGINE],
                                .check = invocation->options[OPTION_CHECK],
                                .optimize_first = invocation->options[OPTION_REPEAT]);
    if (isatty(STDERR_FILENO) && !variable_is_on("CM_LOG"))
        device->log = print_warning;
    if (device->name && !may_name_a_device(device->name))
        return error_set(error, "--device: \"%s\" is not " DEVICE_NAMES, device->name);
    const char *engine = device->engine;
    if (engine && strcasecmp(engine, "jit") != 0 && strcasecmp(engine, "baseline") != 0 &&
        strcasecmp(engine, "interp") != 0 && strcasecmp(engine, "cuda") != 0)
        return error_set(error, "--engine: \"%s\" is not jit, baseline, interp or cuda", engine);
    return parse_count(invocation, OPTION_JOBS, &device->jobs, error) &&
           parse_count(invocation, OPTION_TIMEOUT, &device->timeout_ms, error);
}

static enum option_id option_of(int getopt_code)
{
    switch (getopt_code) {
    case 'h': return OPTION_HELP;
    case 'o': return OPTION_OUTPUT;
    default: return getopt_code - FIRST_OPTION_CODE;
    }
}

/* One word can hold several short options, so their number is not known beforehand. */
static bool add_option(struct invocation *invocation, enum option_id id, const char *value)
{
    struct given_option *given = reallocarray(invocation->given, invocation->given_count + 1, sizeof *given);
    if (!given)
        return false;
    given[invocation->given_count++] = (struct given_option){id, value};
    invocation->given = given;
    invocation->options[id] = value;
    return true;
}

static bool read_words(const struct command *command, int argc, char **argv, struct invocation *invocation,
                       struct error *error)
{
    struct option known[OPTION_COUNT + 1] = {0}, *next = known;
    /* So that a script can give every command the same flags. */
    uint64_t accepted = command->options | OPTIONS(DEVICE, CHECK) | OPTION(HELP);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (accepted >> id & 1)
            *next++ = (struct option){option_infos[id].name,
                                      option_infos[id].value ? required_argument : no_argument, NULL,
                                      FIRST_OPTION_CODE + id};
    /* "+" stops at the first operand, and "-" returns each operand in its place. */
    char letters[8];
    snprintf(letters, sizeof letters, "%c:h%s", command->options_come_first ? '+' : '-',
             accepted & OPTION(OUTPUT) ? "o:" : "");
    for (int code; (code = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (code == ':')
            return error_set(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt >= FIRST_OPTION_CODE)
            return error_set(error, "--%s takes no value", option_infos[optopt - FIRST_OPTION_CODE].name);
        if (code == '?' && optopt)
            return error_set(error, "%s has no option -%c", command->name, optopt);
        if (code == '?')
            return error_set(error, "%s has no option %s", command->name, argv[optind - 1]);
        if (code == 1)
            invocation->operands[invocation->operand_count++] = optarg;
        else if (!add_option(invocation, option_of(code), optarg ? optarg : ""))
            return error_set(error, "out of memory");
    }
    while (optind < argc)
        invocation->operands[invocation->operand_count++] = argv[optind++];
    return true;
}

bool invocation_parse(const struct command *command, int argc, char **argv, struct invocation *invocation,
                      struct error *error)
{
    *invocation = (struct invocation){.operands = calloc((size_t)argc, sizeof *invocation->operands)};
    if (!invocation->operands)
        return error_set(error, "out of memory");
    if (!read_words(command, argc, argv, invocation, error))
        return false;
    if (invocation->options[OPTION_HELP])
        return true;
    if (invocation->operand_count < command->min_operands)
        return error_set(error, "too few arguments for: cmrt %s %s", command->name, command->synopsis);
    if (invocation->operand_count > command->max_operands)
        return error_set(error, "unexpected argument \"%s\"", invocation->operands[command->max_operands]);
    return parse_device(invocation, error);
}

void invocation_free(struct invocation *invocation)
{
    free(invocation->given);
    free(invocation->operands);
}

struct program_request invocation_program(const struct invocation *invocation)
{
    return (struct program_request){
        .path = invocation->operands[0],
        .build_options = invocation->options[OPTION_BUILD_OPTIONS],
        .device = invocation->device,
        .log = stderr,
    };
}
