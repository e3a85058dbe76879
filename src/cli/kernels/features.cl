/* The kernels of cmrt selftest's checks against plain C. selftest_features.c computes what each must give. */

/* The position is mixed in, so that a GPU which misreads a layout cannot undo that by miswriting it too. */
static uint stamp(uint pixel, int2 at)
{
    return pixel * 3 + (at.y << 16 | at.x);
}

/* Through media block messages, which CM kernels use. A thread moves a block of 8x2 dwords. */
__attribute__((intel_reqd_sub_group_size(8))) __kernel void stamp_blocks(read_only image2d_t source,
                                                                         write_only image2d_t target)
{
    int2 corner = (int2)(get_group_id(0) * 8 * sizeof(uint), get_group_id(1) * 2);
    int2 at = (int2)(get_global_id(0), corner.y);
    uint2 rows = intel_sub_group_block_read2(source, corner);
    intel_sub_group_block_write2(target, corner,
                                 (uint2)(stamp(rows.x, at), stamp(rows.y, at + (int2)(0, 1))));
}

/* The same pixel by pixel, through the sampler and typed writes. */
__kernel void stamp_pixels(read_only image2d_t source, write_only image2d_t target)
{
    for (int row = 0; row < 2; row++) {
        int2 at = (int2)(get_global_id(0), get_global_id(1) * 2 + row);
        write_imageui(target, at, stamp(read_imageui(source, at).x, at));
    }
}

/* Samples a grid that starts at (first, first). */
#define GRID_SIDE 64
__kernel void sample(read_only image2d_t image, sampler_t sampler, __global int *levels, float first,
                     float step)
{
    float2 at = first + step * (float2)(get_global_id(0), get_global_id(1));
    levels[get_global_id(1) * GRID_SIDE + get_global_id(0)] =
        convert_int_rte(255 * read_imagef(image, sampler, at).x);
}

/* A bin's four dwords are a count, a sum, a maximum and a parity. */
#define TALLY(bin, value)           \
    do {                            \
        atomic_inc(bin);            \
        atomic_add(bin + 1, value); \
        atomic_max(bin + 2, value); \
        atomic_xor(bin + 3, value); \
    } while (0)

/* All values go to one bin. An address for each lane would take 64-bit arithmetic in the code for Broadwell,
 * which Cherryview could then not run. */
__kernel void tally_global(__global const uint *values, __global uint *bin)
{
    uint value = values[get_global_id(0)];
    TALLY(bin, value);
}

/* Each value goes to one of its group's bins. A group has a work item for each of their dwords. */
#define BINS 16
__kernel void tally_local(__global const uint *values, __global uint *group_bins)
{
    __local uint bins[BINS * 4];
    uint value = values[get_global_id(0)];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    TALLY(bins + value % BINS * 4, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    group_bins[get_global_id(0)] = bins[get_local_id(0)];
}

/* The values are loaded in one order and used in the other. They would take 144 registers, and a thread has
 * 128, so the compiler spills some to scratch memory. */
#define LIVE_VALUES 72
__attribute__((intel_reqd_sub_group_size(16))) __kernel void spill(__global const uint *values,
                                                                   __global uint *hashes)
{
    uint live[LIVE_VALUES], hash = 0;
#pragma unroll
    for (int i = 0; i < LIVE_VALUES; i++)
        live[i] = values[get_global_id(0) + i];
    barrier(CLK_GLOBAL_MEM_FENCE); /* keeps the loads from moving down to their uses */
#pragma unroll
    for (int i = LIVE_VALUES - 1; i >= 0; i--)
        hash = rotate(hash, 5u) + live[i];
    hashes[get_global_id(0)] = hash;
}
