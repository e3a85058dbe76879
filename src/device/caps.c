/* Listing devices, describing one, and its capabilities. The list has the machine's render nodes first,
 * and then the virtual GPUs. A capability is a few dwords, in the form in which Intel's
 * CmDevice::GetCaps() gives them. */
#include "device/device.h"
#include "hal/hal.h"
#include "isa_loader/program.h"
#include "task/kernel.h"

#include <string.h>

enum { MAX_CAP_DWORDS = 128 };

static struct cm_device_info describe_platform(const struct gen_info *gen)
{
    struct cm_device_info info = {.generation = gen->ver, .pci_id = gen->pci_id, .is_virtual = true};
    snprintf(info.name, sizeof info.name, "virtual:%s", gen->name);
    snprintf(info.platform, sizeof info.platform, "%s", gen->platform);
    const struct gen_info *base = gen->is_atom ? gen_find_cisa_platform(gen->sibling_cisa_platform) : gen;
    snprintf(info.base_platform, sizeof info.base_platform, "%s", base->platform);
    snprintf(info.description, sizeof info.description, "virtual Gen%u %sGPU, %u EUs", gen->ver,
             gen->is_atom ? "Atom " : "", (unsigned)gen->subslices * gen->eus_per_subslice);
    return info;
}

static struct cm_device_info describe_gpu(const struct gem_info *gpu)
{
    struct cm_device_info info = describe_platform(gpu->gen);
    info.pci_id = gpu->pci_id;
    info.is_virtual = gpu->is_virtual;
    info.check = gpu->check;
    info.jobs = gpu->jobs;
    info.timeout_ms = gpu->timeout_ms;
    snprintf(info.name, sizeof info.name, "%s", gpu->name);
    snprintf(info.engine, sizeof info.engine, "%s", gpu->engine);
    snprintf(info.description, sizeof info.description, "%s %s (Gen%u), %u EUs%s%s",
             gpu->is_virtual ? "virtual" : "Intel", gpu->codename, gpu->gen->ver, gpu->eus,
             gpu->processor[0] ? ", on " : "", gpu->processor);
    return info;
}

static bool describe_node(const char *path, struct cm_device_info *info)
{
    struct gem_device *gem;
    struct error error;
    if (!driver_ok(gem_device_open(&(struct gem_options){.name = path, .only_identify = true}, &gem, &error),
                   CM_OPEN_VIDEO_DEVICE_FAILURE, &error))
        return false;
    struct cm_device_info known = describe_gpu(gem_device_info(gem));
    gem_device_close(gem);
    return info_write(info, &known);
}

/* A platform that no compiler has a target for runs only some programs, so it is offered only by name. */
static const struct gen_info *listed_platform(uint32_t index)
{
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++)
        if (!gen->lacks_compiler && index-- == 0)
            break;
    return gen;
}

cm_status cm_device_enumerate(uint32_t index, struct cm_device_info *info)
{
    char nodes[GEM_MAX_NODES][GEM_NAME_BYTES];
    unsigned node_count = gem_list_nodes(nodes);
    if (index < node_count)
        return status_of(describe_node(nodes[index], info));
    const struct gen_info *gen = listed_platform(index - node_count);
    if (!gen || !gem_has_virtual_gpu())
        return status_of(fail_with(CM_INVALID_ARG_INDEX, "there is no device %u", index));
    struct cm_device_info known = describe_platform(gen);
    return status_of(info_write(info, &known));
}

cm_status cm_device_enumerate_unusable(uint32_t index, struct cm_unusable_gpu *gpu)
{
    struct gem_unusable_node node;
    if (!gem_find_unusable_node(index, &node))
        return status_of(fail_with(CM_INVALID_ARG_INDEX, "there is no unusable GPU %u", index));
    struct cm_unusable_gpu known = {0};
    snprintf(known.name, sizeof known.name, "%s", node.path);
    snprintf(known.reason, sizeof known.reason, "%.*s", (int)sizeof known.reason - 1, node.reason.text);
    return status_of(info_write(gpu, &known));
}

cm_status cm_device_get_info(cm_device *handle, struct cm_device_info *info)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    struct cm_device_info known = describe_gpu(device->info);
    return status_of(info_write(info, &known));
}

static size_t list_formats(bool only_3d, uint32_t *ids)
{
    size_t count = 0;
    for (size_t i = 0; format_at(i); i++)
        if (!only_3d || format_allows_3d(format_at(i)))
            ids[count++] = format_at(i)->id;
    return count;
}

/* Intel's size class of a GPU (GT1, GT2...), estimated from its EUs and slices. */
static uint32_t gt_level(const struct gem_info *gpu)
{
    uint32_t gt2_eus = gpu->gen->ver < 11 ? 23 : 48;
    return gpu->eus < gt2_eus ? 1 : 1 + gpu->slices;
}

/* In the order of Intel's L3ConfigRegisterValues. */
static size_t list_l3_registers(const struct device *device, uint32_t values[static 4])
{
    bool has_two = device->info->gen->l3->tile_cache_register;
    values[has_two ? 0 : 3] = device->l3_config.allocation;
    values[1] = has_two ? device->l3_config.tile_cache : 0;
    return 4;
}

static size_t one_dword(uint32_t *values, size_t value)
{
    values[0] = (uint32_t)value;
    return 1;
}

/* Returns the number of dwords, which is 0 for an unknown name. */
static size_t read_cap(const struct device *device, enum cm_cap cap, uint32_t values[static MAX_CAP_DWORDS])
{
    const struct gem_info *gpu = device->info;
    const struct hal_limits *limits = device->limits;
    const struct index_table *tables = device->surfaces.tables;
    const uint32_t topology[] = {gpu->slices, gpu->subslices, gpu->eus_per_subslice, gpu->threads_per_eu, 0};
    switch (cap) {
    case CM_CAP_KERNELS_PER_TASK: return one_dword(values, HAL_MAX_KERNELS);
    case CM_CAP_KERNEL_CODE_BYTES: return one_dword(values, MAX_KERNEL_CODE_BYTES);
    case CM_CAP_SAMPLERS: return one_dword(values, MAX_SAMPLERS);
    case CM_CAP_SAMPLERS_PER_KERNEL: return one_dword(values, HAL_MAX_SAMPLERS);
    case CM_CAP_BUFFERS: return one_dword(values, tables[TABLE_BUFFERS].capacity);
    case CM_CAP_2D_SURFACES: return one_dword(values, tables[TABLE_2D].capacity);
    case CM_CAP_2D_USER_SURFACES: return one_dword(values, tables[TABLE_2D_USER].capacity);
    case CM_CAP_3D_SURFACES: return one_dword(values, tables[TABLE_3D].capacity);
    case CM_CAP_SURFACES_PER_KERNEL: return one_dword(values, BINDING_END - first_binding(gpu->gen));
    case CM_CAP_ARGS_PER_KERNEL: return one_dword(values, ISA_MAX_ARGS);
    case CM_CAP_ARG_BYTES_PER_KERNEL: return one_dword(values, MAX_CM_ARG_BYTES);
    case CM_CAP_THREADS_WITH_OWN_ARGS:
    case CM_CAP_THREADS_WITHOUT_OWN_ARGS: return one_dword(values, HAL_MAX_OBJECTS);
    case CM_CAP_THREADS_PER_WALKER:
        return one_dword(values, (size_t)limits->space_side * limits->space_side * limits->colors);
    case CM_CAP_THREADS_PER_GROUP: return one_dword(values, limits->group_threads);
    case CM_CAP_HARDWARE_THREADS: return one_dword(values, limits->threads);
    case CM_CAP_2D_FORMAT_COUNT: return one_dword(values, list_formats(false, values));
    case CM_CAP_2D_FORMATS: return list_formats(false, values);
    case CM_CAP_3D_FORMAT_COUNT: return one_dword(values, list_formats(true, values));
    case CM_CAP_3D_FORMATS: return list_formats(true, values);
    case CM_CAP_VME_STATES: return one_dword(values, 0);
    case CM_CAP_PLATFORM: return one_dword(values, gpu->gen->cm_platform);
    case CM_CAP_GT_LEVEL: return one_dword(values, gt_level(gpu));
    case CM_CAP_MIN_MHZ: return one_dword(values, gem_node_mhz(gpu->name, "min"));
    case CM_CAP_MAX_MHZ: return one_dword(values, gem_node_mhz(gpu->name, "max"));
    case CM_CAP_CURRENT_MHZ: return one_dword(values, gem_node_mhz(gpu->name, "cur"));
    case CM_CAP_BUFFER_BYTES: return one_dword(values, MAX_BUFFER_BYTES);
    case CM_CAP_SUBDEVICES: return one_dword(values, 1);
    case CM_CAP_L3_CONFIG: return list_l3_registers(device, values);
    case CM_CAP_TOPOLOGY: memcpy(values, topology, sizeof topology); return ARRAY_SIZE(topology);
    }
    return 0;
}

cm_status cm_device_get_cap(cm_device *handle, enum cm_cap cap, size_t *size, void *value)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(size, "the size") || !given(value, "the place for the value"))
        return status_of(false);
    uint32_t values[MAX_CAP_DWORDS] = {0};
    size_t bytes = read_cap(device, cap, values) * sizeof *values;
    if (!bytes)
        return status_of(fail_with(CM_INVALID_CAP_NAME, "%d is not the name of a capability", cap));
    if (*size < bytes)
        return status_of(fail_with(CM_FAILURE, "capability %d takes %zu bytes, not %zu", cap, bytes, *size));
    memcpy(value, values, bytes);
    *size = bytes;
    return CM_SUCCESS;
}
