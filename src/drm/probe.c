/* Asks the kernel driver which GPU it drives, and refuses one that we do not support. The PCI id gives the
 * generation. The numbers of slices, subslices and EUs come from i915's topology query, since parts of one
 * generation differ in them. */
#include "drm/private.h"

#include <errno.h>

/* The I915_PARAM_MMAP_GTT_VERSION from which there is DRM_IOCTL_I915_GEM_MMAP_OFFSET (i915_gem_mman.c). */
enum { MMAP_OFFSET_VERSION = 4 };

/* 0 for a parameter that the kernel driver does not know. */
static int get_param(struct gem_device *device, int name)
{
    int value = 0;
    drm_i915_getparam_t request = {.param = name, .value = &value};
    return gem_ioctl_quiet(device, DRM_IOCTL_I915_GETPARAM, &request) == 0 ? value : 0;
}

static unsigned count_bits(const uint8_t *mask, unsigned bytes)
{
    unsigned count = 0;
    for (unsigned i = 0; i < bytes; i++)
        count += (unsigned)__builtin_popcount(mask[i]);
    return count;
}

/* The answer's data starts with a mask of the slices, and has a mask of EUs for each possible subslice
 * (i915_drm.h, struct drm_i915_query_topology_info). Units that are fused off leave gaps. */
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
    /* Thread ids are assigned as if nothing were fused off (Mesa, brw_program.c, brw_alloc_stage_scratch). */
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
    /* A query that fails leaves a negative errno in its length. */
    if (item.length > 0)
        count_units(&answer.topology, &device->info);
    if (!device->info.eus || !device->info.slices)
        return error_code(error, -ENODEV, "the kernel driver reports no execution units");
    return 0;
}

/* Identifies the GPU by its PCI id. */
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
    int timestamp_hz = get_param(device, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    info->gen = part.gen;
    info->codename = part.codename;
    info->pci_id = (uint16_t)pci_id;
    info->revision = (uint8_t)get_param(device, I915_PARAM_REVISION);
    info->threads_per_eu = part.gen->threads_per_eu;
    info->timestamp_hz = timestamp_hz > 0 ? (uint32_t)timestamp_hz : part.gen->timestamp_hz;
    device->has_llc = get_param(device, I915_PARAM_HAS_LLC);
    /* DG1 is the only discrete GPU that we support, and the only one of Gen12LP without the last-level
     * cache. */
    device->is_discrete = part.gen->ver >= 12 && !device->has_llc;
    return 0;
}

int gem_probe(struct gem_device *device, struct error *error)
{
    int result = probe_part(device, error);
    if (result)
        return result;
    bool is_recent_enough = get_param(device, I915_PARAM_HAS_EXEC_SOFTPIN) &&
                            get_param(device, I915_PARAM_MMAP_GTT_VERSION) >= MMAP_OFFSET_VERSION;
    if (!is_recent_enough)
        return error_code(error, -ENODEV, "the kernel driver is too old: Linux 5.6 or later is needed");
    result = probe_topology(device, error);
    if (result)
        return result;

    /* Every context has an address space of the same size, so the default one is asked. */
    struct drm_i915_gem_context_param space = {.param = I915_CONTEXT_PARAM_GTT_SIZE};
    result =
        gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &space, "ask for the address space", error);
    if (!result)
        gem_address_init(device, space.value);
    return result;
}
