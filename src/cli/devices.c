#include "cli/cli.h"
#include "cli/json.h"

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

    if (!json.stream)
        puts("\nEngines of the virtual devices:");
    json_open(&json, "engines", '[');
    print_engine(&json, "jit", "compiles kernels for this CPU");
    print_engine(&json, "interp", "interprets them: the slow reference");
    print_engine(&json, "cuda", NULL); /* the description names the GPU */
    json_close(&json, ']');
    json_close(&json, '}');
    return exit_status_of(usable);
}

const struct command devices_command = {
    .name = "devices",
    .synopsis = "[OPTION...]",
    .summary = "list the devices and engines",
    .help =
        (const struct help_item[]){{NULL, "Lists the Intel GPUs that can be used, the virtual devices, and "
                                          "the engines that can run a virtual device on this machine."},
                                   {0}},
    .examples = "cmrt devices\ncmrt devices --json\n",
    .options = OPTIONS(DEVICE, CHECK) | OPTION(JSON),
    .run = list_devices,
};
