/* Creating, cloning and describing kernels, and their settings other than arguments (argument.c). Kernels
 * of the same name share their uploaded code, which the program owns. */
#include "task/kernel.h"

#include "device/device.h"
#include "task/binary.h"
#include "task/space.h"

#include <stdlib.h>
#include <string.h>

static void free_kernel(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    if (kernel->args)
        arguments_forget_threads(kernel);
    object_release(kernel->space);
    object_release(kernel->program);
    free(kernel->args);
    free(kernel->values);
    free(kernel->fixed);
    free(kernel);
}

const struct object_class kernel_class = {"kernel", .free = free_kernel};

static bool check_limits(const struct program *program, const struct isa_kernel *isa)
{
    uint32_t code_bytes = isa_kernel_code(isa, program->object.device->info->gen)->size, arg_bytes = 0;
    for (uint32_t i = 0; i < isa->arg_count; i++)
        arg_bytes += isa->args[i].size;
    if (program->isa->format == ISA_FORMAT_CISA && arg_bytes > MAX_CM_ARG_BYTES)
        return fail_with(CM_EXCEED_KERNEL_ARG_SIZE_IN_BYTE,
                         "kernel %s has %u bytes of arguments; the limit is %d", isa->name, arg_bytes,
                         MAX_CM_ARG_BYTES);
    return code_bytes <= MAX_KERNEL_CODE_BYTES ||
           fail_with(CM_EXCEED_MAX_KERNEL_SIZE_IN_BYTE, "kernel %s has %u bytes of code; the limit is %d",
                     isa->name, code_bytes, MAX_KERNEL_CODE_BYTES);
}

/* Has one reference. Fails with NULL. */
static struct kernel *kernel_new(struct program *program, const struct isa_kernel *isa)
{
    const struct program_entry *entry = check_limits(program, isa) ? program_prepare(program, isa) : NULL;
    struct kernel *kernel = entry ? allocate(1, sizeof *kernel) : NULL;
    if (!kernel)
        return NULL;
    object_init(kernel, &kernel_class, program->object.device);
    kernel->program = object_retain(program);
    kernel->isa = isa;
    kernel->entry = entry;
    if (arguments_init(kernel))
        return kernel;
    object_release(kernel);
    return NULL;
}

static bool fail_unknown_name(const struct isa_program *program, const char *name)
{
    char names[320] = "";
    size_t length = 0;
    for (uint32_t i = 0; i < program->kernel_count && length < sizeof names; i++)
        length +=
            snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "", program->kernels[i].name);
    return fail_with(CM_FAILURE, "the program has no kernel %.128s; it has %s%s", name,
                     length ? names : "none", length < sizeof names ? "" : "...");
}

cm_status cm_kernel_create(cm_program *handle, const char *name, cm_kernel **created)
{
    LOCKED struct program *program = object_lock(handle, &program_class);
    if (!program || !given(name, "the kernel's name") || !given(created, "the place for the kernel"))
        return status_of(false);
    const struct isa_kernel *isa = isa_program_find_kernel(program->isa, name);
    if (!isa)
        return status_of(fail_unknown_name(program->isa, name));
    struct kernel *kernel = kernel_new(program, isa);
    return status_of(kernel && object_publish(kernel, created));
}

static bool create_all(struct program *program, cm_kernel **handles)
{
    for (uint32_t i = 0; i < program->isa->kernel_count; i++) {
        struct kernel *kernel = kernel_new(program, &program->isa->kernels[i]);
        if (kernel && object_publish(kernel, &handles[i]))
            continue;
        while (i--)
            object_close(object_find(program->object.device, handles[i], &kernel_class));
        return false;
    }
    return true;
}

cm_status cm_program_create_kernels(cm_program *handle, uint32_t capacity, cm_kernel **kernels)
{
    LOCKED struct program *program = object_lock(handle, &program_class);
    if (!program || !given(kernels, "the place for the kernels"))
        return status_of(false);
    uint32_t count = program->isa->kernel_count;
    if (capacity < count)
        return status_of(fail_with(CM_INVALID_ARG_SIZE,
                                   "the program has %u kernels, but there is room for %u", count, capacity));
    cm_kernel **handles = allocate(count, sizeof(cm_kernel *));
    bool created = handles && create_all(program, handles);
    if (created)
        memcpy(kernels, handles, count * sizeof(cm_kernel *));
    free(handles);
    return status_of(created);
}

/* Leaves `*copy` NULL for a NULL original. */
static bool duplicate(void *copy, const void *original, size_t size)
{
    void *memory = original ? allocate(size, 1) : NULL;
    if (memory)
        memcpy(memory, original, size);
    memcpy(copy, &memory, sizeof memory);
    return memory || !original;
}

static bool copy_settings(struct kernel *clone, const struct kernel *kernel)
{
    clone->cursor = kernel->cursor;
    clone->thread_count = kernel->thread_count;
    clone->space = object_retain(kernel->space);
    memcpy(clone->values, kernel->values, kernel->values_size);
    memcpy(clone->static_buffers, kernel->static_buffers, sizeof clone->static_buffers);
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        const struct argument *argument = &kernel->args[i];
        clone->args[i] = *argument;
        if (!duplicate(&clone->args[i].thread_values, argument->thread_values,
                       argument_thread_bytes(kernel, argument)))
            return false;
    }
    return duplicate(&clone->fixed, kernel->fixed, sizeof *kernel->fixed);
}

cm_status cm_kernel_clone(cm_kernel *handle, cm_kernel **created)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    struct kernel *clone =
        kernel && given(created, "the place for the clone") ? kernel_new(kernel->program, kernel->isa) : NULL;
    if (clone && copy_settings(clone, kernel))
        return status_of(object_publish(clone, created));
    object_release(clone);
    return status_of(false);
}

cm_status cm_kernel_destroy(cm_kernel **kernel)
{
    return object_destroy(kernel, &kernel_class);
}

/* Fills `set` with the kernel's different constant samplers, and returns their number. */
static uint32_t constant_samplers(const struct isa_kernel *kernel,
                                  struct cm_sampler_params set[static HAL_MAX_SAMPLERS])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < kernel->sampler_count && count < HAL_MAX_SAMPLERS; i++) {
        set[count] = sampler_describe_constant(&kernel->samplers[i]);
        uint32_t first = 0;
        while (set[first].filter != set[count].filter || set[first].address[0] != set[count].address[0] ||
               set[first].normalized != set[count].normalized)
            first++;
        count += first == count;
    }
    return count;
}

cm_status cm_kernel_get_info(cm_kernel *handle, struct cm_kernel_info *info)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel)
        return status_of(false);
    const struct isa_kernel *isa = kernel->isa;
    struct cm_sampler_params samplers[HAL_MAX_SAMPLERS];
    struct cm_kernel_info known = {
        .name = isa->name,
        .kind = binary_kind(kernel->program->isa),
        .arg_count = isa->arg_count,
        .constant_sampler_count = constant_samplers(isa, samplers),
        .simd_size = isa->simd_size,
        .max_group_size = kernel->object.device->limits->group_threads * isa->simd_size,
        .local_bytes = isa->slm_bytes,
        .scratch_bytes = isa->scratch_bytes,
        .private_bytes = isa->private_bytes,
        .space = kernel->space ? kernel->space->object.handle : NULL,
    };
    memcpy(known.required_group_size, isa->required_group_size, sizeof known.required_group_size);
    return status_of(info_write(info, &known));
}

cm_status cm_kernel_get_constant_sampler(cm_kernel *handle, uint32_t index, struct cm_sampler_params *sampler)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel)
        return status_of(false);
    struct cm_sampler_params samplers[HAL_MAX_SAMPLERS];
    uint32_t count = constant_samplers(kernel->isa, samplers);
    if (index >= count)
        return status_of(fail_with(CM_INVALID_ARG_INDEX,
                                   "kernel %s has %u constant samplers, so there is no sampler %u",
                                   kernel->isa->name, count, index));
    return status_of(info_write(sampler, &samplers[index]));
}

bool kernel_check_is_cm(const struct kernel *kernel, const char *what)
{
    return !kernel_is_opencl(kernel) ||
           fail_with(CM_INVALID_ARG_VALUE, "%s is an OpenCL kernel, and only CM kernels have %s",
                     kernel->isa->name, what);
}

static void set_thread_count(struct kernel *kernel, uint32_t count)
{
    if (count != kernel->thread_count)
        arguments_forget_threads(kernel);
    kernel->thread_count = count;
}

cm_status cm_kernel_set_thread_count(cm_kernel *handle, uint32_t count)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || !kernel_check_is_cm(kernel, "a thread count"))
        return status_of(false);
    if (!count || count > INT32_MAX)
        return status_of(
            fail_with(CM_INVALID_ARG_VALUE, "a thread count must be from 1 to %d, not %u", INT32_MAX, count));
    set_thread_count(kernel, count);
    return CM_SUCCESS;
}

static bool set_space(struct kernel *kernel, struct space *space)
{
    if (space && kernel->space && space_has_groups(space) != space_has_groups(kernel->space))
        return fail_with(space_has_groups(space) ? CM_INVALID_KERNEL_THREADGROUPSPACE
                                                 : CM_INVALID_KERNEL_THREADSPACE,
                         "kernel %s has a space of the other kind; take that away first", kernel->isa->name);
    if (space && !space_has_groups(space))
        set_thread_count(kernel, space_positions(space));
    object_retain(space);
    object_release(kernel->space);
    kernel->space = space;
    return true;
}

cm_status cm_kernel_set_space(cm_kernel *handle, cm_space *space_handle)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    struct space *space =
        kernel && space_handle ? object_find(kernel->object.device, space_handle, &space_class) : NULL;
    return status_of(kernel && (space || !space_handle) && set_space(kernel, space));
}

static bool set_static_buffer(struct kernel *kernel, uint32_t slot, cm_surface *handle)
{
    if (slot >= STATIC_BUFFER_COUNT)
        return fail_with(CM_INVALID_GLOBAL_BUFFER_INDEX, "static buffers are numbered from 0 to %d, not %u",
                         STATIC_BUFFER_COUNT - 1, slot);
    const struct surface *buffer = handle ? object_find(kernel->object.device, handle, &surface_class) : NULL;
    if (handle && !buffer)
        return false;
    if (buffer && buffer->view.type != CM_SURFACE_BUFFER)
        return fail_with(CM_INVALID_BUFFER_HANDLER, "a static buffer cannot be an image");
    kernel->static_buffers[slot] = handle;
    return true;
}

cm_status cm_kernel_set_static_buffer(cm_kernel *handle, uint32_t slot, cm_surface *buffer)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    return status_of(kernel && kernel_check_is_cm(kernel, "static buffers") &&
                     set_static_buffer(kernel, slot, buffer));
}

static bool allow_fixed_bindings(struct kernel *kernel)
{
    return kernel_check_is_cm(kernel, "bindings that the caller chooses") &&
           (kernel->fixed || (kernel->fixed = allocate(1, sizeof *kernel->fixed)));
}

cm_status cm_kernel_bind_surface(cm_kernel *handle, uint32_t binding, cm_surface *surface)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || (surface && !object_find(kernel->object.device, surface, &surface_class)) ||
        !allow_fixed_bindings(kernel))
        return status_of(false);
    uint32_t first = first_binding(kernel->object.device->info->gen);
    if (binding < first || binding >= BINDING_END)
        return status_of(fail_with(CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX,
                                   "a binding must be from %u to %d, not %u", first, BINDING_END - 1,
                                   binding));
    kernel->fixed->surfaces[binding] = surface;
    return CM_SUCCESS;
}

cm_status cm_kernel_bind_sampler(cm_kernel *handle, uint32_t binding, cm_sampler *sampler_handle)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    const struct sampler *sampler =
        kernel && sampler_handle ? object_find(kernel->object.device, sampler_handle, &sampler_class) : NULL;
    if (!kernel || (sampler_handle && !sampler) || !allow_fixed_bindings(kernel))
        return status_of(false);
    if (binding >= HAL_MAX_SAMPLERS)
        return status_of(fail_with(CM_KERNELPAYLOAD_SAMPLER_INVALID_BTINDEX,
                                   "a sampler's index must be below %d, not %u", HAL_MAX_SAMPLERS, binding));
    kernel->fixed->sampler_mask &= ~(1u << binding);
    if (sampler) {
        kernel->fixed->samplers[binding] = sampler_value_of(sampler);
        kernel->fixed->sampler_mask |= 1u << binding;
    }
    return CM_SUCCESS;
}
