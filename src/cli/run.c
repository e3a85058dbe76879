/* cmrt run: launches one kernel in the space and with the arguments that the command line gives, and times
 * it. */
#include "cli/examination.h"
#include "cli/json.h"
#include "cli/streams.h"
#include "client/argument.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ARGUMENTS 255
#define MAX_REPEATS 10000000

struct run {
    struct cm_space_params space;
    uint64_t repeats;
    struct argument *arguments;
    unsigned argument_count;

    cm_device *device;
    cm_queue *queue;
    cm_kernel *kernel;
};

static bool parse_dependency(const char *name, enum cm_dependency *dependency, struct error *error)
{
    static const char *const names[] = {
        [CM_DEPEND_NONE] = "none",
        [CM_DEPEND_WAVEFRONT] = "wavefront",
        [CM_DEPEND_WAVEFRONT26] = "wavefront26",
        [CM_DEPEND_VERTICAL] = "vertical",
        [CM_DEPEND_HORIZONTAL] = "horizontal",
        [CM_DEPEND_WAVEFRONT26Z] = "wavefront26z",
        [CM_DEPEND_WAVEFRONT26X] = "wavefront26x",
        [CM_DEPEND_WAVEFRONT26ZIG] = "wavefront26zig",
        [CM_DEPEND_WAVEFRONT26ZI] = "wavefront26zi",
    };
    for (*dependency = 0; *dependency < ARRAY_SIZE(names); ++*dependency)
        if (!strcasecmp(name, names[*dependency]))
            return true;
    return error_set(error, "--dependency: there is no pattern \"%s\"", name);
}

/* Raises the space's dimensions to the number of parts. */
static bool parse_extent(const struct invocation *invocation, enum option_id id, uint32_t parts[3],
                         struct cm_space_params *space, struct error *error)
{
    uint32_t unit = id != OPTION_OFFSET;
    parts[0] = parts[1] = parts[2] = unit;
    if (!invocation->options[id])
        return true;
    unsigned count = value_parse_size(invocation->options[id], 1, 3, unit, parts, error);
    space->dimensions = MAX(space->dimensions, count);
    return count || error_wrap(error, "--%s", option_infos[id].name);
}

static bool parse_space(const struct invocation *invocation, struct cm_space_params *space,
                        struct error *error)
{
    const char *const *options = invocation->options;
    *space = *cm_space_params(.kind = options[OPTION_THREADS] ? CM_SPACE_THREADS : CM_SPACE_GROUPS);
    if (!options[OPTION_THREADS]) {
        if (!options[OPTION_GROUPS] || !options[OPTION_GROUP_SIZE])
            return error_set(error, "give a space: --threads WxH, or --groups with --group-size");
        if (options[OPTION_DEPENDENCY])
            return error_set(error, "--dependency goes with --threads, not with --groups");
        return parse_extent(invocation, OPTION_GROUPS, space->groups, space, error) &&
               parse_extent(invocation, OPTION_GROUP_SIZE, space->group_size, space, error) &&
               parse_extent(invocation, OPTION_OFFSET, space->offset, space, error);
    }
    if (options[OPTION_GROUPS] || options[OPTION_GROUP_SIZE] || options[OPTION_OFFSET])
        return error_set(error, "--threads cannot go with --groups, --group-size or --offset");
    uint32_t size[2];
    if (!value_parse_size(options[OPTION_THREADS], 2, 2, 1, size, error))
        return error_wrap(error, "--threads");
    space->width = size[0];
    space->height = size[1];
    return !options[OPTION_DEPENDENCY] ||
           parse_dependency(options[OPTION_DEPENDENCY], &space->dependency, error);
}

static bool in_argument(const struct run *run, unsigned index, struct error *error)
{
    return error_wrap(error, "argument %u (%.60s)", index, run->arguments[index].text);
}

static bool parse(const struct invocation *invocation, struct run *run, struct error *error)
{
    const char *repeat = invocation->options[OPTION_REPEAT];
    if (repeat && !value_parse_count(repeat, 1, MAX_REPEATS, &run->repeats, error))
        return error_wrap(error, "--repeat");
    if (!parse_space(invocation, &run->space, error))
        return false;
    if (!(run->arguments = calloc(invocation->operand_count, sizeof *run->arguments)))
        return error_set(error, "out of memory");
    for (char **text = invocation->operands + 2; *text; text++)
        if (!argument_parse(*text, &run->arguments[run->argument_count++], error))
            return in_argument(run, run->argument_count - 1, error);
    return true;
}

static bool prepare(const struct invocation *invocation, struct run *run, struct error *error)
{
    struct program_request request = invocation_program(invocation);
    struct cm_kernel_info info = {.struct_size = sizeof info};
    cm_program *program;
    cm_space *space;
    if (!client_open_program(&request, &run->device, &program, error) ||
        !succeeded(cm_kernel_create(program, invocation->operands[1], &run->kernel), error) ||
        !succeeded(cm_kernel_get_info(run->kernel, &info), error))
        return false;
    if (info.arg_count != run->argument_count)
        return error_set(error, "kernel %s takes %u arguments, but got %u: cmrt inspect lists them",
                         info.name, info.arg_count, run->argument_count);
    if (info.kind == CM_BINARY_CISA && !succeeded(cm_device_enable_print(run->device, 0), error))
        return false;
    for (unsigned i = 0; i < run->argument_count; i++)
        if (!argument_bind(&run->arguments[i], run->device, run->kernel, i, error))
            return in_argument(run, i, error);
    return succeeded(cm_space_create(run->device, &run->space, &space), error) &&
           succeeded(cm_kernel_set_space(run->kernel, space), error) &&
           succeeded(cm_queue_create(run->device, &run->queue), error);
}

static bool run_once(const struct run *run, double *milliseconds, struct error *error)
{
    cm_event *done = NULL;
    uint64_t start = cm_clock_ns();
    bool ok = succeeded(cm_queue_launch(run->queue, run->kernel, NULL, &done), error) &&
              client_finish(&done, error);
    *milliseconds = (double)(cm_clock_ns() - start) / 1e6;
    return ok;
}

/* Standard output, unless a surface goes there. */
static FILE *stream_for_text(const struct run *run)
{
    for (unsigned i = 0; i < run->argument_count; i++)
        if (run->arguments[i].out && streams_share_output(run->arguments[i].out))
            return stderr;
    return stdout;
}

static void report(const struct invocation *invocation, const struct run *run, double times[], FILE *stream)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    cm_device_get_info(run->device, &info);
    size_t count = MAX(run->repeats, 1);
    double median = client_median(times, count);
    struct json json = {invocation->options[OPTION_JSON] ? stream : NULL};
    if (!json.stream && run->repeats)
        fprintf(stream, "median_ms=%.4f\nmin_ms=%.4f\n", median, times[0]);
    json_open(&json, NULL, '{');
    json_text(&json, "device", info.name);
    json_text(&json, "engine", info.engine);
    json_number(&json, "runs", (double)count);
    json_number(&json, "median_ms", median);
    json_number(&json, "min_ms", times[0]);
    json_close(&json, '}');
}

static bool execute(const struct invocation *invocation, const struct run *run, struct error *error)
{
    double *times = calloc(MAX(run->repeats, 1), sizeof *times);
    if (!times)
        return error_set(error, "out of memory");
    bool ok = run_once(run, times, error);
    for (uint64_t i = 0; ok && i < run->repeats; i++)
        ok = run_once(run, &times[i], error);
    FILE *text = stream_for_text(run);
    /* What a kernel printed before it failed may tell why. */
    cm_status printed = cm_device_flush_print(run->device, invocation->options[OPTION_JSON] ? stderr : text);
    ok = ok && succeeded(printed, error);
    for (unsigned i = 0; ok && i < run->argument_count; i++)
        ok = argument_save(&run->arguments[i], error);
    if (ok)
        report(invocation, run, times, text);
    free(times);
    return ok;
}

static enum exit_status run_kernel(const struct invocation *invocation, struct error *error)
{
    struct run run = {0};
    enum exit_status status = STATUS_USAGE;
    if (parse(invocation, &run, error))
        status = exit_status_of(prepare(invocation, &run, error) && execute(invocation, &run, error));
    for (unsigned i = 0; i < run.argument_count; i++)
        argument_release(&run.arguments[i]);
    free(run.arguments);
    cm_device_destroy(&run.device);
    return status;
}

static enum exit_status examine_kernel(const struct invocation *invocation, struct error *error)
{
    return examine(invocation, run_kernel, error);
}

static const struct help_item help[] = {
    {NULL,
     "Runs one kernel. PROGRAM is a CISA file, a zebin, or source in CM or OpenCL C. SPACE is --threads, or "
     "--groups with --group-size. The ARGs, in the kernel's order:"},
    {"TYPE:NUMBER[,NUMBER...]", "a scalar or vector of i8, u8, i16, u16, i32, u32, i64, u64, f32 or f64"},
    {"hex:0a0b...", "raw bytes"},
    {"buffer:BYTES[,unwritten][,in=FILE][,out=FILE]",
     "a buffer; zeroed without in. With unwritten, --check reports any use of what the kernel has not "
     "written. FILE may be - for standard input or output. For an svmptr_t, its address"},
    {"2d:WxH:FORMAT[,sampled|,scaled][,in=FILE][,out=FILE]",
     "a 2D surface or image of nv12, p010, yuy2, a8, r8, r16, r32f, rgba, bgra or another format of cm_rt.h. "
     "Files hold the planes packed, with no padding. Add sampled if a CM kernel reads it through the "
     "sampler, and scaled if through the video scaler"},
    {"3d:WxHxD:FORMAT[,sampled][,in=FILE][,out=FILE]", "a 3D one"},
    {"vme:WxH:FORMAT[,in=FILE][,forward=FILE]...[,backward=FILE]...",
     "a VME surface: a picture, and the references in which motion estimation searches"},
    {"local:BYTES", "shared local memory"},
    {"sampler:nearest|linear,clamp|border|repeat|mirror[,normalized]", "a sampler; clamp is clamp to edge"},
    {"sampler:scaler", "the video scaler's, with a bicubic filter"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .synopsis = "PROGRAM KERNEL SPACE [OPTION...] ARG...",
    .summary = "run a kernel on files",
    .help = help,
    .examples = "cmrt run kernels/fcopy_gen9.isa MbCopyFieLd --threads 120x68 \\\n"
                "    2d:1920x1080:nv12,in=in.nv12 2d:1920x1080:nv12,out=out.nv12 u32:0\n"
                "cmrt run filters.cl sobel --groups 60x135 --group-size 32x8 --repeat 20 \\\n"
                "    buffer:2073600,in=in.gray buffer:2073600,out=out.gray i32:1920 i32:1080\n",
    .options = OPTIONS(THREADS, REPEAT) | OPTIONS(BUILD_OPTIONS, LISTING) | OPTION(JSON),
    .min_operands = 2,
    .max_operands = 2 + MAX_ARGUMENTS,
    .run = examine_kernel,
};
