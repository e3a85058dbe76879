/* Stitching makes buffer objects that are adjacent in the GPU's address space adjacent for an engine too.
 *
 * The hardware translates each page on its own, so a surface or a kernel may run from one object into the
 * next. Intel's OpenCL driver relies on that: it covers a host pointer with up to three userptr objects, one
 * each for a partial first page, the whole pages and a partial last page (compute-runtime,
 * host_ptr_manager.cpp). An engine, though, reaches all of a surface through one pointer.
 *
 * The border between two adjacent objects is a seam. While a dispatch is prepared, the streamer notes the
 * seams that its surfaces, samplers and code cross, and the objects that they connect form a run. For that
 * one dispatch, each run gets a single block of memory:
 *
 *   - If the objects follow each other in the host's memory as well, that memory is the block.
 *   - Otherwise the block is a staging copy, and the bytes that the kernel changed are copied back.
 *   - An offloading engine also gets one temporary device copy of the block.
 *
 * The dispatch's ranges are redirected to the block, so that all of its accesses agree, stateless ones too. A
 * dispatch that crosses no seam pays one comparison for each surface. */
#pragma once

#include "vgpu/cs/offload.h"

struct cs_stitched_run {
    uint32_t first, end; /* its ranges, up to but not including `end` */
    uint8_t *staging;    /* NULL if the objects' own memory is the block */
    uint8_t *snapshot;   /* what `staging` held before the dispatch */
    struct cs_device_copy *device_copy;
};

/* All zeros while nothing is stitched. Each array has an entry for each range of the batch. */
struct cs_stitching {
    bool *seams;        /* whether a range is to be stitched to the next */
    bool has_new_seams; /* cs_stitching_apply() must be called before the dispatch can run */

    /* What the dispatch sees in place of the batch's own tables. */
    struct unit_range *ranges;
    struct cs_device_copy **device_copies;
    struct cs_stitched_run *runs;
    uint32_t run_count;
};

static inline bool cs_has_seams(const struct cs_stitching *stitching)
{
    return stitching->seams || stitching->has_new_seams;
}

struct cs;

/* Notes that the dispatch needs the first `size_bytes` from the start of one of its ranges in one piece, as
 * far as objects follow without a gap. Returns whether all of those objects are writable. */
bool cs_stitch(struct cs *cs, const struct unit_range *range, uint64_t size_bytes);
/* Notes the seams within the host's own pointers, for an engine that has a copy of each object. */
void cs_stitch_host_pointers(struct cs *cs);

/* Gives each run its block. Pointers into the dispatch's memory must then be looked up again. */
bool cs_stitching_apply(struct cs *cs);
/* The device copies of the dispatch's ranges. */
struct cs_device_copy *const *cs_stitching_device_copies(const struct cs *cs);
/* Copies back what the dispatch wrote, and forgets the seams. No thread may still be running. */
void cs_stitching_end(struct cs *cs);
