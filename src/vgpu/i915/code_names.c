/* The names of kernels that another driver has put in memory (see names/names.h). Nobody says where, or when
 * one has gone, so a name is given to a dispatch only if the code that it runs has the kernel's bytes. */
#include "vgpu/i915/gpu.h"
#include "vgpu/report/kernel_names.h"
#include "vgpu/units/access.h"

#include <stdio.h>
#include <stdlib.h>

struct i915_code_name {
    struct i915_code_name *next; /* an older one */
    struct kernel_names *names;
    struct vgpu_code code;
    uint32_t patched[]; /* and then the bytes */
};

static bool has_bytes(const struct vgpu_code *code, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    if (size < code->size)
        return false;
    for (uint32_t i = 0; i <= code->patched_count; i++) {
        size_t end = i < code->patched_count ? MIN(code->patched[i], code->size) : code->size;
        if (at < end && memcmp(code->bytes + at, bytes + at, end - at) != 0)
            return false;
        at = end + sizeof(uint32_t);
    }
    return true;
}

static bool is_among(const char *name, const char *names)
{
    static const char separator[] = " or ";
    for (size_t length = strlen(name); names; names = names ? names + strlen(separator) : NULL) {
        if (!strncmp(names, name, length) &&
            (!names[length] || !strncmp(names + length, separator, strlen(separator))))
            return true;
        names = strstr(names, separator);
    }
    return false;
}

/* Without addresses, kernels with the same code cannot be told apart. They get all their names, and only what
 * the code itself decides. */
static struct kernel_names *name_twins(const struct kernel_names *older, const struct vgpu_name *given)
{
    char name[VGPU_KERNEL_NAME_BYTES];
    bool is_known = is_among(given->kernel, older->kernel);
    snprintf(name, sizeof name, "%s%s%s", older->kernel, is_known ? "" : " or ",
             is_known ? "" : given->kernel);
    return kernel_names_create(name, &(struct kernel_debug){.work_items = older->debug.work_items});
}

static struct i915_code_name **find_replaced(struct i915_gpu *gpu, const struct vgpu_code *code)
{
    struct i915_code_name **link = &gpu->by_code;
    for (; *link; link = &(*link)->next) {
        const struct vgpu_code *known = &(*link)->code;
        if (known->address == (code->address & UNIT_ADDRESS_MASK) &&
            (code->address || (known->size == code->size && has_bytes(known, code->bytes, code->size))))
            break;
    }
    return link;
}

static void remove_name(struct i915_code_name **link)
{
    struct i915_code_name *name = *link;
    *link = name->next;
    kernel_names_release(name->names);
    free(name);
}

int i915_code_name_add(struct i915_gpu *gpu, const struct vgpu_name *given)
{
    const struct vgpu_code *code = given->code;
    if (!code->size || !given->kernel)
        return errno_with_message(EINVAL, "a kernel that is known by its code needs code and a name");
    struct i915_code_name **replaced = find_replaced(gpu, code);
    bool is_twin = *replaced && !code->address && strcmp((*replaced)->names->kernel, given->kernel) != 0;
    size_t patched_bytes = code->patched_count * sizeof *code->patched;
    struct i915_code_name *name = malloc(sizeof *name + patched_bytes + code->size);
    struct kernel_names *names =
        is_twin ? name_twins((*replaced)->names, given) : kernel_names_create(given->kernel, given->debug);
    if (!name || !names) {
        kernel_names_release(names);
        free(name);
        return errno_no_memory();
    }
    if (*replaced)
        remove_name(replaced);
    const uint8_t *bytes = memcpy(name->patched + code->patched_count, code->bytes, code->size);
    *name = (struct i915_code_name){
        gpu->by_code,
        names,
        {bytes, code->size, code->patched_count, name->patched, code->address & UNIT_ADDRESS_MASK}};
    for (uint32_t i = 0; i < code->patched_count; i++)
        name->patched[i] = code->patched[i];
    gpu->by_code = name;
    return 0;
}

struct kernel_names *i915_code_name_find(const struct i915_gpu *gpu, const struct unit_range *range,
                                         uint64_t offset)
{
    uint64_t address = (range->address + offset) & UNIT_ADDRESS_MASK;
    for (const struct i915_code_name *name = gpu->by_code; name; name = name->next)
        if ((!name->code.address || name->code.address == address) &&
            has_bytes(&name->code, range->memory + offset, range->size_bytes - offset))
            return name->names;
    return NULL;
}

void i915_code_names_free(struct i915_gpu *gpu)
{
    while (gpu->by_code)
        remove_name(&gpu->by_code);
}
