/* The names of kernels and their bindings, for messages. */
#include "vgpu/i915/ioctls.h"

#include <stdlib.h>
#include <string.h>

struct i915_name {
    struct i915_name *next;
    uint64_t offset;
    int binding_count;
    char texts[]; /* the kernel's name and then the bindings', each with its NUL */
};

static const char *text_at(const struct vgpu_name *given, int binding)
{
    const char *text = binding == CS_NAME_KERNEL ? given->kernel : given->bindings[binding];
    return text ? text : "";
}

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
    struct i915_object *object;
    int result = i915_object_find(file, given->handle, &object);
    if (result)
        return result;
    if (given->offset >= object->size_bytes || given->binding_count > UNIT_BINDING_COUNT)
        return refuse(EINVAL, "the code lies outside its object, or has too many bindings");

    int count = given->bindings ? (int)given->binding_count : 0;
    size_t bytes = 0;
    for (int i = CS_NAME_KERNEL; i < count; i++)
        bytes += strlen(text_at(given, i)) + 1;
    struct i915_name *name = malloc(sizeof *name + bytes), **link = find_link(object, given->offset);
    if (!name)
        return refuse_memory();
    *name = (struct i915_name){*link ? (*link)->next : NULL, given->offset, count};
    char *end = name->texts;
    for (int i = CS_NAME_KERNEL; i < count; i++)
        end = stpcpy(end, text_at(given, i)) + 1;
    free(*link);
    *link = name;
    return 0;
}

void i915_name_code(const struct cs_batch *batch, uint32_t range, uint64_t offset, int binding,
                    char out[static VGPU_KERNEL_NAME_BYTES])
{
    const struct i915_request *request = (const struct i915_request *)batch;
    pthread_mutex_lock(&request->gpu->lock);
    const struct i915_name *name = *find_link(request->uses[range].object, offset);
    const char *text = "";
    if (name && binding < name->binding_count) {
        text = name->texts;
        for (int i = CS_NAME_KERNEL; i < binding; i++)
            text += strlen(text) + 1;
    }
    *(char *)mempcpy(out, text, strnlen(text, VGPU_KERNEL_NAME_BYTES - 1)) = '\0';
    pthread_mutex_unlock(&request->gpu->lock);
}

void i915_names_free(struct i915_object *object)
{
    for (struct i915_name *name; (name = object->names); free(name))
        object->names = name->next;
}
