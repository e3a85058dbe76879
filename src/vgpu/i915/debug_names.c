/* The names of kernels, of their arguments and of their source lines. A batch holds only addresses, so a
 * client passes the names with VGPU_IOCTL_NAME, for fault messages and the checker's reports. They are kept
 * with the buffer object that holds the code, by the code's offset. */
#include "vgpu/i915/ioctls.h"
#include "vgpu/report/kernel_names.h"

#include <stdlib.h>

struct i915_name {
    struct i915_name *next;
    uint64_t offset;
    struct kernel_names *names;
};

static struct i915_name **find_link(struct i915_object *object, uint64_t offset)
{
    struct i915_name **link = &object->names;
    while (*link && (*link)->offset != offset)
        link = &(*link)->next;
    return link;
}

int ioctl_name(struct vgpu_file *file, void *argument)
{
    const struct vgpu_name *given = argument;
    if (given->code)
        return i915_code_name_add(file->gpu, given);
    struct i915_object *object;
    int result = i915_object_find(file, given->handle, &object);
    if (result)
        return result;
    if (given->offset >= object->size_bytes)
        return errno_with_message(EINVAL, "the code lies outside its object");

    struct i915_name **link = find_link(object, given->offset);
    struct kernel_names *names = kernel_names_create(given->kernel, given->debug);
    if (!names || (!*link && !(*link = calloc(1, sizeof **link)))) {
        kernel_names_release(names);
        return errno_no_memory();
    }
    kernel_names_release((*link)->names);
    (*link)->offset = given->offset;
    (*link)->names = names;
    return 0;
}

struct kernel_names *i915_find_names(const struct cs_batch *batch, uint32_t range, uint64_t offset)
{
    const struct i915_request *request = (const struct i915_request *)batch;
    pthread_mutex_lock(&request->gpu->lock);
    const struct i915_name *name = *find_link(request->uses[range].object, offset);
    struct kernel_names *names = kernel_names_retain(
        name ? name->names : i915_code_name_find(request->gpu, &batch->ranges[range], offset));
    pthread_mutex_unlock(&request->gpu->lock);
    return names;
}

void i915_names_free(struct i915_object *object)
{
    for (struct i915_name *name; (name = object->names); free(name)) {
        object->names = name->next;
        kernel_names_release(name->names);
    }
}
