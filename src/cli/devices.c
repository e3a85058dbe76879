/* cmrt devices: what works on this machine. It tries each engine and each of Intel's compilers, so that one
 * which is installed but broken is listed with the cause. */
#include "cli/cli.h"
#include "cli/json.h"
#include "isa_loader/compile.h"
#include "util/intel_files.h"

#include <string.h>

static void print_device(struct json *json, const struct cm_device_info *info, bool is_default)
{
    if (!json->stream)
        printf("%-20s Gen%-3u %s%s\n", info->name, info->generation, info->description,
               is_default ? " (default)" : "");
    json_open(json, NULL, '{');
    json_text(json, "name", info->name);
    json_text(json, "platform", info->platform);
    json_text(json, "description", info->description);
    json_number(json, "generation", info->generation);
    json_number(json, "pci_id", info->pci_id);
    json_bool(json, "virtual", info->is_virtual);
    json_bool(json, "default", is_default);
    json_close(json, '}');
}

void print_unusable_gpus(struct json *json, const char *label)
{
    struct cm_unusable_gpu gpu = {.struct_size = sizeof gpu};
    json_open(json, "unusable_gpus", '[');
    for (uint32_t i = 0; cm_device_enumerate_unusable(i, &gpu) == CM_SUCCESS; i++) {
        if (!json->stream)
            printf("%s%s\n", label, gpu.reason);
        json_open(json, NULL, '{');
        json_text(json, "name", gpu.name);
        json_text(json, "reason", gpu.reason);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* Opening a device is the one sure test of an engine. */
static void print_engine(struct json *json, const char *engine, const char *purpose)
{
    struct cm_device_info info;
    struct error error;
    bool usable =
        client_describe_device((struct cm_device_params){.name = "virtual", .engine = engine}, &info, &error);
    const char *detail = !usable ? error.text : purpose ? purpose : info.description;
    if (!json->stream)
        printf("%-20s %s%s\n", engine, usable ? "" : "not available: ", detail);
    json_open(json, NULL, '{');
    json_text(json, "name", engine);
    json_bool(json, "available", usable);
    json_text(json, "detail", detail);
    json_close(json, '}');
}

/* The helper programs lie beside libcmrt, not beside this program. */
static void print_compiler(struct json *json, enum isa_tool tool, const char *input,
                           const struct gen_info *gen)
{
    struct isa_compiler_info compiler = {0};
    struct error error = {""};
    bool usable = isa_identify_compiler(tool, gen, cm_version(), &compiler, &error);
    char title[32];
    snprintf(title, sizeof title, "%s for %s", input, gen->name);
    if (!json->stream && usable)
        printf("%-20s %s%s%s\n", title, compiler.library, *compiler.version ? " " : "", compiler.version);
    else if (!json->stream)
        printf("%-20s not available: %s\n", title, error.text);
    json_open(json, NULL, '{');
    json_text(json, "input", input);
    json_text(json, "platform", gen->name);
    json_bool(json, "available", usable);
    json_text(json, "library", compiler.library);
    json_text(json, "version", compiler.version);
    json_text(json, "detail", error.text);
    json_close(json, '}');
}

static void print_compilers(struct json *json, enum isa_tool tool, const char *input)
{
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++)
        if (tool != ISA_TOOL_OCLOC || !gen->lacks_compiler)
            print_compiler(json, tool, input, gen);
}

static void print_libmfx(struct json *json)
{
    char path[PATH_MAX];
    struct error error = {""};
    bool found = intel_find_libmfx(path, &error);
    if (!json->stream)
        printf("%-20s %s%s\n", "libmfx", found ? path : "not available: ", error.text);
    json_open(json, "libmfx", '{');
    json_bool(json, "available", found);
    json_text(json, "library", found ? path : "");
    json_text(json, "detail", error.text);
    json_close(json, '}');
}

static enum exit_status list_devices(const struct invocation *invocation, struct error *error)
{
    /* The list matters most when the chosen device does not work. */
    struct cm_device_info chosen, info = {.struct_size = sizeof info};
    bool usable = client_describe_device(invocation->device, &chosen, error);

    struct json json = {invocation->options[OPTION_JSON] ? stdout : NULL};
    json_open(&json, NULL, '{');
    json_open(&json, "devices", '[');
    for (uint32_t i = 0; cm_device_enumerate(i, &info) == CM_SUCCESS; i++)
        print_device(&json, &info, !strcmp(info.name, chosen.name));
    json_close(&json, ']');
    print_unusable_gpus(&json, "not usable           ");

    if (!json.stream)
        puts("\nEngines of the virtual devices:");
    json_open(&json, "engines", '[');
    print_engine(&json, "jit", "compiles kernels for this CPU");
    print_engine(&json, "baseline", "runs them without compiling, as the JIT does at first");
    print_engine(&json, "interp", "interprets them: the slow reference");
    print_engine(&json, "cuda", NULL); /* the description names the GPU */
    json_close(&json, ']');

    if (!json.stream)
        puts("\nIntel's compilers and kernels:");
    json_open(&json, "compilers", '[');
    /* The same tools build CM for every platform, and trying them takes a while. */
    print_compiler(&json, ISA_TOOL_CM, "CM", gen_find("skl"));
    print_compilers(&json, ISA_TOOL_OCLOC, "OpenCL C");
    print_compilers(&json, ISA_TOOL_FINALIZER, "vISA");
    json_close(&json, ']');
    print_libmfx(&json);
    json_close(&json, '}');
    return exit_status_of(usable);
}

const struct command devices_command = {
    .name = "devices",
    .synopsis = "[OPTION...]",
    .summary = "list the devices, engines and compilers",
    .help =
        (const struct help_item[]){
            {NULL, "Lists the Intel GPUs, with the reason if one cannot be used, the virtual devices, "
                   "the engines that can run a virtual device on this machine, "
                   "and which of Intel's compilers serves each platform."},
            {0}},
    .examples = "cmrt devices\ncmrt devices --json\n",
    .options = OPTIONS(DEVICE, CHECK) | OPTION(JSON),
    .run = list_devices,
};
