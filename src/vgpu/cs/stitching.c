/* Finds the runs of objects that a dispatch needs in one piece, and provides and writes back their blocks.
 *
 * Only objects whose host accesses are not announced have seams (see `adjacent_pages`). So the host's memory
 * is up to date between dispatches, an object's own device copy finds any change to it unaided, and the
 * streamer never runs ahead of a stitched dispatch. */
#include "vgpu/cs/private.h"

#include <stdlib.h>
#include <string.h>

struct cs_device_copy *const *cs_stitching_device_copies(const struct cs *cs)
{
    return cs->stitching.device_copies ? cs->stitching.device_copies : cs->batch->device_copies;
}

static bool continues_on_host(const struct unit_range *range)
{
    return range->memory + range->size_bytes == range[1].memory;
}

static void note_seam(struct cs *cs, const struct unit_range *range)
{
    struct cs_stitching *stitching = &cs->stitching;
    struct cs_device_copy *const *device_copies = cs_stitching_device_copies(cs);
    size_t index = (size_t)(range - cs->bindings.ranges);
    bool continues_on_device = !device_copies || device_copies[index] == device_copies[index + 1];
    if (continues_on_host(range) && continues_on_device)
        return;
    /* cs_stitching_apply() reports a failure of this allocation. */
    if (!cs_has_seams(stitching))
        stitching->seams = calloc(cs->batch->range_count, sizeof *stitching->seams);
    if (stitching->seams)
        stitching->seams[index] = true;
    stitching->has_new_seams = true;
}

bool cs_stitch(struct cs *cs, const struct unit_range *range, uint64_t size_bytes)
{
    bool writable = range->writable;
    for (; size_bytes > range->size_bytes && range->adjacent_pages; range++) {
        note_seam(cs, range);
        size_bytes -= range->size_bytes;
        writable &= range[1].writable;
    }
    return writable;
}

/* A stateless access names no surface, so nothing shows beforehand whether an unaligned element will lie on a
 * seam. The units split such an element, but code for another device does not. Host pointers are where a
 * program chooses the alignment, and their objects lie at their own host addresses. */
void cs_stitch_host_pointers(struct cs *cs)
{
    for (uint32_t i = 0; i < cs->bindings.range_count; i++) {
        const struct unit_range *range = &cs->bindings.ranges[i];
        if (range->adjacent_pages && (uintptr_t)range->memory == range->address && continues_on_host(range))
            note_seam(cs, range);
    }
}

static void free_runs(struct cs *cs)
{
    struct cs_stitching *stitching = &cs->stitching;
    for (uint32_t i = 0; i < stitching->run_count; i++) {
        const struct cs_stitched_run *run = &stitching->runs[i];
        if (run->device_copy)
            run->device_copy->ops->destroy_device_copy(run->device_copy);
        free(run->staging);
        free(run->snapshot);
    }
    free(stitching->runs);
    free(stitching->ranges);
    free((void *)stitching->device_copies);
    *stitching = (struct cs_stitching){.seams = stitching->seams};
    cs->bindings.ranges = cs->batch->ranges;
}

static bool stage(struct cs_stitched_run *run, struct unit_range *ranges, uint64_t size_bytes)
{
    uint8_t *staging = aligned_alloc(CS_PAGE_BYTES, size_bytes);
    run->snapshot = malloc(size_bytes);
    if (!staging || !run->snapshot) {
        free(staging);
        return false;
    }
    for (uint32_t i = run->first; i < run->end; i++) {
        uint8_t *place = staging + (ranges[i].address - ranges[run->first].address);
        ranges[i].memory = memcpy(place, ranges[i].memory, ranges[i].size_bytes);
    }
    memcpy(run->snapshot, staging, size_bytes);
    run->staging = staging;
    return true;
}

static bool add_run(struct cs *cs, uint32_t first, uint32_t end)
{
    struct cs_stitching *stitching = &cs->stitching;
    struct unit_range *ranges = stitching->ranges;
    struct cs_stitched_run *run = &stitching->runs[stitching->run_count++];
    *run = (struct cs_stitched_run){first, end};
    uint64_t size_bytes = ranges[end - 1].address + ranges[end - 1].size_bytes - ranges[first].address;
    bool is_one_block = true;
    for (uint32_t i = first; i + 1 < end; i++)
        is_one_block &= continues_on_host(&ranges[i]);
    if (!is_one_block && !stage(run, ranges, size_bytes))
        return false;
    if (!stitching->device_copies)
        return true;

    struct vgpu_engine *engine = cs->batch->engine;
    const struct cs_device_copy_params params = {
        .memory = ranges[first].memory, .size_bytes = size_bytes, .traffic = cs->batch->traffic};
    run->device_copy = engine->offload->create_device_copy(engine, &params);
    for (uint32_t i = first; i < end; i++)
        stitching->device_copies[i] = run->device_copy;
    return run->device_copy;
}

static bool copy_tables(struct cs *cs)
{
    struct cs_stitching *stitching = &cs->stitching;
    const struct cs_batch *batch = cs->batch;
    stitching->runs = calloc(batch->range_count, sizeof *stitching->runs);
    stitching->ranges = calloc(batch->range_count, sizeof *stitching->ranges);
    if (batch->device_copies)
        stitching->device_copies = (struct cs_device_copy **)calloc(batch->range_count, sizeof(void *));
    if (!stitching->runs || !stitching->ranges || (batch->device_copies && !stitching->device_copies))
        return false;
    for (uint32_t i = 0; i < batch->range_count; i++) {
        stitching->ranges[i] = batch->ranges[i];
        if (batch->device_copies)
            stitching->device_copies[i] = batch->device_copies[i];
    }
    cs->bindings.ranges = stitching->ranges;
    return true;
}

/* New seams may connect or extend the runs of an earlier call, so all are made afresh. */
bool cs_stitching_apply(struct cs *cs)
{
    const bool *seams = cs->stitching.seams;
    free_runs(cs);
    bool has_memory = seams && copy_tables(cs);
    for (uint32_t first = 0, last; has_memory && first < cs->batch->range_count; first = last + 1) {
        last = first;
        while (seams[last])
            last++;
        has_memory = last == first || add_run(cs, first, last + 1);
    }
    return has_memory || error_set(cs->error, "out of memory for a surface that spans buffer objects");
}

/* Only the changed bytes are written, since the host may have used the others meanwhile. */
static void write_back(const struct unit_range *range, const uint8_t *staged, const uint8_t *snapshot)
{
    for (uint64_t page = 0; page < range->size_bytes; page += CS_PAGE_BYTES) {
        if (!memcmp(staged + page, snapshot + page, CS_PAGE_BYTES))
            continue;
        for (uint64_t i = page; i < page + CS_PAGE_BYTES; i++)
            if (staged[i] != snapshot[i])
                range->memory[i] = staged[i];
    }
}

void cs_stitching_end(struct cs *cs)
{
    struct cs_stitching *stitching = &cs->stitching;
    const struct unit_range *ranges = cs->batch->ranges;
    for (uint32_t i = 0; i < stitching->run_count; i++) {
        const struct cs_stitched_run *run = &stitching->runs[i];
        for (uint32_t member = run->first; run->staging && member < run->end; member++) {
            uint64_t offset = ranges[member].address - ranges[run->first].address;
            write_back(&ranges[member], run->staging + offset, run->snapshot + offset);
        }
    }
    free_runs(cs);
    free(stitching->seams);
    stitching->seams = NULL;
}
