/* Correct kernels that come close to a mistake. */
#include "planted.h"

/* The usual way to add floats atomically: a first guess by a plain read, then compare and swap. */
CORRECT(float_sum_by_swaps)
{
    volatile global uint *sum = (volatile global uint *)out;
    uint guess, seen = *sum;
    do {
        guess = seen;
        seen = atomic_cmpxchg(sum, guess, as_uint(as_float(guess) + in[GID]));
    } while (seen != guess);
}

/* The compiler reads a block of four. */
CORRECT(uniform_loads_end_with_buffer)
{
    const global int *last = in + 250 + get_group_id(0);
    int2 a = vload2(0, last), b = vload2(0, last + 1);
    out[GID] = a.x + a.y + b.x + b.y;
}

CORRECT(maximum_by_swaps_that_reads_each_time)
{
    if (!LID)
        *first = 0;
    SYNC;
    for (int old; (old = *(volatile local int *)first) < in[GID] && atomic_cmpxchg(first, old, in[GID]) != old;)
        continue;
    SYNC;
    out[GID] = *first;
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

CORRECT(wide_atomics_on_local_memory)
{
    local long sum;
    if (!LID)
        sum = 0;
    SYNC;
    atom_add(&sum, in[GID]);
    SYNC;
    out[GID] = sum;
}

CORRECT(all_raise_one_flag) { out[0] = 1; }
CORRECT(clamped_items_write_the_same) { out[min(GID, 200)] = in[min(GID, 200)] + 1; }
CORRECT(neighbours_write_neighbouring_bytes) { ((global char *)out)[GID] += 1; }

CORRECT(one_item_updates_a_counter)
{
    if (!LID)
        out[get_group_id(0)] += 1;
    if (!GID)
        out[8] += 1;
}

CORRECT(reduction)
{
    first[LID] = in[GID];
    for (int step = 32; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < step)
            first[LID] += first[LID + step];
    }
    if (!LID)
        atomic_add(out, first[0]);
}

CORRECT(any_barrier_ends_a_read)
{
    first[LID] = out[get_group_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!LID)
        out[get_group_id(0)] = first[63] + 1;
}

CORRECT(the_last_group_collects)
{
    if (!LID) {
        out[1 + get_group_id(0)] = in[GID];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(out) == 3)
            out[5] = out[1] + out[2] + out[3] + out[4];
    }
}

CORRECT(asynchronous_copy)
{
    event_t copy = async_work_group_copy(first, in + GID - LID, 64, 0);
    wait_group_events(1, &copy);
    out[GID] = first[63 - LID];
}

#ifdef cl_intel_subgroups
CORRECT(exchange_within_sub_group)
{
    first[LID] = in[GID];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = first[LID ^ 1];
}

__attribute__((intel_reqd_sub_group_size(16)))
CORRECT(reduction_in_step)
{
    volatile local int *sums = first;
    sums[LID] = in[GID];
    for (int step = 8; step; step /= 2)
        if (LID % 16 < step)
            sums[LID] += sums[LID + step];
    out[GID] = sums[LID - LID % 16];
}

/* Every sub-group has at least 8 work items. */
CORRECT(volatile_reduction_of_eight)
{
    volatile local int *sums = first;
    sums[LID] = in[GID];
    for (int step = 4; step; step /= 2)
        if (LID % 8 < step)
            sums[LID] += sums[LID + step];
    out[GID] = sums[LID - LID % 8];
}

CORRECT(shuffle_past_unset_lanes)
{
    int value;
    if (!get_sub_group_local_id())
        value = in[GID];
    out[GID] = sub_group_broadcast(value, 0) + intel_sub_group_shuffle(value, in[0]);
}
#endif

CORRECT(struct_with_padding_is_copied)
{
    local record shared[64];
    record r;
    r.tag = 1;
    r.values[0] = GID;
    shared[LID] = r;
    SYNC;
    if (GID < 64)
        ((global record *)out)[GID] = GID % 2 ? r : shared[63 - LID];
}

float3 scaled(float3 v, record by) { return v * by.values[0]; }

CORRECT(vector_of_three_is_passed)
{
    record by;
    by.values[0] = 2;
    out[GID] = scaled((float3)(GID), by).z;
}

CORRECT(vector_of_three_is_stored)
{
    local float3 shared[64];
    float3 v;
    v.x = v.y = GID;
    v.z = 1;
    shared[LID].x = shared[LID].y = shared[LID].z = 2;
    if (GID < 64)
        ((global float3 *)out)[GID] = GID % 2 ? v : shared[LID];
}

CORRECT(vector_is_partly_used)
{
    float4 v;
    uchar4 bytes;
    v.xy = in[GID];
    bytes.lo = LID;
    v = sqrt(v * v + 1);
    out[GID] = v.x + v.y + (as_uint(bytes) & 0xFFFF) + (as_uint(bytes) << 16);
}

CORRECT(variable_is_set_where_it_is_used)
{
    int value, is_set = in[GID] % 3;
    if (is_set)
        value = 100 / is_set;
    int doubled = 2 * value;
    out[GID] = is_set && doubled > 120 ? doubled : is_set ? value : 0;
}

CORRECT(pointer_is_set_where_it_is_used)
{
    int own[2] = {1, 2}, *mine;
    global int *target;
    if (in[GID] % 2) {
        mine = own + GID / 2 % 2;
        target = out + GID;
    }
    SYNC;
    if (in[GID] % 2)
        *target = *mine;
}

CORRECT(unwritten_halo_is_not_chosen)
{
    local int tile[66];
    tile[LID + 1] = in[GID];
    SYNC;
    int left = tile[LID], right = tile[LID + 2];
    out[GID] = (LID ? left : 0) + (LID < 63) * right;
}

CORRECT(unwritten_buffer_is_copied) { out[GID] = fresh[GID]; }

CORRECT(unwritten_buffer_is_written_first)
{
    global uchar *bytes = (global uchar *)(fresh + GID);
    bytes[0] = GID;
    out[GID] = *(volatile global uchar *)bytes + 1;
}

CORRECT(quotient_is_discarded)
{
    int4 divisors = (int4)(in[GID] % 2, 1, 0, 2), quotients = select(100 / divisors, 0, divisors == 0);
    out[GID] = quotients.x + quotients.z + quotients.w;
}

int last_of(const int *begin, const int *end) { return begin == end ? 0 : end[-1]; }

CORRECT(pointers_wander)
{
    int small[2] = {1, GID}, large[3][4] = {{GID}};
    int *chosen = in[GID] % 2 ? small : &large[0][0], count = in[GID] % 2 ? 2 : 12;
    int *alias = small, **indirect = &alias;
    *indirect = large[0];
    local int *both[] = {first, second};
    both[LID % 2][LID] = (chosen - 1)[count] + last_of(chosen, chosen + count) + alias[3] + *((char *)small + 7);
    out[GID] = both[LID % 2][LID];
}

CORRECT(many_values_are_spilled)
{
    float16 values[10];
    for (int i = 0; i < 10; i++)
        values[i].lo = convert_float8(vload8(i, in)) + GID;
    for (int turn = 0; turn < in[2]; turn++)
        for (int i = 0; i < 10; i++)
            values[i] = values[i] * values[(i + 1) % 10] + 1;
    out[GID] = values[0].s0 + values[in[3]].s7;
}

IMAGE_CORRECT(sampler_clamps)
{
    const sampler_t clamping = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 at = (int2)(GID % 16, GID / 16);
    write_imagef(target, at, read_imagef(floats, clamping, at - 1) + read_imagei(ints, at).x);
}
