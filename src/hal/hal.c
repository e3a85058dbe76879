/* Creates and destroys the HAL of a device, with the one i915 context that runs all its batches, and derives
 * the limits of a task from the GPU's generation and topology. */
#include "hal/private.h"

#include "gen/decode.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct hal_limits limits_of(const struct gem_info *info)
{
    unsigned ver = info->gen->ver;
    return (struct hal_limits){
        /* What the fields of MEDIA_OBJECT_WALKER can hold. */
        .space_side = (uint32_t)low_bits(gen_amount(ver, GEN_WALKER_SIZE)),
        .colors = 1u << gen_amount(ver, GEN_WALKER_COLOR),
        .group_threads = info->eus_per_subslice * info->threads_per_eu,
        .threads = info->eus * info->threads_per_eu,
        /* Rounded up, since some subslices or EUs may be fused off. */
        .power = {.slices = info->slices,
                  .subslices = DIV_ROUND_UP(info->subslices, info->slices),
                  .eus = DIV_ROUND_UP(info->eus, info->subslices)},
        .hardware_scoreboard = info->gen->has_scoreboard,
    };
}

static int open_dump(struct hal *hal, struct error *error)
{
    const char *path;
    hal->dump = gen_dump_open(&path);
    if (path && !hal->dump)
        return error_code(error, -EINVAL, "CM_DUMP_BATCH: cannot write to %s: %s", path, strerror(errno));
    return 0;
}

int hal_create(struct gem_device *device, struct hal **out, struct error *error)
{
    struct hal *hal = malloc(sizeof *hal);
    if (!hal)
        return error_code(error, -ENOMEM, "out of memory");
    const struct gem_info *info = gem_device_info(device);
    *hal = (struct hal){
        .device = device, .info = info, .limits = limits_of(info), .lock = PTHREAD_MUTEX_INITIALIZER};

    int result = open_dump(hal, error);
    if (!result)
        result = gem_context_create(device, &hal->context, error);
    if (result)
        hal_destroy(hal);
    else
        *out = hal;
    return result;
}

void hal_destroy(struct hal *hal)
{
    if (!hal)
        return;
    if (hal->spare)
        hal_batch_free(hal->spare);
    for (struct hal_batch *batch = hal->pool, *next; batch; batch = next) {
        next = batch->next;
        hal_batch_free(batch);
    }
    gem_bo_unref(hal->scratch);
    gem_bo_unref(hal->staging_memory);
    hal_code_destroy(hal->staging_code);
    /* Closing the file may cancel a marker, whose sync file would then report an error. */
    if (hal->marker.count)
        gem_bo_wait(hal->marker.bos[0], HAL_WAIT_FOREVER, &(struct error){0});
    gem_exec_list_free(&hal->marker);
    if (hal->context)
        gem_context_destroy(hal->device, hal->context);
    gen_dump_close(hal->dump);
    pthread_mutex_destroy(&hal->lock);
    free(hal);
}

const struct hal_limits *hal_limits(const struct hal *hal)
{
    return &hal->limits;
}
