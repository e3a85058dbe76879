/* One way to use Level Zero, against plain C. The last line is for libraries.py.
 *   level_zero CASE SPIRV_FILE */
#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ZE(call) require_success(call, #call)

enum {
    GROUP_SIZE = 64,
    GROUPS = 20,
    COUNT = GROUPS * GROUP_SIZE,
    WIDTH = 40, /* of the same values as an image */
    HEIGHT = COUNT / WIDTH,
};

/* What the kernel works on. */
struct data {
    uint32_t values[COUNT];
    uint32_t total;
};

static const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
static const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
static const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
static const ze_group_count_t groups = {GROUPS, 1, 1};

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list;
static ze_kernel_handle_t kernel;
static struct data input, reversed;

static void require_success(ze_result_t result, const char *call)
{
    if (result == ZE_RESULT_SUCCESS)
        return;
    fprintf(stderr, "%s returned 0x%x\n", call, result);
    exit(1);
}

static void open_device(void)
{
    uint32_t count = 1;
    ze_driver_handle_t driver;
    ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    ZE(zeDriverGet(&count, &driver));
    ZE(zeDeviceGet(driver, &count, &device));
    ZE(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    ZE(zeCommandListCreate(context, device,
                           &(ze_command_list_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC}, &list));
}

static void load_kernel(const char *path)
{
    static uint8_t spirv[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .format = ZE_MODULE_FORMAT_IL_SPIRV,
                             .inputSize = fread(spirv, 1, sizeof spirv, file),
                             .pInputModule = spirv};
    fclose(file);
    ze_module_handle_t module;
    ZE(zeModuleCreate(context, device, &desc, &module, NULL));
    ZE(zeKernelCreate(module,
                      &(ze_kernel_desc_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "reverse"},
                      &kernel));
    ZE(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
}

static void *shared_copy(const void *bytes, size_t size)
{
    void *memory;
    ZE(zeMemAllocShared(context, &on_device, &on_host, size, 64, device, &memory));
    return memcpy(memory, bytes, size);
}

static void set_arguments(struct data *data)
{
    uint32_t *values = data->values;
    uint32_t *total = &data->total;
    ZE(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    ZE(zeKernelSetArgumentValue(kernel, 1, sizeof total, &total));
    ZE(zeKernelSetArgumentValue(kernel, 2, GROUP_SIZE * sizeof *values, NULL));
}

static void append_kernel(struct data *data, ze_event_handle_t done)
{
    set_arguments(data);
    ZE(zeCommandListAppendLaunchKernel(list, kernel, &groups, done, 0, NULL));
}

static void append_barrier(void)
{
    ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
}

static ze_event_handle_t create_event(ze_event_pool_flags_t flags)
{
    ze_event_pool_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                 .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
                                 .count = 1};
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    ZE(zeEventPoolCreate(context, &desc, 1, &device, &pool));
    ZE(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
    return event;
}

static ze_command_queue_handle_t submit(void)
{
    ze_command_queue_handle_t queue;
    ZE(zeCommandQueueCreate(context, device, &queue_desc, &queue));
    ZE(zeCommandListClose(list));
    ZE(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    return queue;
}

static void execute(void)
{
    ZE(zeCommandQueueSynchronize(submit(), UINT64_MAX));
}

static bool is_reversed(const struct data *data)
{
    return !memcmp(data, &reversed, sizeof reversed);
}

static bool shared_memory(void)
{
    struct data *data = shared_copy(&input, sizeof input);
    append_kernel(data, NULL);
    execute();
    return is_reversed(data);
}

static bool device_memory(void)
{
    static struct data result;
    void *data;
    ZE(zeMemAllocDevice(context, &on_device, sizeof input, 64, device, &data));
    ZE(zeCommandListAppendMemoryCopy(list, data, &input, sizeof input, NULL, 0, NULL));
    append_barrier();
    append_kernel(data, NULL);
    append_barrier();
    ZE(zeCommandListAppendMemoryCopy(list, &result, data, sizeof result, NULL, 0, NULL));
    execute();
    return is_reversed(&result);
}

static bool fill(void)
{
    const uint32_t pattern = 0x12345678;
    struct data expected = input;
    for (unsigned i = 3; i < COUNT - 2; i++)
        expected.values[i] = pattern;
    struct data *data = shared_copy(&input, sizeof input);
    ZE(zeCommandListAppendMemoryFill(list, data->values + 3, &pattern, sizeof pattern,
                                     (COUNT - 5) * sizeof pattern, NULL, 0, NULL));
    execute();
    return !memcmp(data, &expected, sizeof expected);
}

/* Reads back all of an image but its first row. */
static bool image_copy(void)
{
    ze_image_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                            .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                            .type = ZE_IMAGE_TYPE_2D,
                            .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UINT,
                                       ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                                       ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
                            .width = WIDTH,
                            .height = HEIGHT,
                            .depth = 1};
    ze_image_region_t rest = {.originY = 1, .width = WIDTH, .height = HEIGHT - 1, .depth = 1};
    struct data *result = shared_copy(&reversed, sizeof reversed);
    ze_image_handle_t image;
    ZE(zeImageCreate(context, device, &desc, &image));
    ZE(zeCommandListAppendImageCopyFromMemory(list, image, input.values, NULL, NULL, 0, NULL));
    append_barrier();
    ZE(zeCommandListAppendImageCopyToMemory(list, result->values, image, &rest, NULL, 0, NULL));
    execute();
    return !memcmp(result->values, input.values + WIDTH, (COUNT - WIDTH) * sizeof *input.values);
}

static bool indirect_launch(void)
{
    struct data *data = shared_copy(&input, sizeof input);
    set_arguments(data);
    ZE(zeCommandListAppendLaunchKernelIndirect(list, kernel, shared_copy(&groups, sizeof groups), NULL, 0,
                                               NULL));
    execute();
    return is_reversed(data);
}

static bool immediate_list(void)
{
    struct data *data = shared_copy(&input, sizeof input);
    ze_event_handle_t done = create_event(0);
    ZE(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
    append_kernel(data, done);
    ZE(zeEventHostSynchronize(done, UINT64_MAX));
    return is_reversed(data);
}

/* The input is written only after the submission, so a GPU that does not wait reads the wrong one. */
static bool wait_for_host(void)
{
    void *data;
    ZE(zeMemAllocHost(context, &on_host, sizeof input, 64, &data));
    memset(data, 0, sizeof input);
    ze_event_handle_t ready = create_event(0);
    ze_event_handle_t done = create_event(0);
    ZE(zeCommandListAppendWaitOnEvents(list, 1, &ready));
    append_kernel(data, done);
    ze_command_queue_handle_t queue = submit();
    const uint64_t a_while_ns = 100000000;
    bool waited = zeEventHostSynchronize(done, a_while_ns) == ZE_RESULT_NOT_READY;
    memcpy(data, &input, sizeof input);
    ZE(zeEventHostSignal(ready));
    ZE(zeCommandQueueSynchronize(queue, UINT64_MAX));
    return waited && is_reversed(data);
}

static bool timestamps(void)
{
    struct data *data = shared_copy(&input, sizeof input);
    ze_event_handle_t done = create_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    append_kernel(data, done);
    execute();
    ze_kernel_timestamp_result_t times;
    ZE(zeEventQueryKernelTimestamp(done, &times));
    return is_reversed(data) && times.global.kernelEnd != times.global.kernelStart &&
           times.context.kernelEnd != times.context.kernelStart;
}

static const struct {
    const char *name;
    bool (*is_right)(void);
} cases[] = {
    {"shared-memory", shared_memory},
    {"device-memory", device_memory},
    {"fill", fill},
    {"image-copy", image_copy},
    {"indirect-launch", indirect_launch},
    {"immediate-list", immediate_list},
    {"wait-for-host", wait_for_host},
    {"timestamps", timestamps},
};

int main(int argc, char **argv)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        input.values[i] = i * i + 7;
        reversed.values[i ^ (GROUP_SIZE - 1)] = 3 * input.values[i];
        reversed.total += input.values[i];
    }
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        open_device();
        load_kernel(argv[2]);
        puts(cases[i].is_right() ? "right: exact" : "wrong: not what plain C gives");
        return 0;
    }
    fprintf(stderr, "usage: level_zero CASE SPIRV_FILE\n");
    return 2;
}
