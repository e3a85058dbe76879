/* Setting a kernel's arguments. Each value is checked against the argument's declaration and stored in the
 * kernel (see `struct argument`), for all threads or for one. The cm_kernel_put_* calls set them in order,
 * with a cursor. Nothing reaches the GPU until an enqueue builds the payload (payload.h). */
#include "task/kernel.h"

#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a caller passes for an argument. */
struct value {
    enum { VALUE_BYTES, VALUE_SURFACE, VALUE_SAMPLER, VALUE_LOCAL } kind;
    size_t size;
    const void *pointer; /* to the bytes, or the handle */
};

static const struct {
    enum cm_arg_kind kind;
    const char *noun;
    size_t stored_bytes; /* of one element; 0 for as many as are declared */
} kinds[] = {
    [ISA_ARG_VALUE] = {CM_ARG_VALUE, "a value"},
    [ISA_ARG_SURFACE] = {CM_ARG_SURFACE, "a surface", sizeof(cm_surface *)},
    [ISA_ARG_BUFFER] = {CM_ARG_BUFFER, "a buffer", sizeof(cm_surface *)},
    [ISA_ARG_IMAGE] = {CM_ARG_IMAGE, "an image", sizeof(cm_surface *)},
    [ISA_ARG_SAMPLER] = {CM_ARG_SAMPLER, "a sampler", sizeof(struct sampler_value)},
    [ISA_ARG_LOCAL] = {CM_ARG_LOCAL, "a size of local memory", sizeof(uint32_t)},
    [ISA_ARG_VME] = {CM_ARG_VME, "a VME state"},
};

bool arguments_init(struct kernel *kernel)
{
    if (!(kernel->args = allocate(kernel->isa->arg_count, sizeof *kernel->args)))
        return false;
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        const struct isa_arg *arg = &kernel->isa->args[i];
        size_t element = kinds[arg->kind].stored_bytes;
        uint32_t count = element && !kernel_is_opencl(kernel) ? MAX(arg->size / 4, 1) : 1;
        kernel->args[i] = (struct argument){kernel->values_size, element ? element * count : arg->size, count,
                                            .read_only = arg->access == ISA_ACCESS_READ};
        kernel->values_size += ALIGN_UP(kernel->args[i].size, 8);
    }
    return (kernel->values = allocate(kernel->values_size, 1));
}

void arguments_forget_threads(struct kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        free(kernel->args[i].thread_values);
        kernel->args[i].thread_values = NULL;
        kernel->args[i].threads_set = 0;
    }
}

bool fail_in_argument(const struct kernel *kernel, uint32_t index)
{
    const char *name = kernel->isa->args[index].name;
    if (*name)
        return fail_in_context("kernel %s, argument %u (%s)", kernel->isa->name, index, name);
    return fail_in_context("kernel %s, argument %u", kernel->isa->name, index);
}

static bool check_index(const struct kernel *kernel, uint32_t index)
{
    return index < kernel->isa->arg_count ||
           fail_with(CM_INVALID_ARG_INDEX, "kernel %s takes %u arguments, so there is no argument %u",
                     kernel->isa->name, kernel->isa->arg_count, index);
}

static bool check_surface(struct device *device, const struct isa_arg *arg, const void *handle)
{
    static const char *const nouns[] = {"a 2D surface", "a buffer", "a 3D surface"};
    const struct surface *surface = handle ? object_find(device, handle, &surface_class) : NULL;
    if (!surface || arg->kind == ISA_ARG_SURFACE)
        return surface || !handle;
    bool has_slices = arg->image_shape == ISA_IMAGE_3D || arg->image_shape == ISA_IMAGE_2D_ARRAY;
    enum cm_surface_type type = arg->kind == ISA_ARG_BUFFER ? CM_SURFACE_BUFFER
                                : has_slices                ? CM_SURFACE_3D
                                                            : CM_SURFACE_2D;
    return surface->view.type == type ||
           fail_with(CM_INVALID_ARG_VALUE, "it takes %s, not %s", nouns[type], nouns[surface->view.type]);
}

/* Here and below, a NULL `stored` only checks. */
static bool store_handle(struct device *device, const struct isa_arg *arg, const void *handle,
                         uint8_t *stored)
{
    if (arg_is_surface(arg)) {
        if (!check_surface(device, arg, handle))
            return false;
        if (stored)
            memcpy(stored, &handle, sizeof handle);
        return true;
    }
    const struct sampler *sampler = object_find(device, handle, &sampler_class);
    if (!sampler)
        return false;
    struct sampler_value value = sampler_value_of(sampler);
    if (stored)
        memcpy(stored, &value, sizeof value);
    return true;
}

static bool store_indexes(struct device *device, const struct isa_arg *arg, uint32_t count,
                          const void *indexes, uint8_t *stored)
{
    bool surfaces = arg_is_surface(arg);
    for (uint32_t i = 0; i < count; i++) {
        /* Intel's runtime takes the null index in place of a pointer, too. */
        struct cm_index index = {0};
        if ((uintptr_t)indexes != CM_INDEX_NULL)
            memcpy(&index, (const uint8_t *)indexes + i * sizeof index, sizeof index);
        void *handle;
        if (!index_resolve(surfaces ? device->surfaces.tables : &device->samplers, surfaces ? TABLE_COUNT : 1,
                           &index, &handle) ||
            !store_handle(device, arg, handle, stored ? stored + i * kinds[arg->kind].stored_bytes : NULL))
            return false;
    }
    return true;
}

static bool store_bytes(struct device *device, const struct isa_arg *arg, uint32_t count, struct value value,
                        uint8_t *stored)
{
    if (!given(value.pointer, "the value"))
        return false;
    if (arg->kind == ISA_ARG_VALUE) {
        if (value.size != arg->size)
            return fail_with(CM_INVALID_ARG_SIZE, "its size is %u bytes, not %zu", arg->size, value.size);
        memcpy(stored, value.pointer, value.size);
        return true;
    }
    if (value.size != count * sizeof(struct cm_index))
        return fail_with(CM_INVALID_ARG_SIZE,
                         "it takes %s (as %zu bytes of indexes), not a value of size %zu",
                         kinds[arg->kind].noun, count * sizeof(struct cm_index), value.size);
    /* An array is checked whole before any of it is stored. */
    return (count == 1 || store_indexes(device, arg, count, value.pointer, NULL)) &&
           store_indexes(device, arg, count, value.pointer, stored);
}

static bool store_local(size_t size, uint8_t *stored)
{
    if (!size || size > HAL_MAX_LOCAL_BYTES)
        return fail_with(size ? CM_EXCEED_MAX_SLM_SIZE : CM_INVALID_ARG_SIZE,
                         "local memory must have from 1 to %d bytes, not %zu", HAL_MAX_LOCAL_BYTES, size);
    memcpy(stored, &(uint32_t){size}, sizeof(uint32_t));
    return true;
}

static bool store(const struct kernel *kernel, uint32_t index, struct value value, uint8_t *stored)
{
    static const char *const nouns[] = {"a value", "a surface", "a sampler", "local memory"};
    struct device *device = kernel->object.device;
    const struct isa_arg *arg = &kernel->isa->args[index];
    uint32_t count = kernel->args[index].count;
    if (arg->kind == ISA_ARG_VME)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "it takes a VME state, which only Gen6 had");
    if (value.kind == VALUE_BYTES && arg->kind != ISA_ARG_LOCAL)
        return store_bytes(device, arg, count, value, stored);
    if (value.kind == VALUE_LOCAL && arg->kind == ISA_ARG_LOCAL)
        return store_local(value.size, stored);
    if ((value.kind == VALUE_SURFACE && arg_is_surface(arg)) ||
        (value.kind == VALUE_SAMPLER && arg->kind == ISA_ARG_SAMPLER))
        return count == 1 ? store_handle(device, arg, value.pointer, stored)
                          : fail_with(CM_INVALID_ARG_SIZE, "it takes an array of %u indexes", count);
    return fail_with(CM_INVALID_ARG_VALUE, "it takes %s, not %s", kinds[arg->kind].noun, nouns[value.kind]);
}

static bool set_for_kernel(struct kernel *kernel, uint32_t index, struct value value)
{
    struct argument *argument = &kernel->args[index];
    if (argument->thread_values)
        return fail_with(CM_FAILURE, "it has been set per thread, so it cannot be set for the kernel");
    if (!store(kernel, index, value, kernel->values + argument->offset))
        return false;
    argument->is_set = true;
    return true;
}

static bool set_for_thread(struct kernel *kernel, uint32_t thread, uint32_t index, struct value value)
{
    struct argument *argument = &kernel->args[index];
    if (!kernel->thread_count)
        return fail_with(CM_FAILURE, "set the thread count before a per-thread argument");
    if (argument->is_set)
        return fail_with(CM_FAILURE, "it has been set for the kernel, so it cannot be set per thread");
    if (kernel->thread_count > HAL_MAX_OBJECTS)
        return fail_with(CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE,
                         "at most %d threads can have arguments of their own, not %u", HAL_MAX_OBJECTS,
                         kernel->thread_count);
    if (thread >= kernel->thread_count)
        return fail_with(CM_INVALID_THREAD_INDEX, "there are %u threads, so there is no thread %u",
                         kernel->thread_count, thread);

    uint8_t *values = argument->thread_values ? argument->thread_values
                                              : allocate(argument_thread_bytes(kernel, argument), 1);
    if (!values || !store(kernel, index, value, values + (size_t)thread * argument->size)) {
        if (!argument->thread_values)
            free(values);
        return false;
    }
    uint8_t *is_set = values + (size_t)kernel->thread_count * argument->size + thread;
    argument->threads_set += !*is_set;
    *is_set = true;
    argument->thread_values = values;
    return true;
}

static bool set_checked(struct kernel *kernel, uint32_t index, struct value value)
{
    return check_index(kernel, index) &&
           (set_for_kernel(kernel, index, value) || fail_in_argument(kernel, index));
}

static cm_status set(cm_kernel *handle, uint32_t index, struct value value)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    return status_of(kernel && set_checked(kernel, index, value));
}

static bool find_index(const struct kernel *kernel, const char *name, uint32_t *index)
{
    if (!given(name, "the argument's name"))
        return false;
    char known[sizeof(struct error)] = "";
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        const char *own = kernel->isa->args[i].name;
        if (*own && !strcmp(own, name)) {
            *index = i;
            return true;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used && *own ? ", " : "", own);
    }
    return fail_with(CM_INVALID_ARG_INDEX, "kernel %s has no argument named \"%s\": it has %s",
                     kernel->isa->name, name, *known ? known : "none with a name");
}

cm_status cm_kernel_find_arg(cm_kernel *handle, const char *name, uint32_t *index)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    return status_of(kernel && given(index, "the place for the index") && find_index(kernel, name, index));
}

static cm_status set_by_name(cm_kernel *handle, const char *name, struct value value)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    uint32_t index = 0;
    return status_of(kernel && find_index(kernel, name, &index) && set_checked(kernel, index, value));
}

static cm_status put(cm_kernel *handle, struct value value)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || !set_checked(kernel, kernel->cursor, value))
        return status_of(false);
    kernel->cursor++;
    return CM_SUCCESS;
}

cm_status cm_kernel_set_arg(cm_kernel *kernel, uint32_t index, size_t size, const void *value)
{
    return set(kernel, index, (struct value){VALUE_BYTES, size, value});
}

cm_status cm_kernel_set_surface(cm_kernel *kernel, uint32_t index, cm_surface *surface)
{
    return set(kernel, index, (struct value){VALUE_SURFACE, .pointer = surface});
}

cm_status cm_kernel_set_sampler(cm_kernel *kernel, uint32_t index, cm_sampler *sampler)
{
    return set(kernel, index, (struct value){VALUE_SAMPLER, .pointer = sampler});
}

cm_status cm_kernel_set_local(cm_kernel *kernel, uint32_t index, size_t size)
{
    return set(kernel, index, (struct value){VALUE_LOCAL, size});
}

cm_status cm_kernel_set_arg_by_name(cm_kernel *kernel, const char *name, size_t size, const void *value)
{
    return set_by_name(kernel, name, (struct value){VALUE_BYTES, size, value});
}

cm_status cm_kernel_set_surface_by_name(cm_kernel *kernel, const char *name, cm_surface *surface)
{
    return set_by_name(kernel, name, (struct value){VALUE_SURFACE, .pointer = surface});
}

cm_status cm_kernel_set_sampler_by_name(cm_kernel *kernel, const char *name, cm_sampler *sampler)
{
    return set_by_name(kernel, name, (struct value){VALUE_SAMPLER, .pointer = sampler});
}

cm_status cm_kernel_set_local_by_name(cm_kernel *kernel, const char *name, size_t size)
{
    return set_by_name(kernel, name, (struct value){VALUE_LOCAL, size});
}

cm_status cm_kernel_put_arg(cm_kernel *kernel, size_t size, const void *value)
{
    return put(kernel, (struct value){VALUE_BYTES, size, value});
}

cm_status cm_kernel_put_surface(cm_kernel *kernel, cm_surface *surface)
{
    return put(kernel, (struct value){VALUE_SURFACE, .pointer = surface});
}

cm_status cm_kernel_put_sampler(cm_kernel *kernel, cm_sampler *sampler)
{
    return put(kernel, (struct value){VALUE_SAMPLER, .pointer = sampler});
}

cm_status cm_kernel_put_local(cm_kernel *kernel, size_t size)
{
    return put(kernel, (struct value){VALUE_LOCAL, size});
}

cm_status cm_kernel_get_position(cm_kernel *handle, uint32_t *index)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || !given(index, "the place for the position"))
        return status_of(false);
    *index = kernel->cursor;
    return CM_SUCCESS;
}

cm_status cm_kernel_rewind(cm_kernel *handle)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (kernel)
        kernel->cursor = 0;
    return status_of(kernel);
}

cm_status cm_kernel_set_thread_arg(cm_kernel *handle, uint32_t thread, uint32_t index, size_t size,
                                   const void *value)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    return status_of(kernel && kernel_check_is_cm(kernel, "per-thread arguments") &&
                     check_index(kernel, index) &&
                     (set_for_thread(kernel, thread, index, (struct value){VALUE_BYTES, size, value}) ||
                      fail_in_argument(kernel, index)));
}

cm_status cm_kernel_set_read_only(cm_kernel *handle, uint32_t index, bool read_only)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || !check_index(kernel, index))
        return status_of(false);
    if (!arg_is_surface(&kernel->isa->args[index]))
        return status_of(fail_with(CM_INVALID_ARG_VALUE, "it is not a surface") ||
                         fail_in_argument(kernel, index));
    kernel->args[index].read_only = read_only;
    return CM_SUCCESS;
}

cm_status cm_kernel_get_arg_info(cm_kernel *handle, uint32_t index, struct cm_arg_info *info)
{
    LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
    if (!kernel || !check_index(kernel, index))
        return status_of(false);
    const struct isa_arg *arg = &kernel->isa->args[index];
    const struct argument *argument = &kernel->args[index];
    struct cm_arg_info known = {
        .name = arg->name,
        .type_name = arg->type_name,
        .kind = kinds[arg->kind].kind,
        .access = argument->read_only               ? CM_ACCESS_READ
                  : arg->access == ISA_ACCESS_WRITE ? CM_ACCESS_WRITE
                                                    : CM_ACCESS_READ_WRITE,
        .size = arg->kind == ISA_ARG_VALUE ? arg->size : 0,
        .count = argument->count,
        .is_set =
            argument->is_set || (argument->thread_values && argument->threads_set == kernel->thread_count),
    };
    if (arg_is_surface(arg))
        memcpy(&known.surface, kernel->values + argument->offset, sizeof(cm_surface *));
    return status_of(info_write(info, &known));
}
