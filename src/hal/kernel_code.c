/* A kernel's Gen code, in a buffer object of its own that all batches share. This file also has a virtual GPU
 * compile a batch's kernels before the batch is submitted. The JIT's time then falls outside the task's own,
 * and code that cannot run is an error of the enqueue. */
#include "hal/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The EUs prefetch beyond the last instruction. Intel's OpenCL driver pads by as much (compute-runtime,
 * hw_helper_base.inl, getPaddingForISAAllocation). */
enum { CODE_PADDING_BYTES = 512 };

int hal_code_create(struct hal *hal, const char *name, const void *bytes, size_t size, struct hal_code **out,
                    struct error *error)
{
    size_t name_bytes = strlen(name) + 1;
    struct hal_code *code = calloc(1, sizeof *code + name_bytes);
    if (!code)
        return error_code(error, -ENOMEM, "out of memory");
    atomic_init(&code->references, 1);
    memcpy(code->name, name, name_bytes);
    hal_find_block_bindings(code, hal->info->gen, bytes, size);

    int result = gem_bo_create(hal->device, size + CODE_PADDING_BYTES, GEM_ZONE_CODE, &code->bo, error);
    if (!result)
        result = gem_bo_write(code->bo, 0, bytes, size, error);
    if (result) {
        hal_code_destroy(code);
        return result;
    }
    /* So far only the name, for a virtual GPU's fault messages. */
    hal_code_describe(code, NULL);
    *out = code;
    return 0;
}

void hal_code_destroy(struct hal_code *code)
{
    if (!code)
        return;
    bool was_last_reference = atomic_fetch_sub(&code->references, 1) == 1;
    if (was_last_reference) {
        gem_bo_unref(code->bo);
        free(code);
    }
}

void hal_code_describe(struct hal_code *code, const struct kernel_debug *debug)
{
    gem_describe_code(code->bo, code->name, debug);
}

bool hal_batch_needs_compiling(const struct hal_batch *batch)
{
    if (!batch->hal->info->is_virtual)
        return false;
    for (uint32_t i = 0; i < batch->kernel_count; i++)
        if (!(batch->kernels[i].code->compiled_variants & batch->kernels[i].variant_bit))
            return true;
    return false;
}

int hal_batch_compile(struct hal_batch *batch, struct error *error)
{
    if (!hal_batch_needs_compiling(batch))
        return 0;
    for (uint32_t part = 0; part < batch->part_count; part++) {
        int result = gem_precompile(&batch->exec_list, batch->part_starts[part], error);
        if (result)
            return result;
    }
    for (uint32_t i = 0; i < batch->kernel_count; i++)
        batch->kernels[i].code->compiled_variants |= batch->kernels[i].variant_bit;
    return 0;
}
