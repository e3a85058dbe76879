#include "workload.h"

#include "support/random.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void *allocate_or_exit(size_t size)
{
    void *memory = aligned_alloc(4096, ALIGN_UP(size + 1, 4096));
    if (!memory)
        errx(1, "out of memory");
    return memset(memory, 0, size);
}

const struct workload_recipe *workload_find(const char *kernel)
{
    const struct workload_recipe *const lists[] = {filter_recipes, more_filter_recipes, hard_filter_recipes,
                                                   intel_recipes};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (const struct workload_recipe *recipe = lists[i]; recipe->kernel; recipe++)
            if (!strcasecmp(recipe->kernel, kernel))
                return recipe;
    return NULL;
}

void workload_make(const struct workload_recipe *recipe, uint32_t width, uint32_t height,
                   struct workload *workload)
{
    *workload = (struct workload){.kernel = recipe->kernel};
    recipe->make(workload, width, height);
}

void workload_release(struct workload *workload)
{
    for (unsigned i = 0; i < workload->arg_count; i++)
        free(workload->args[i].data);
}

void workload_add_values(struct workload *workload, const uint32_t values[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        workload->args[workload->arg_count++].value = values[i];
}

void workload_add_byte(struct workload *workload, uint8_t value)
{
    workload->args[workload->arg_count++] = (struct workload_arg){.is_byte = true, .value = value};
}

void workload_add_vme(struct workload *workload, const uint8_t pictures[], uint8_t count)
{
    struct workload_arg *arg = &workload->args[workload->arg_count++];
    arg->picture_count = count;
    memcpy(arg->pictures, pictures, count);
}

/* Patches of different brightness and noise, so that filters which adapt take all their paths. */
static void paint(uint8_t *data, size_t size, size_t row_bytes, uint64_t seed)
{
    for (size_t y = 0, at = 0; at < size; y++)
        for (size_t x = 0; x < row_bytes && at < size; x++) {
            size_t patch = x / 44 + 3 * (y / 20);
            int slope = abs((int)((x / 2 + y) % 256) - 128), noise = 1 + (int)(patch % 4) * 12;
            int value = slope + (int)(patch * 37 % 160) - 16 + (int)random_below(&seed, (uint32_t)noise);
            data[at++] = (uint8_t)CLAMP(value, 0, 255);
        }
}

static uint8_t *add_surface(struct workload *workload, const struct cm_surface_params *layout,
                            size_t row_bytes, unsigned contents)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    if (cm_surface_describe(layout, &info) != CM_SUCCESS)
        errx(1, "%s: %s", workload->kernel, cm_last_error());
    uint64_t seed = workload->arg_count;
    struct workload_arg *arg = &workload->args[workload->arg_count++];
    *arg = (struct workload_arg){
        .is_surface = true,
        .is_output = contents & CONTENTS_OUTPUT,
        .layout = *layout,
        .data = allocate_or_exit(info.packed_size),
        .size = info.packed_size,
    };
    if ((contents & ~CONTENTS_OUTPUT) == CONTENTS_NOISE)
        random_fill(&seed, arg->data, arg->size);
    else if ((contents & ~CONTENTS_OUTPUT) == CONTENTS_PICTURE)
        paint(arg->data, arg->size, row_bytes ? row_bytes : info.planes[0].row_bytes, seed);
    return arg->data;
}

uint8_t *workload_add_buffer(struct workload *workload, size_t row_bytes, size_t rows, unsigned contents)
{
    return add_surface(workload, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = row_bytes * rows),
                       row_bytes, contents);
}

uint8_t *workload_add_image(struct workload *workload, uint32_t width, uint32_t height, enum cm_format format,
                            unsigned contents)
{
    return add_surface(workload, cm_surface_params(.width = width, .height = height, .format = format), 0,
                       contents);
}

void workload_tile(struct workload *workload)
{
    for (unsigned i = 0; i < workload->arg_count; i++)
        if (workload->args[i].is_surface && workload->args[i].layout.type == CM_SURFACE_2D)
            workload->args[i].layout.tiling = CM_TILING_Y;
}

size_t workload_output_size(const struct workload *workload)
{
    size_t size = 0;
    for (unsigned i = 0; i < workload->arg_count; i++)
        size += workload->args[i].is_output ? workload->args[i].size : 0;
    return size;
}

bool workload_outputs_agree(const struct workload *workload, const uint8_t *ours, const uint8_t *theirs,
                            struct error *error)
{
    size_t size = workload_output_size(workload), outliers = 0, first = 0;
    for (size_t i = size; i--;)
        if (abs(ours[i] - theirs[i]) > (int)workload->tolerance) {
            outliers++;
            first = i;
        }
    return (double)outliers <= workload->outlier_share * (double)size ||
           error_set(error, "%s: %zu of %zu bytes differ; byte %zu is %u, not %u", workload->kernel, outliers,
                     size, first, ours[first], theirs[first]);
}
