/* The names of kernels, of their arguments and of their source lines. A batch holds only addresses, so the
 * runtime passes the names with VGPU_IOCTL_NAME, for fault messages and the checker's reports. They are kept
 * with the buffer object that holds the code, by the code's offset. */
#include "vgpu/i915/ioctls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct i915_name {
    struct i915_name *next;
    uint64_t offset;
    int binding_count;
    uint32_t line_count;
    struct source_line *lines; /* followed by the names of their files */
    char texts[];              /* the kernel's name and then the bindings', each with its NUL */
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

static bool starts_file(const struct source_line *lines, uint32_t index)
{
    return !index || lines[index].file != lines[index - 1].file;
}

/* Copies the table and its file names into one allocation. Consecutive lines of a file share its name. */
static struct source_line *copy_lines(const struct source_line *lines, uint32_t count)
{
    size_t bytes = count * sizeof *lines;
    for (uint32_t i = 0; i < count; i++)
        bytes += starts_file(lines, i) ? strnlen(lines[i].file, VGPU_KERNEL_NAME_BYTES) + 1 : 0;
    struct source_line *copy = calloc(1, bytes);
    char *end = copy ? (char *)(copy + count) : NULL;
    for (uint32_t i = 0; copy && i < count; i++) {
        copy[i] = (struct source_line){lines[i].offset, lines[i].line,
                                       starts_file(lines, i) ? end : copy[i - 1].file};
        if (starts_file(lines, i))
            end = (char *)mempcpy(end, lines[i].file, strnlen(lines[i].file, VGPU_KERNEL_NAME_BYTES)) + 1;
    }
    return copy;
}

static void free_name(struct i915_name *name)
{
    if (name)
        free(name->lines);
    free(name);
}

int ioctl_name(struct vgpu_file *file, void *argument)
{
    const struct vgpu_name *given = argument;
    struct i915_object *object;
    int result = i915_object_find(file, given->handle, &object);
    if (result)
        return result;
    if (given->offset >= object->size_bytes || given->binding_count > UNIT_BINDING_COUNT + EU_GRF_BYTES / 4)
        return errno_with_message(EINVAL, "the code lies outside its object, or has too many bindings");

    int count = given->bindings ? (int)given->binding_count : 0;
    size_t bytes = 0;
    for (int i = CS_NAME_KERNEL; i < count; i++)
        bytes += strlen(text_at(given, i)) + 1;
    struct i915_name *name = malloc(sizeof *name + bytes), **link = find_link(object, given->offset);
    struct source_line *lines =
        name && given->line_count ? copy_lines(given->lines, given->line_count) : NULL;
    if (!name || (given->line_count && !lines)) {
        free(name);
        return errno_no_memory();
    }
    *name = (struct i915_name){*link ? (*link)->next : NULL, given->offset, count, given->line_count, lines};
    char *end = name->texts;
    for (int i = CS_NAME_KERNEL; i < count; i++)
        end = stpcpy(end, text_at(given, i)) + 1;
    free_name(*link);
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

void i915_name_line(const struct cs_batch *batch, uint32_t range, uint64_t offset, uint32_t instruction,
                    char *out, size_t size)
{
    const struct i915_request *request = (const struct i915_request *)batch;
    pthread_mutex_lock(&request->gpu->lock);
    const struct i915_name *name = *find_link(request->uses[range].object, offset);
    const struct source_line *found = NULL;
    for (uint32_t i = 0; name && i < name->line_count && name->lines[i].offset <= instruction; i++)
        if (name->lines[i].line)
            found = &name->lines[i];
    *out = '\0';
    if (found)
        snprintf(out, size, " (%s:%u)", found->file, found->line);
    pthread_mutex_unlock(&request->gpu->lock);
}

void i915_names_free(struct i915_object *object)
{
    for (struct i915_name *name; (name = object->names); free_name(name))
        object->names = name->next;
}
