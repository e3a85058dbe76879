/* GEM contexts and address spaces (VMs). A context holds the GPU's state between batches, its parameters, and
 * its record of resets. i915_drm.h describes each parameter.
 *
 * A request carries the addresses of its own objects, so an address space needs no page tables and is only a
 * handle. Priorities are stored but have no effect, since requests run in the order of submission. All of a
 * context's do, so it is always a single timeline. */
#include "vgpu/i915/ioctls.h"

#include <stdlib.h>

/* The parameters whose value is a plain number, and not a pointer or a handle. */
#define SCALAR_PARAMETERS                                                            \
    (1u << I915_CONTEXT_PARAM_NO_ERROR_CAPTURE | 1u << I915_CONTEXT_PARAM_BANNABLE | \
     1u << I915_CONTEXT_PARAM_PRIORITY | 1u << I915_CONTEXT_PARAM_RECOVERABLE |      \
     1u << I915_CONTEXT_PARAM_PERSISTENCE)

static bool is_scalar(uint64_t parameter)
{
    return parameter < 32 && SCALAR_PARAMETERS >> parameter & 1;
}

/* SSEU stands for slices, subslices and EUs: which parts of the GPU a context has powered. */
static struct drm_i915_gem_context_param_sseu full_sseu(const struct gen_info *gen)
{
    return (struct drm_i915_gem_context_param_sseu){.slice_mask = 1,
                                                    .subslice_mask = low_bits(gen->subslices),
                                                    .min_eus_per_subslice = gen->eus_per_subslice,
                                                    .max_eus_per_subslice = gen->eus_per_subslice};
}

struct i915_context *i915_context_create(struct vgpu_file *file)
{
    struct i915_context *context = calloc(1, sizeof *context);
    if (context) {
        context->file = file;
        context->references = 1;
        context->sseu = full_sseu(file->gpu->gen);
        context->parameters[I915_CONTEXT_PARAM_BANNABLE] = true;
        context->parameters[I915_CONTEXT_PARAM_RECOVERABLE] = true;
        context->parameters[I915_CONTEXT_PARAM_PERSISTENCE] = true;
    }
    return context;
}

void i915_context_release(void *item)
{
    struct i915_context *context = item;
    if (!--context->references)
        free(context);
}

int i915_context_find(struct vgpu_file *file, uint32_t id, struct i915_context **context)
{
    *context = id ? handles_get(&file->contexts, id) : file->default_context;
    return *context ? 0 : errno_with_message(ENOENT, "there is no context %u", id);
}

static bool is_placeholder(struct i915_engine_class_instance engine)
{
    return engine.engine_class == (uint16_t)I915_ENGINE_CLASS_INVALID;
}

/* There is one engine of each class, so balancing among siblings comes down to the first. */
static int balance_load(void *target, const struct i915_user_extension *extension)
{
    struct i915_context *context = target;
    const struct i915_context_engines_load_balance *balance = (const void *)extension;
    if (extension->name != I915_CONTEXT_ENGINES_EXT_LOAD_BALANCE)
        return errno_with_message(ENODEV, "the virtual GPU has no bonded or parallel engines");
    if (balance->engine_index >= context->engine_count)
        return errno_with_message(EINVAL, "the balanced engine lies beyond the engine map");
    if (!is_placeholder(context->engine_map[balance->engine_index]))
        return errno_with_message(EEXIST, "a balanced engine must take a placeholder of the engine map");
    if (balance->flags || balance->mbz64)
        return errno_reserved();
    for (unsigned i = 0; i < balance->num_siblings; i++)
        if (!i915_has_engine(balance->engines[i]))
            return errno_with_message(EINVAL, "the GPU lacks one of the engines to balance");
    if (balance->num_siblings)
        context->engine_map[balance->engine_index] = balance->engines[0];
    return 0;
}

/* An engine map lists the engines that the context's execbuffers can select by index. */
static int set_engines(struct i915_context *context, const struct drm_i915_gem_context_param *parameter)
{
    const struct i915_context_param_engines *map = user_pointer(parameter->value);
    size_t count = (parameter->size - sizeof *map) / sizeof *context->engine_map;
    if (!map || parameter->size < sizeof *map || parameter->size % sizeof *context->engine_map ||
        count > I915_MAX_ENGINE_MAP)
        return errno_with_message(EINVAL, "the engine map has a wrong size");
    const struct i915_engine_class_instance *engines = user_pointer(parameter->value + sizeof *map);
    for (size_t i = 0; i < count; i++)
        if (!is_placeholder(engines[i]) && !i915_has_engine(engines[i]))
            return errno_with_message(ENOENT, "the GPU lacks engine %zu of the map", i);
    for (size_t i = 0; i < count; i++)
        context->engine_map[i] = engines[i];
    context->has_engine_map = true;
    context->engine_count = (uint32_t)count;
    return i915_apply_extensions(map->extensions, balance_load, context);
}

/* The engine is named by its class, or with the flag by its index in the engine map. */
static int check_sseu_engine(const struct i915_context *context,
                             const struct drm_i915_gem_context_param_sseu *sseu)
{
    if (sseu->rsvd || sseu->flags & ~I915_CONTEXT_SSEU_FLAG_ENGINE_INDEX)
        return errno_reserved();
    bool exists = sseu->flags
                      ? context->has_engine_map && sseu->engine.engine_instance < context->engine_count
                      : i915_has_engine(sseu->engine);
    return exists ? 0 : errno_with_message(EINVAL, "the context has no such engine");
}

/* i915 allows this only on Gen11. It takes all or half of a slice's subslices, and keeps the number of EUs in
 * each (i915_gem_user_to_context_sseu() in i915_gem_context.c). */
static int set_sseu(struct i915_context *context, const struct drm_i915_gem_context_param *parameter)
{
    const struct gen_info *gen = context->file->gpu->gen;
    const struct drm_i915_gem_context_param_sseu *sseu = user_pointer(parameter->value), all = full_sseu(gen);
    if (gen->ver != 11)
        return errno_with_message(ENODEV, "i915 lets a context switch off units only on Gen11");
    if (!sseu || parameter->size < sizeof *sseu || sseu->slice_mask != all.slice_mask ||
        !sseu->subslice_mask || sseu->subslice_mask & ~all.subslice_mask ||
        sseu->min_eus_per_subslice != all.min_eus_per_subslice ||
        sseu->max_eus_per_subslice != all.max_eus_per_subslice)
        return errno_with_message(EINVAL, "only whole subslices can be switched off, and not all of them");
    int subslices = __builtin_popcountll(sseu->subslice_mask);
    if (subslices != gen->subslices && subslices != gen->subslices / 2)
        return errno_with_message(EINVAL, "a context has all subslices or half of them, not %d of %u",
                                  subslices, gen->subslices);
    int result = check_sseu_engine(context, sseu);
    if (!result)
        context->sseu.subslice_mask = sseu->subslice_mask;
    return result;
}

static int set(struct i915_context *context, const struct drm_i915_gem_context_param *parameter)
{
    if (parameter->param == I915_CONTEXT_PARAM_ENGINES)
        return set_engines(context, parameter);
    if (parameter->param == I915_CONTEXT_PARAM_SSEU)
        return set_sseu(context, parameter);
    if (parameter->param == I915_CONTEXT_PARAM_VM && !parameter->size)
        return handles_get(&context->file->address_spaces, parameter->value)
                   ? 0
                   : errno_with_message(ENOENT, "there is no address space %llu", parameter->value);
    if (!is_scalar(parameter->param) || parameter->size)
        return errno_with_message(EINVAL, "context parameter 0x%llx cannot be set, or not with that size",
                                  parameter->param);
    int64_t value = (int64_t)parameter->value;
    if (parameter->param != I915_CONTEXT_PARAM_PRIORITY)
        value = value != 0;
    else if (value < I915_CONTEXT_MIN_USER_PRIORITY || value > I915_CONTEXT_MAX_USER_PRIORITY)
        return errno_with_message(EINVAL, "the priority is out of range");
    context->parameters[parameter->param] = (uint64_t)value;
    return 0;
}

static int set_at_creation(void *context, const struct i915_user_extension *extension)
{
    const struct drm_i915_gem_context_create_ext_setparam *setting = (const void *)extension;
    return extension->name == I915_CONTEXT_CREATE_EXT_SETPARAM
               ? set(context, &setting->param)
               : errno_with_message(EINVAL, "contexts cannot be cloned");
}

int ioctl_context_create(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_context_create_ext *new = argument;
    if (new->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN)
        return errno_with_message(EINVAL, "unknown flags");
    if (i915_file_is_banned(file))
        return errno_with_message(EIO, "this file is banned, because its contexts hung too often");
    struct i915_context *context = i915_context_create(file);
    if (!context)
        return errno_no_memory();
    bool extended = new->flags &I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS;
    int result = i915_apply_extensions(extended ? new->extensions : 0, set_at_creation, context);
    if (!result && !(new->ctx_id = handles_add(&file->contexts, context)))
        result = errno_no_memory();
    if (result)
        i915_context_release(context);
    return result;
}

int ioctl_context_destroy(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_gem_context_destroy *destroy = argument;
    if (destroy->pad)
        return errno_reserved();
    uint32_t id = destroy->ctx_id;
    struct i915_context *context = handles_remove(&file->contexts, id);
    if (!context)
        return errno_with_message(ENOENT, "there is no context %u", id);
    if (!context->parameters[I915_CONTEXT_PARAM_PERSISTENCE])
        i915_ring_cancel(file, context);
    i915_context_release(context);
    return 0;
}

int ioctl_context_set(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_gem_context_param *parameter = argument;
    struct i915_context *context;
    int result = i915_context_find(file, parameter->ctx_id, &context);
    return result ? result : set(context, parameter);
}

static int get_sseu(const struct i915_context *context, struct drm_i915_gem_context_param *parameter)
{
    struct drm_i915_gem_context_param_sseu *sseu = user_pointer(parameter->value);
    if (parameter->size) {
        if (!sseu || parameter->size < sizeof *sseu)
            return errno_with_message(EINVAL, "there is no room for the answer");
        int result = check_sseu_engine(context, sseu);
        if (result)
            return result;
        sseu->slice_mask = context->sseu.slice_mask;
        sseu->subslice_mask = context->sseu.subslice_mask;
        sseu->min_eus_per_subslice = context->sseu.min_eus_per_subslice;
        sseu->max_eus_per_subslice = context->sseu.max_eus_per_subslice;
    }
    parameter->size = sizeof *sseu;
    return 0;
}

int ioctl_context_get(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_context_param *parameter = argument;
    struct i915_context *context;
    int result = i915_context_find(file, parameter->ctx_id, &context);
    if (result)
        return result;
    if (parameter->param == I915_CONTEXT_PARAM_SSEU)
        return get_sseu(context, parameter);

    parameter->size = 0;
    if (is_scalar(parameter->param))
        parameter->value = context->parameters[parameter->param];
    else if (parameter->param == I915_CONTEXT_PARAM_GTT_SIZE)
        parameter->value = 1ull << I915_ADDRESS_BITS;
    else if (parameter->param != I915_CONTEXT_PARAM_VM)
        return errno_with_message(EINVAL, "context parameter 0x%llx cannot be read", parameter->param);
    else if (!(parameter->value = handles_add(&file->address_spaces, file)))
        return errno_no_memory();
    return 0;
}

int ioctl_reset_stats(struct vgpu_file *file, void *argument)
{
    struct drm_i915_reset_stats *stats = argument;
    struct i915_context *context;
    int result =
        stats->flags || stats->pad ? errno_reserved() : i915_context_find(file, stats->ctx_id, &context);
    if (!result)
        *stats = (struct drm_i915_reset_stats){.ctx_id = stats->ctx_id, .batch_active = context->resets};
    return result;
}

int ioctl_last_fault(struct vgpu_file *file, void *argument)
{
    struct vgpu_last_fault *fault = argument;
    struct i915_context *context;
    int result = i915_context_find(file, fault->context, &context);
    if (!result) {
        context->last_fault.context = fault->context;
        *fault = context->last_fault;
    }
    return result;
}

int ioctl_vm_create(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_vm_control *control = argument;
    if (control->flags || control->extensions)
        return errno_with_message(EINVAL, "unknown flags or extensions");
    return (control->vm_id = handles_add(&file->address_spaces, file)) ? 0 : errno_no_memory();
}

int ioctl_vm_destroy(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_gem_vm_control *control = argument;
    if (control->flags || control->extensions)
        return errno_with_message(EINVAL, "unknown flags or extensions");
    uint32_t id = control->vm_id;
    return handles_remove(&file->address_spaces, id)
               ? 0
               : errno_with_message(ENOENT, "there is no address space %u", id);
}
