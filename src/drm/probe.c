/* What the kernel driver says of its GPU. */
#include "drm/private.h"

#include <errno.h>

/* 0 for a parameter that the kernel does not know. */
static int parameter(struct gem_device *device, int name)
{
    int value = 0;
    return gem_call(device, DRM_IOCTL_I915_GETPARAM, &(drm_i915_getparam_t){.param = name, .value = &value})
               ? 0
               : value;
}

static unsigned count_bits(const uint8_t *mask, unsigned bytes)
{
    unsigned count = 0;
    for (unsigned i = 0; i < bytes; i++)
        count += (unsigned)__builtin_popcount(mask[i]);
    return count;
}

static void count_units(const struct drm_i915_query_topology_info *topology, struct gem_info *info)
{
    unsigned last_subslice = 0, last_slice = 0;
    info->eus_per_subslice = UINT32_MAX;
    info->slices = count_bits(topology->data, DIV_ROUND_UP(topology->max_slices, 8u));
    for (size_t slice = 0; slice < topology->max_slices; slice++)
        for (size_t subslice = 0; subslice < topology->max_subslices; subslice++) {
            size_t place = slice * topology->max_subslices + subslice;
            unsigned eus = count_bits(topology->data + topology->eu_offset + place * topology->eu_stride,
                                      topology->eu_stride);
            if (!eus)
                continue;
            info->subslices++;
            info->eus += eus;
            info->eus_per_subslice = MIN(info->eus_per_subslice, eus);
            last_slice = (unsigned)slice;
            last_subslice = MAX(last_subslice, (unsigned)subslice);
        }
    info->has_dense_topology = info->subslices == (last_slice + 1) * (last_subslice + 1);
    info->thread_ids = (last_slice + 1) * info->gen->thread_ids_per_slice;
}

static int probe_topology(struct gem_device *device, struct error *error)
{
    union {
        struct drm_i915_query_topology_info topology;
        uint8_t bytes[1024];
    } answer = {0};
    struct drm_i915_query_item item = {
        .query_id = DRM_I915_QUERY_TOPOLOGY_INFO, .length = sizeof answer, .data_ptr = (uintptr_t)&answer};
    struct drm_i915_query query = {.num_items = 1, .items_ptr = (uintptr_t)&item};
    int result = gem_ioctl(device, DRM_IOCTL_I915_QUERY, &query, "ask for the GPU's units", error);
    if (result)
        return result;
    if (item.length > 0)
        count_units(&answer.topology, &device->info);
    if (!device->info.eus || !device->info.slices)
        return error_code(error, -ENODEV, "the kernel driver reports no execution units");
    return 0;
}

static int probe_part(struct gem_device *device, struct error *error)
{
    int pci_id = 0;
    drm_i915_getparam_t ask = {.param = I915_PARAM_CHIPSET_ID, .value = &pci_id};
    int result = gem_ioctl(device, DRM_IOCTL_I915_GETPARAM, &ask, "ask for the GPU's id", error);
    if (result)
        return result;
    struct gen_part part = gen_identify_part((uint16_t)pci_id);
    if (!part.gen)
        return error_code(
            error, -ENODEV,
            "this Intel GPU (%s, PCI id 0x%04x) is not of Gen8, Gen9, Gen11 or Gen12LP; " GEM_VIRTUAL_ADVICE,
            part.codename ? part.codename : "unknown model", pci_id);

    struct gem_info *info = &device->info;
    int timestamp_hz = parameter(device, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    info->gen = part.gen;
    info->codename = part.codename;
    info->pci_id = (uint16_t)pci_id;
    info->revision = (uint8_t)parameter(device, I915_PARAM_REVISION);
    info->threads_per_eu = part.threads_per_eu;
    info->timestamp_hz = timestamp_hz > 0 ? (uint32_t)timestamp_hz : part.gen->timestamp_hz;
    device->shares_cache = parameter(device, I915_PARAM_HAS_LLC);
    /* Gen12LP's one card is also its one part without the shared cache. */
    device->is_discrete = part.gen->ver >= 12 && !device->shares_cache;
    return 0;
}

int gem_probe(struct gem_device *device, struct error *error)
{
    int result = probe_part(device, error);
    if (result)
        return result;
    if (!parameter(device, I915_PARAM_HAS_EXEC_SOFTPIN) || parameter(device, I915_PARAM_MMAP_GTT_VERSION) < 4)
        return error_code(error, -ENODEV, "the kernel driver is too old: Linux 5.6 or later is needed");
    if ((result = probe_topology(device, error)))
        return result;

    struct drm_i915_gem_context_param space = {.param = I915_CONTEXT_PARAM_GTT_SIZE};
    result =
        gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &space, "ask for the address space", error);
    if (!result)
        gem_address_init(device, space.value);
    return result;
}
