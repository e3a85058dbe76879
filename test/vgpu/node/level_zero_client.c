/* A Level Zero program that uses what Intel's driver builds from MI commands: timestamp events, events that
 * the host signals, and an indirect dispatch. Its argument is a zebin of compute_client.cl. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP_SIZE = 16, GROUPS = 24, COUNT = GROUP_SIZE * GROUPS, NO_DRIVER = 77 };

#define REQUIRE(condition)                           \
    do {                                             \
        if (!(condition)) {                          \
            fprintf(stderr, "not %s\n", #condition); \
            exit(1);                                 \
        }                                            \
    } while (0)
#define CALL(function, ...) REQUIRE(function(__VA_ARGS__) == ZE_RESULT_SUCCESS)

static ze_device_handle_t device;
static ze_context_handle_t context;

static ze_module_handle_t load_module(const char *path)
{
    static uint8_t binary[1 << 20];
    ze_module_handle_t module;
    FILE *file = fopen(path, "rbe");
    REQUIRE(file);
    const ze_module_desc_t description = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_NATIVE,
                                          .inputSize = fread(binary, 1, sizeof binary, file),
                                          .pInputModule = binary};
    fclose(file);
    CALL(zeModuleCreate, context, device, &description, &module, NULL);
    return module;
}

static ze_kernel_handle_t create_kernel(ze_module_handle_t module, const char *name, int *values)
{
    ze_kernel_handle_t kernel;
    CALL(zeKernelCreate, module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name},
         &kernel);
    CALL(zeKernelSetGroupSize, kernel, GROUP_SIZE, 1, 1);
    CALL(zeKernelSetArgumentValue, kernel, 0, sizeof values, (const void *)&values);
    return kernel;
}

static ze_event_handle_t create_event(ze_event_pool_flags_t flags)
{
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    const ze_event_pool_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                              .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags, .count = 1};
    CALL(zeEventPoolCreate, context, &description, 1, &device, &pool);
    CALL(zeEventCreate, pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC}, &event);
    return event;
}

static void *allocate(size_t size)
{
    void *memory;
    CALL(zeMemAllocHost, context, &(ze_host_mem_alloc_desc_t){ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC}, size,
         64, &memory);
    return memory;
}

int main(int argc, char **argv)
{
    ze_driver_handle_t driver;
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t list;
    REQUIRE(argc == 2);
    if (zeInit(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS)
        return NO_DRIVER;
    CALL(zeDriverGet, &(uint32_t){1}, &driver);
    CALL(zeDeviceGet, driver, &(uint32_t){1}, &device);
    CALL(zeContextCreate, driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context);
    CALL(zeCommandQueueCreate, context, device,
         &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS},
         &queue);
    CALL(zeCommandListCreate, context, device, &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC},
         &list);

    ze_module_handle_t module = load_module(argv[1]);
    ze_event_handle_t ready = create_event(0), timed = create_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    int *values = allocate(COUNT * sizeof *values);
    ze_group_count_t *indirect = allocate(sizeof *indirect);
    CALL(zeCommandListAppendLaunchKernel, list, create_kernel(module, "triple", values),
         &(ze_group_count_t){GROUPS, 1, 1}, timed, 1, &ready);
    CALL(zeCommandListAppendLaunchKernelIndirect, list, create_kernel(module, "add_size", values), indirect,
         NULL, 1, &timed);
    CALL(zeCommandListClose, list);
    CALL(zeCommandQueueExecuteCommandLists, queue, 1, &list, NULL);

    /* The batch is already submitted, and must wait for its input. */
    REQUIRE(zeEventHostSynchronize(timed, 5000000) == ZE_RESULT_NOT_READY);
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    *indirect = (ze_group_count_t){GROUPS / 2, 1, 1};
    CALL(zeEventHostSignal, ready);
    CALL(zeCommandQueueSynchronize, queue, UINT64_MAX);

    for (int i = 0; i < COUNT; i++)
        REQUIRE(values[i] == 3 * i + (i < COUNT / 2 ? COUNT / 2 + GROUPS / 2 : 0));
    ze_kernel_timestamp_result_t times;
    CALL(zeEventQueryKernelTimestamp, timed, &times);
    REQUIRE(times.global.kernelEnd != times.global.kernelStart);
    REQUIRE(times.context.kernelEnd != times.context.kernelStart);
    puts("right");
    return 0;
}
