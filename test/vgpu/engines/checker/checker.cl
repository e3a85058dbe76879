/* Kernels for the checker's test. All run as 4 groups of 64 in SIMD16, and both buffers hold 256 ints. */
#define KERNEL(name) \
    __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global int *in, global int *out)
#define GID get_global_id(0)
#define LID get_local_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

KERNEL(read_past_the_end) { out[GID] = in[GID + 1]; }
KERNEL(write_past_the_end) { out[GID * 2] = in[GID]; }
KERNEL(vector_past_the_end) { out[GID] = vload4(0, in + GID).w + vload4(0, in + GID).x; }
KERNEL(byte_past_the_end) { ((global char *)out)[GID * 4 + 7] = 1; }
KERNEL(copy_bytes) { ((global char *)out)[GID] = ((global char *)in)[GID]; }
KERNEL(atomic_past_the_end) { atomic_inc(&out[in[GID] + 56]); }
KERNEL(block_write_past_the_end) { intel_sub_group_block_write((global uint *)out + (GID & ~15) + 4, 1); }
KERNEL(block_read_past_the_end) { out[GID] = intel_sub_group_block_read((global uint *)in + (GID & ~15) + 16); }

KERNEL(local_write_past_the_end)
{
    local int tile[64];
    tile[LID + 1] = in[GID];
    SYNC;
    out[GID] = tile[1];
}

KERNEL(local_never_written)
{
    local int tile[128];
    tile[LID] = in[GID];
    SYNC;
    out[GID] = tile[LID + 1];
}

KERNEL(local_written_by_an_earlier_group)
{
    local int tile[64];
    if (get_group_id(0) == 0)
        tile[LID] = in[GID];
    SYNC;
    out[GID] = tile[63 - LID];
}

KERNEL(counter_never_cleared)
{
    local int counts[4];
    out[GID] = atomic_inc(&counts[in[GID] & 3]);
}

KERNEL(no_barrier_before_a_read)
{
    local int tile[64];
    tile[LID] = in[GID];
    out[GID] = tile[LID / 2];
}

KERNEL(no_barrier_before_a_write)
{
    local int tile[64];
    tile[LID] = in[GID];
    SYNC;
    int next = tile[(LID + 1) % 64];
    tile[LID] = next;
    SYNC;
    out[GID] = tile[63 - LID];
}

KERNEL(barrier_of_some_threads)
{
    if (LID < 32)
        SYNC;
    out[GID] = in[GID];
}

KERNEL(barrier_of_some_lanes)
{
    if (in[GID] % 16 != 3) {
        out[GID] = 1;
        SYNC;
    }
    out[GID] += 2;
}

KERNEL(groups_write_one_place) { out[LID] = GID; }
KERNEL(sum_without_atomics) { out[0] += in[GID]; }
KERNEL(neighbours_add_to_one_cell) { out[GID / 4] += 1; }
KERNEL(neighbours_write_one_cell) { out[GID / 2] = GID; }
KERNEL(divide_by_zero) { out[GID] = 100 / in[GID]; }
KERNEL(filter_in_place) { out[GID] = out[min(GID + 1, 255ul)] + 1; }

KERNEL(barrier_does_not_span_groups)
{
    in[GID] = 7;
    SYNC;
    out[GID] = in[GID % 128];
}

KERNEL(plain_read_of_a_counter)
{
    atomic_inc(out);
    in[GID] = ((volatile global int *)out)[0];
}

/* The rest are correct. */

KERNEL(reduction)
{
    local int sums[64];
    sums[LID] = in[GID];
    for (int step = 32; step; step /= 2) {
        SYNC;
        if (LID < step)
            sums[LID] += sums[LID + step];
    }
    if (LID == 0)
        atomic_add(out, sums[0]);
}

KERNEL(float_sum_by_swaps)
{
    volatile global uint *sum = (volatile global uint *)out;
    uint guess, seen = *sum;
    do {
        guess = seen;
        seen = atomic_cmpxchg(sum, guess, as_uint(as_float(guess) + in[GID]));
    } while (seen != guess);
}

KERNEL(exchange_within_sub_group)
{
    local int tile[64];
    tile[LID] = in[GID];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[LID ^ 1];
}

KERNEL(increment) { out[GID] = in[GID] + 1; }
KERNEL(all_raise_one_flag) { out[0] = 1; }

KERNEL(the_last_group_collects)
{
    if (LID == 0) {
        out[1 + get_group_id(0)] = in[GID];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(out) == 3)
            out[5] = out[1] + out[2] + out[3] + out[4];
    }
}

KERNEL(private_array)
{
    int table[600];
    for (int i = 0; i < 600; i++)
        table[i] = in[i % 256];
    out[GID] = table[in[GID]];
}

KERNEL(block_read_that_ends_outside) { out[GID] = intel_sub_group_block_read((global uint *)in + (GID & ~15) + 4); }
