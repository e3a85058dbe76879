/* Unlike the other commands, this one looks inside programs with the library's own loader and decoder. */
#include "build_config.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/ptx.h"
#include "isa_loader/cisa.h"
#include "isa_loader/debug.h"
#include "util/file.h"
#include "util/source_files.h"
#include "vgpu/eu/message_text.h"

#include <stdlib.h>
#include <string.h>

struct inspection {
    const struct isa_program *program;
    const struct gen_info *platform; /* the device's, if that can be opened */
    bool only_that_platform;
    /* NULL to describe the kernels, and not show their code. */
    bool (*print_code)(struct inspection *inspection, const struct isa_kernel *kernel,
                       const struct gen_info *gen, struct error *error);
    struct json json;
    struct source_files files;
};

static const char *const kind_names[] = {
    [ISA_ARG_VALUE] = "value", [ISA_ARG_SURFACE] = "surface", [ISA_ARG_BUFFER] = "buffer",
    [ISA_ARG_IMAGE] = "image", [ISA_ARG_SAMPLER] = "sampler", [ISA_ARG_LOCAL] = "local",
    [ISA_ARG_VME] = "vme",
};

static const char *const access_names[] = {
    [ISA_ACCESS_READ_WRITE] = "read_write",
    [ISA_ACCESS_READ] = "read_only",
    [ISA_ACCESS_WRITE] = "write_only",
};

static void print_argument(struct json *json, uint32_t index, const struct isa_arg *arg)
{
    if (!json->stream) {
        printf("  argument %-4u %-8s %s%s%s", index, kind_names[arg->kind], arg->type_name,
               *arg->type_name ? " " : "", arg->name);
        if (arg->kind == ISA_ARG_VALUE)
            printf("%s%u byte%s", *arg->type_name || *arg->name ? ", " : "", arg->size,
                   arg->size == 1 ? "" : "s");
        else if (arg->access != ISA_ACCESS_READ_WRITE)
            printf(", %s", access_names[arg->access]);
        putchar('\n');
    }
    json_open(json, NULL, '{');
    json_text(json, "name", arg->name);
    json_text(json, "kind", kind_names[arg->kind]);
    json_text(json, "type", arg->type_name);
    json_text(json, "access", access_names[arg->access]);
    json_number(json, "size", arg->size);
    json_close(json, '}');
}

static void print_binary(struct json *json, const struct isa_binary *binary)
{
    char buffer[ISA_PLATFORM_NAME_BYTES];
    const char *platform = isa_platform_name(binary->platform, buffer);
    const char *target = cisa_platform_name(binary->platform);
    if (!json->stream)
        printf("  platform      %s (%s), %u bytes of code\n", platform, target ? target : "unknown",
               binary->code.size);
    json_open(json, NULL, '{');
    json_text(json, "platform", platform);
    json_number(json, "size", binary->code.size);
    json_close(json, '}');
}

static void print_figure(struct json *json, const char *key, uint32_t value)
{
    if (!json->stream && value)
        printf("  %-13s %u\n", key, value);
    json_number(json, key, value);
}

static void print_description(struct json *json, const struct isa_kernel *kernel)
{
    json_open(json, "binaries", '[');
    for (uint32_t i = 0; i < kernel->binary_count; i++)
        print_binary(json, &kernel->binaries[i]);
    json_close(json, ']');
    print_figure(json, "simd_size", kernel->simd_size > 1 ? kernel->simd_size : 0);
    print_figure(json, "local_bytes", kernel->slm_bytes);
    print_figure(json, "scratch_bytes", kernel->scratch_bytes);
    print_figure(json, "private_bytes", kernel->private_bytes);

    const uint32_t *group = kernel->required_group_size;
    if (!json->stream && group[0])
        printf("  group_size    %ux%ux%u\n", group[0], group[1], group[2]);
    json_open(json, "required_group_size", '[');
    for (int i = 0; group[0] && i < 3; i++)
        json_number(json, NULL, group[i]);
    json_close(json, ']');

    json_open(json, "arguments", '[');
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        print_argument(json, i, &kernel->args[i]);
    json_close(json, ']');
}

/* As `run` chooses. */
static const struct gen_info *choose_platform(const struct inspection *inspection,
                                              const struct isa_kernel *kernel, struct error *error)
{
    const struct gen_info *gen = inspection->platform;
    for (unsigned i = 0;
         !inspection->only_that_platform && !(gen && isa_kernel_code(kernel, gen)) && (gen = gen_at(i));)
        i++;
    if (gen && isa_kernel_code(kernel, gen))
        return gen;
    error_set(error, "kernel %s has no code for %s", kernel->name, gen ? gen->name : "a supported platform");
    return NULL;
}

static bool print_ptx(struct inspection *inspection, const struct isa_kernel *kernel,
                      const struct gen_info *gen, struct error *error)
{
#if HAVE_JIT
    struct json *json = &inspection->json;
    char *ptx = ptx_compile(kernel, gen, error);
    if (!ptx)
        return error_wrap(error, "kernel %s", kernel->name);
    if (!json->stream)
        fputs(ptx, stdout);
    json_text(json, "ptx", ptx);
    free(ptx);
    return true;
#else
    return error_set(error, "--ptx needs the JIT's compiler, and this libcmrt was built without it: build it "
                            "for x86-64 with LLVM, -Dvgpu=true and -Djit=true");
#endif
}

/* In text, only where the line changes. */
static void print_source(struct json *json, struct source_files *files, const struct source_line *line,
                         const struct source_line *last)
{
    char quote[SOURCE_QUOTE_BYTES];
    source_files_quote(files, line, quote);
    if (!json->stream && !source_line_is_same(line, last))
        printf("// %s:%u%s%s\n", line->file, line->line, *quote ? ": " : "", quote);
    json_text(json, "file", line->file);
    json_number(json, "line", line->line);
    json_text(json, "source", quote);
}

static bool print_instructions(struct inspection *inspection, const struct isa_kernel *kernel,
                               const struct gen_info *gen, struct error *error)
{
    struct json *json = &inspection->json;
    const struct isa_blob *code = isa_kernel_code(kernel, gen);
    const struct source_line *last = NULL;
    struct isa_debug described;
    struct message_reader messages;
    struct eu_inst inst;
    isa_describe_kernel(inspection->program, kernel, code, &described);
    message_reader_init(&messages, gen, &described.debug);
    json_open(json, "code", '[');
    for (uint32_t offset = 0; offset < code->size; offset += inst.size) {
        struct error reason;
        char text[sizeof reason.text + 16], message[MESSAGE_TEXT_BYTES] = "";
        if (eu_decode(gen, code->bytes, code->size, offset, &inst, &reason)) {
            eu_format(gen, &inst, text, sizeof text);
            message_reader_step(&messages, &inst, message);
        } else {
            snprintf(text, sizeof text, "illegal // %s", reason.text);
        }
        json_open(json, NULL, '{');
        json_number(json, "offset", offset);
        json_text(json, "text", text);
        if (*message)
            json_text(json, "message", message);
        const struct source_line *line = source_line_at(code->lines, code->line_count, offset);
        if (line)
            print_source(json, &inspection->files, line, last);
        last = line;
        json_close(json, '}');
        if (!json->stream)
            printf("/* 0x%04x */ %s%s%s\n", offset, text, *message ? " // " : "", message);
    }
    json_close(json, ']');
    return true;
}

static bool print_kernel(struct inspection *inspection, const struct isa_kernel *kernel, struct error *error)
{
    struct json *json = &inspection->json;
    if (!json->stream)
        printf(inspection->print_code ? "// %s\n" : "\n%s\n", kernel->name);
    json_open(json, NULL, '{');
    json_text(json, "name", kernel->name);
    if (json->stream || !inspection->print_code)
        print_description(json, kernel);
    const struct gen_info *gen = inspection->print_code ? choose_platform(inspection, kernel, error) : NULL;
    bool ok = !inspection->print_code || (gen && inspection->print_code(inspection, kernel, gen, error));
    json_close(json, '}');
    return ok;
}

static bool print_program(struct inspection *inspection, const char *name, struct error *error)
{
    const struct isa_program *program = inspection->program;
    const struct isa_kernel *only = name ? isa_program_find_kernel(program, name) : NULL;
    if (name && !only)
        return error_set(error, "the program has no kernel named %s", name);

    struct json *json = &inspection->json;
    const char *format = program->format == ISA_FORMAT_CISA ? "CISA" : "zebin";
    char version[32];
    snprintf(version, sizeof version, "%u.%u", program->version_major, program->version_minor);
    if (!json->stream && !inspection->print_code)
        printf("%s %s, %zu bytes, %u kernel%s\n", format, version, program->size, program->kernel_count,
               program->kernel_count == 1 ? "" : "s");
    json_open(json, NULL, '{');
    json_text(json, "format", format);
    json_text(json, "version", version);
    json_open(json, "kernels", '[');
    bool ok = true;
    for (uint32_t i = 0; ok && i < program->kernel_count; i++)
        if (!only || only == &program->kernels[i])
            ok = print_kernel(inspection, &program->kernels[i], error);
    json_close(json, ']');
    json_close(json, '}');
    return ok;
}

static struct isa_program *load_source(const struct program_request *request, cm_device **device,
                                       struct error *error)
{
    cm_program *built;
    struct cm_program_info info = {.struct_size = sizeof info};
    bool ok = client_open_program(request, device, &built, error) &&
              succeeded(cm_program_get_info(built, &info), error);
    return ok ? isa_program_load(info.binary, info.binary_size, error) : NULL;
}

/* With --check, the code is that of a checked run, to which the offsets in its reports refer. */
static struct isa_program *load_source_with_lines(const struct invocation *invocation,
                                                  struct program_request request, cm_device **device,
                                                  struct error *error)
{
    char *options;
    if (asprintf(&options, "-g %s", request.build_options ? request.build_options : "") < 0) {
        error_set(error, "out of memory");
        return NULL;
    }
    request.build_options = options;
    request.device.check = invocation->options[OPTION_CHECK];
    struct isa_program *program = load_source(&request, device, error);
    free(options);

    /* Without the text, the listing has only the lines' numbers. */
    struct file file;
    struct stat status;
    struct error ignored;
    if (program && !stat(request.path, &status) && S_ISREG(status.st_mode) &&
        file_load(request.path, ISA_MAX_PROGRAM_BYTES, &file, &ignored)) {
        isa_program_keep_source(
            program, (struct source_text){request.path, (const char *)file.bytes, file.size}, &ignored);
        file_release(&file);
    }
    return program;
}

static struct isa_program *load_binary(const char *path, struct error *error)
{
    struct file file;
    if (!file_load(path, ISA_MAX_PROGRAM_BYTES, &file, error))
        return NULL;
    struct isa_program *program = isa_program_load(file.bytes, file.size, error);
    if (!program)
        error_wrap(error, "%s", path);
    file_release(&file);
    return program;
}

static bool find_platform(const struct cm_device_params *params, struct inspection *inspection,
                          struct error *error)
{
    struct cm_device_info info;
    if (client_describe_device(*params, &info, error))
        inspection->platform = gen_find(info.platform);
    inspection->only_that_platform = params->name;
    return inspection->platform || !params->name;
}

static enum exit_status inspect(const struct invocation *invocation, struct error *error)
{
    if (invocation->options[OPTION_DISASSEMBLE] && invocation->options[OPTION_PTX])
        return error_code(error, STATUS_USAGE, "--disassemble and --ptx exclude each other");
    struct program_request request = invocation_program(invocation);
    /* Nothing runs, so no engine may stand in the way; and a real GPU refuses to be given one. */
    request.device = (struct cm_device_params){.name = request.device.name};
    unsetenv("CM_ENGINE");
    unsetenv("CM_CHECK");
    unsetenv("CM_WATCH");
    unsetenv("CM_PROFILE");
    cm_device *device = NULL;
    struct isa_program *program = !client_is_source(request.path) ? load_binary(request.path, error)
                                  : invocation->options[OPTION_DISASSEMBLE]
                                      ? load_source_with_lines(invocation, request, &device, error)
                                      : load_source(&request, &device, error);
    struct inspection inspection = {
        .program = program,
        .print_code = invocation->options[OPTION_PTX]           ? print_ptx
                      : invocation->options[OPTION_DISASSEMBLE] ? print_instructions
                                                                : NULL,
        .json = {invocation->options[OPTION_JSON] ? stdout : NULL},
        .files = {program ? program->source : (struct source_text){0}},
    };
    bool ok = program && find_platform(&request.device, &inspection, error);
    if (ok && inspection.platform)
        isa_program_choose_variant(program, inspection.platform);
    ok = ok && print_program(&inspection, invocation->operands[1], error);
    source_files_free(&inspection.files);
    isa_program_free(program);
    cm_device_destroy(&device);
    return exit_status_of(ok);
}

const struct command inspect_command = {
    .name = "inspect",
    .synopsis = "PROGRAM [KERNEL] [--disassemble | --ptx]",
    .summary = "show a program's kernels, their arguments and their code",
    .help =
        (const struct help_item[]){
            {NULL, "PROGRAM is a CISA file, a zebin, or source in CM or OpenCL C, which "
                   "is built for the device. Code is shown for the device. Without --device, "
                   "a kernel that has none for it shows the first that it has."},
            {NULL,
             "--disassemble says what each message does, and for source, or a binary that was built with -g, "
             "which line each instruction comes from. With --check it shows the code that the checker runs."},
            {0}},
    .examples = "cmrt inspect kernels/sd_gen9.isa\n"
                "cmrt inspect filters.cl sobel --disassemble --device virtual:tgl\n",
    .options = OPTIONS(DISASSEMBLE, PTX) | OPTIONS(BUILD_OPTIONS, DEVICE) | OPTION(JSON),
    .min_operands = 1,
    .max_operands = 2,
    .run = inspect,
};
