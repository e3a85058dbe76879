/* The ioctls by which a client learns about the driver and the GPU: the version, DRM's capabilities,
 * GETPARAM, QUERY and the timestamp register. The answers come from the platform's row in gen/platform.c, and
 * always describe one slice with all its EUs enabled. i915_getparam.c shows what each parameter means. */
#include "vgpu/i915/ioctls.h"

#include <string.h>
#include <unistd.h>

enum { MAX_ANSWER_BYTES = 512, GLOBAL_ADDRESS_BITS = 32 };

/* Only the first can run anything, but Intel's media driver expects to see them all. */
static const uint16_t engine_classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY,
                                          I915_ENGINE_CLASS_VIDEO, I915_ENGINE_CLASS_VIDEO_ENHANCE};

/* The parameters that are the same on every platform. Denying the video engines here makes the media driver
 * offer no codecs, and process video on the EUs. */
static const struct {
    int parameter, value;
} constants[] = {
    {I915_PARAM_HAS_BSD, 0},
    {I915_PARAM_HAS_BSD2, 0},
    {I915_PARAM_HAS_VEBOX, 0},
    {I915_PARAM_HUC_STATUS, 0},
    {I915_PARAM_HAS_POOLED_EU, 0},
    {I915_PARAM_MIN_EU_IN_POOL, 0},
    {I915_PARAM_HAS_GEM, 1},
    {I915_PARAM_HAS_EXECBUF2, 1},
    {I915_PARAM_HAS_BLT, 1},
    {I915_PARAM_HAS_RELAXED_FENCING, 1},
    {I915_PARAM_HAS_RELAXED_DELTA, 1},
    {I915_PARAM_HAS_WAIT_TIMEOUT, 1},
    {I915_PARAM_HAS_EXEC_NO_RELOC, 1},
    {I915_PARAM_HAS_EXEC_HANDLE_LUT, 1},
    {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
    {I915_PARAM_HAS_EXEC_ASYNC, 1},
    {I915_PARAM_HAS_EXEC_CAPTURE, 1},
    {I915_PARAM_HAS_EXEC_BATCH_FIRST, 1},
    {I915_PARAM_HAS_EXEC_FENCE, 1},
    {I915_PARAM_HAS_EXEC_FENCE_ARRAY, 1},
    {I915_PARAM_HAS_CONTEXT_ISOLATION, 1},
    {I915_PARAM_HAS_USERPTR_PROBE, 1},
    {I915_PARAM_MMAP_VERSION, 1},
    {I915_PARAM_SLICE_MASK, 1},
    {I915_PARAM_HAS_GPU_RESET, 2}, /* single engines can be reset */
    {I915_PARAM_HAS_ALIASING_PPGTT, I915_GEM_PPGTT_FULL},
    {I915_PARAM_MMAP_GTT_VERSION, 4},
    {I915_PARAM_NUM_FENCES_AVAIL, 32},
    {I915_PARAM_HAS_SCHEDULER,
     I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY | I915_SCHEDULER_CAP_PREEMPTION},
};

bool i915_has_engine(struct i915_engine_class_instance engine)
{
    return engine.engine_class < ARRAY_SIZE(engine_classes) && !engine.engine_instance;
}

static void copy_text_out(char *buffer, __kernel_size_t *length, const char *text)
{
    if (buffer)
        memcpy(buffer, text, strnlen(text, *length));
    *length = strlen(text);
}

int ioctl_version(struct vgpu_file *file, void *argument)
{
    struct drm_version *version = argument;
    version->version_major = 1;
    version->version_minor = 6;
    version->version_patchlevel = 0;
    copy_text_out(version->name, &version->name_len, "i915");
    copy_text_out(version->date, &version->date_len, "20201103");
    copy_text_out(version->desc, &version->desc_len, "libcmrt's virtual Intel GPU");
    return 0;
}

int ioctl_get_cap(struct vgpu_file *file, void *argument)
{
    struct drm_get_cap *cap = argument;
    switch (cap->capability) {
    case DRM_CAP_PRIME: cap->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT; return 0;
    case DRM_CAP_TIMESTAMP_MONOTONIC:
    case DRM_CAP_SYNCOBJ: cap->value = 1; return 0;
    case DRM_CAP_SYNCOBJ_TIMELINE: cap->value = 0; return 0;
    default: return errno_with_message(EOPNOTSUPP, "the virtual GPU has no display");
    }
}

static int parameter_value(const struct gen_info *gen, int parameter)
{
    switch (parameter) {
    case I915_PARAM_CHIPSET_ID: return gen->pci_id;
    case I915_PARAM_REVISION: return gen->revision;
    case I915_PARAM_HAS_LLC: return !gen->is_atom;
    case I915_PARAM_SUBSLICE_TOTAL: return gen->subslices;
    case I915_PARAM_SUBSLICE_MASK: return (int)low_bits(gen->subslices);
    case I915_PARAM_EU_TOTAL: return gen->subslices * gen->eus_per_subslice;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return (int)gen->timestamp_hz;
    default: break;
    }
    for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
        if (constants[i].parameter == parameter)
            return constants[i].value;
    return errno_with_message(EINVAL, "there is no parameter %d", parameter);
}

int ioctl_get_param(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_getparam *get = argument;
    int value = get->value ? parameter_value(file->gpu->gen, get->param)
                           : errno_with_message(EFAULT, "there is no room for the answer");
    if (value < 0)
        return value;
    *get->value = value;
    return 0;
}

/* These three fill zeroed memory and return the answer's size. */
static size_t describe_topology(const struct gen_info *gen, struct drm_i915_query_topology_info *info)
{
    *info = (struct drm_i915_query_topology_info){.max_slices = 1,
                                                  .max_subslices = gen->subslices,
                                                  .max_eus_per_subslice = gen->eus_per_subslice,
                                                  .subslice_offset = 1,
                                                  .subslice_stride = 1,
                                                  .eu_offset = 2,
                                                  .eu_stride = DIV_ROUND_UP(gen->eus_per_subslice, 8)};
    size_t eu_bytes = (size_t)gen->subslices * info->eu_stride;
    info->data[0] = 1;
    info->data[info->subslice_offset] = (uint8_t)low_bits(gen->subslices);
    for (size_t i = 0; i < eu_bytes; i++)
        info->data[info->eu_offset + i] =
            (uint8_t)(low_bits(gen->eus_per_subslice) >> 8 * (i % info->eu_stride));
    return sizeof *info + info->eu_offset + eu_bytes;
}

static size_t describe_engines(struct drm_i915_query_engine_info *info)
{
    info->num_engines = ARRAY_SIZE(engine_classes);
    for (size_t i = 0; i < ARRAY_SIZE(engine_classes); i++)
        info->engines[i].engine.engine_class = engine_classes[i];
    /* The media driver looks for one with a scaler (SFC), and crashes on tgl if there is none. */
    info->engines[I915_ENGINE_CLASS_VIDEO_ENHANCE].capabilities = I915_VIDEO_AND_ENHANCE_CLASS_CAPABILITY_SFC;
    return sizeof *info + info->num_engines * sizeof *info->engines;
}

static size_t describe_memory(struct drm_i915_query_memory_regions *info)
{
    info->num_regions = 1;
    info->regions[0].probed_size = info->regions[0].unallocated_size =
        (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return sizeof *info + sizeof *info->regions;
}

/* The caller must clear the reserved fields of the header that it offers for the answer (i915_query.c). */
static bool has_clear_header(const struct drm_i915_query_item *item)
{
    const struct drm_i915_query_engine_info *engines = user_pointer(item->data_ptr);
    const struct drm_i915_query_memory_regions *memory = user_pointer(item->data_ptr);
    switch (item->query_id) {
    case DRM_I915_QUERY_ENGINE_INFO:
        return !(engines->num_engines | engines->rsvd[0] | engines->rsvd[1] | engines->rsvd[2]);
    case DRM_I915_QUERY_MEMORY_REGIONS: return !(memory->rsvd[0] | memory->rsvd[1] | memory->rsvd[2]);
    default: return true;
    }
}

/* Returns the item's new length, or a negative errno, which the uAPI passes in the same field. A length of 0
 * asks only for the size (struct drm_i915_query_item in i915_drm.h). */
static int answer(const struct gen_info *gen, const struct drm_i915_query_item *item)
{
    _Alignas(uint64_t) uint8_t memory[MAX_ANSWER_BYTES] = {0};
    size_t size;
    switch (item->flags ? 0 : item->query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO: size = describe_topology(gen, (void *)memory); break;
    case DRM_I915_QUERY_ENGINE_INFO: size = describe_engines((void *)memory); break;
    case DRM_I915_QUERY_MEMORY_REGIONS: size = describe_memory((void *)memory); break;
    default: return -EINVAL;
    }
    if (item->length) {
        if (item->length < (int)size)
            return -EINVAL;
        if (!item->data_ptr)
            return -EFAULT;
        if (!has_clear_header(item))
            return -EINVAL;
        memcpy(user_pointer(item->data_ptr), memory, size);
    }
    return (int)size;
}

int ioctl_query(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_query *query = argument;
    struct drm_i915_query_item *items = user_pointer(query->items_ptr);
    if (query->flags)
        return errno_with_message(EINVAL, "unknown flags");
    if (query->num_items && !items)
        return errno_with_message(EFAULT, "there is no list of items");
    for (uint32_t i = 0; i < query->num_items; i++)
        items[i].length = answer(file->gpu->gen, &items[i]);
    return 0;
}

int ioctl_read_register(struct vgpu_file *file, void *argument)
{
    struct drm_i915_reg_read *read = argument;
    if ((read->offset & ~I915_REG_READ_8B_WA) != GEN_REG_TIMESTAMP)
        return errno_with_message(EINVAL, "only the timestamp register can be read");
    read->val = cs_timestamp(file->gpu->gen);
    return 0;
}

int ioctl_get_aperture(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_get_aperture *aperture = argument;
    aperture->aper_size = aperture->aper_available_size = 1ull << GLOBAL_ADDRESS_BITS;
    return 0;
}
