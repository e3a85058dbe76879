/* The two batches without kernels that carry sync files to and from i915. A context runs its batches in
 * order, so one that waits for a sync file holds back all later ones, and the fence of one that does nothing,
 * a marker, stands for all earlier ones. Tasks thus pay nothing for fences that nobody asks for. */
#include "drm/sync_file.h"

#include "gen/commands.h"
#include "hal/private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

int hal_batch_build_wait(struct hal *hal, int sync_file, struct hal_batch **out, struct error *error)
{
    struct hal_batch *batch;
    int status, result = gem_sync_file_status(hal->device, sync_file, &status, error);
    if (!result)
        result = hal_batch_acquire(hal, GEM_PAGE_BYTES, /*bo_count=*/0, &batch, error);
    if (result)
        return result;
    batch->sync_file = fcntl(sync_file, F_DUPFD_CLOEXEC, 0);
    if (batch->sync_file < 0) {
        result = error_code(error, -EMFILE, "cannot keep the sync file: %s", strerror(errno));
        hal_batch_release(batch);
        return result;
    }

    /* Any change of the end timestamp shows that the batch ran. */
    unsigned ver = hal->info->gen->ver;
    struct gen_store_data_imm mark = {.address = batch->timestamps_bo->address +
                                                 offsetof(struct hal_timestamps, end)};
    uint32_t *cursor = gen_pack_store_data_imm(ver, (uint32_t *)batch->memory, &mark);
    cursor = gen_pack_batch_end(ver, cursor, &(struct gen_batch_end){0});
    gen_pack_noop(ver, cursor, &(struct gen_noop){0}); /* to end on a qword */
    batch->part_starts[0] = 0;
    batch->part_count = 1;
    batch->power = (struct hal_power){0};
    *out = batch;
    return 0;
}

bool hal_batch_check_sync_file(const struct hal_batch *batch, struct error *cause)
{
    int status;
    if (gem_sync_file_status(batch->hal->device, batch->sync_file, &status, cause))
        return false;
    if (!status)
        return error_set(cause, "timeout: the sync file was not signalled in time");
    return status > 0 || error_set(cause, "the work behind the sync file failed: %s", strerror(-status));
}

/* New memory is all MI_NOOP. */
static int create_marker(struct hal *hal, struct error *error)
{
    struct gem_bo *bo = NULL;
    uint8_t *memory;
    int result = gem_exec_list_reserve(&hal->marker, 1, error);
    if (!result)
        result = gem_bo_create_batch(hal->device, GEM_PAGE_BYTES, &bo, error);
    if (!result)
        result = gem_bo_map(bo, &memory, error);
    if (!result) {
        gen_pack_batch_end(hal->info->gen->ver, (uint32_t *)memory, &(struct gen_batch_end){0});
        gem_exec_list_add(&hal->marker, bo, /*write=*/false);
    }
    gem_bo_unref(bo);
    return result;
}

int hal_submit_marker(struct hal *hal, int *sync_file, struct error *error)
{
    int result = hal->marker.count ? 0 : create_marker(hal, error);
    return result ? result : gem_submit(&hal->marker, hal->context, 0, /*in_fence=*/-1, sync_file, error);
}
