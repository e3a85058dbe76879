/* One mistake in each kernel. scripts/compare-oclgrind runs them on Oclgrind too. */
#include "planted.h"

/* Buffers */

BUG(read_past_buffer, "out-of-bounds read at offset 1024 of argument in") { out[GID] = in[GID + 1]; }
BUG(read_before_buffer, "out-of-bounds read at offset -4 of argument in") { out[GID] = in[GID - 1]; }
BUG(write_past_buffer, "out-of-bounds write at offset 1024 of argument out") { out[2 * GID] = 1; }
BUG(vector_past_buffer, "out-of-bounds read at offset 1024") { int4 v = vload4(0, in + GID); out[GID] = v.x + v.w; }
BUG(uniform_vector_past_buffer, "out-of-bounds read at offset 1024 of argument in")
{
    int4 v = vload4(0, (const global int *)in + 250 + get_group_id(0));
    out[GID] = v.x + v.y + v.z + v.w;
}

BUG(atomic_past_buffer, "out-of-bounds atomic operation at offset 1024") { atomic_inc(&out[in[GID] + 1]); }

BUG(read_before_its_guard, "out-of-bounds read at offset 1024 of argument in")
{
    int next = in[GID + 1];
    if (GID < 255)
        out[GID] = next;
}

/* Private and constant arrays */

BUG(private_read, "out-of-bounds index 4 of a private array of 4 elements")
{
    int table[4] = {GID, 2, 3, 4};
    out[GID] = table[in[GID] % 5];
}

BUG(private_write, "out-of-bounds index 8 of a private array of 8 elements")
{
    int table[8] = {0};
    table[in[GID] % 9] = 1;
    out[GID] = table[LID % 8];
}

BUG(private_loop_one_too_far, "out-of-bounds index 4 of a private array")
{
    int table[4] = {1, GID, 3, 4}, sum = 0;
    for (int i = 0; i <= 4; i++)
        sum += table[i];
    out[GID] = sum;
}

BUG(private_negative_index, "out-of-bounds index -1 of a private array")
{
    int table[4] = {GID, 2, 3, 4};
    out[GID] = table[in[GID] % 4 - 1];
}

int sum_of(const int *values, int count)
{
    int sum = 0;
    while (count--)
        sum += *values++;
    return sum;
}

BUG(private_through_pointer, "out-of-bounds access at offset 16 of a private array, which has 16 bytes")
{
    int table[4] = {1, GID, 3, 4};
    out[GID] = sum_of(table, in[5]);
}

BUG(private_large, "out-of-bounds index 300 of a private array of 300 elements")
{
    int table[300];
    for (int i = 0; i < 300; i++)
        table[i] = i;
    out[GID] = table[in[GID] + 45];
}

BUG(private_member, "out-of-bounds index 3 of a private array of 3 elements")
{
    record records[2] = {{1, {1, 2, 3}}, {2, {4, 5, GID}}};
    out[GID] = records[0].values[in[GID] % 4];
}

BUG(private_halves, "out-of-bounds access at offset 8 of a private array, which has 8 bytes")
{
    ushort halves[4] = {0, 0, 0, GID};
    out[GID] = vload_half(in[GID] % 5, (half *)halves);
}

constant int weights[3] = {1, 2, 1};

BUG(constant_table, "out-of-bounds index 3 of an array of 3 elements") { out[GID] = weights[in[GID] % 4]; }

/* Local arrays */

BUG(local_into_next, "out-of-bounds index 64 of a local array of 64 elements")
{
    local int a[64], b[64];
    a[LID] = b[LID] = in[GID];
    SYNC;
    out[GID] = a[LID + 1] + b[LID];
}

BUG(local_into_previous, "out-of-bounds index -1 of a local array")
{
    local int a[64], b[64];
    a[LID] = b[LID] = in[GID];
    SYNC;
    out[GID] = a[LID] + b[LID - 1];
}

BUG(local_into_next_row, "out-of-bounds index 8 of a local array of 8 elements")
{
    local int tile[9][8];
    tile[LID / 8][LID % 8] = tile[8][0] = 1;
    SYNC;
    out[GID] = tile[LID / 8][LID % 8 + 1];
}

BUG(local_argument_into_next, "out-of-bounds access at offset 256 of a local array, which has 256 bytes")
{
    first[LID] = second[LID] = in[GID];
    SYNC;
    out[GID] = first[LID + 1] + second[LID];
}

BUG(local_vector_into_next, "out-of-bounds access at offset 252 of a local array")
{
    local int a[64], b[64];
    a[LID] = b[LID] = in[GID];
    SYNC;
    out[GID] = vload2(0, a + LID).y + b[LID];
}

/* Races */

BUG(neighbours_add_to_one_cell, "race:") { out[GID / 4] += 1; }
BUG(neighbours_write_one_cell, "race:") { out[GID / 2] = GID; }
BUG(groups_write_one_place, "race:") { out[LID] = GID; }
BUG(sum_without_atomics, "race:") { out[0] += in[GID]; }
BUG(filter_in_place, "race:") { in[GID] = in[min(GID + 1, 255)] + 1; }

BUG(few_add_to_one_cell, "race:")
{
    if (GID < 4)
        out[0] += 1;
}

BUG(two_write_one_cell, "race:")
{
    if (GID < 2)
        out[0] = GID + 1;
}

BUG(neighbours_swap, "race:")
{
    first[LID] = in[GID];
    out[GID] = first[LID ^ 1];
}

BUG(no_barrier_before_write, "race:")
{
    first[LID] = in[GID];
    SYNC;
    first[LID] = first[(LID + 1) % 64];
    SYNC;
    out[GID] = first[LID];
}

BUG(reduction_without_last_barriers, "race:")
{
    first[LID] = in[GID];
    for (int step = 32; step; step /= 2) {
        if (step >= 4)
            SYNC;
        if (LID < step)
            first[LID] += first[LID + step];
    }
    if (!LID)
        out[get_group_id(0)] = first[0];
}

BUG(barrier_of_wrong_memory, "race:")
{
    in[GID] = LID + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = in[GID ^ 32];
}

BUG(barrier_across_groups, "race:")
{
    in[GID] = 7;
    SYNC;
    out[GID] = in[GID % 128];
}

BUG(plain_read_of_counter, "race:")
{
    atomic_inc(out);
    in[GID] = *out;
}

BUG(sum_read_too_early, "race:")
{
    if (LID)
        return;
    int guess = 0, seen;
    while ((seen = atomic_cmpxchg(out, guess, guess + 1)) != guess)
        guess = seen;
    in[GID] = *out;
}

/* Barriers */

BUG(barrier_of_some_items, "only some lanes of the thread reach the barrier")
{
    if (in[GID] % 8 != 3)
        SYNC;
    out[GID] = 1;
}

BUG(barrier_after_return, "ended without reaching")
{
    if (LID >= 32)
        return;
    SYNC;
    out[GID] = 1;
}

/* Values that nothing has written */

BUG(variable_set_on_one_path, "uninitialized value is written to memory: nothing has written the variable")
{
    int value;
    if (in[GID] > 3)
        value = 7;
    out[GID] = value;
}

BUG(sum_never_cleared, "uninitialized value is written to memory")
{
    float sum;
    for (int i = 0; i < 4; i++)
        sum += in[i];
    out[GID] = sum;
}

BUG(variable_decides_branch, "uninitialized value")
{
    int found;
    for (int i = 0; i < 4; i++)
        if (in[i] == GID)
            found = 1;
    if (found)
        out[GID] = 1;
}

BUG(variable_forms_address, "uninitialized value forms an address")
{
    int index;
    if (in[GID] % 2)
        index = 1;
    out[GID] = in[index & 3];
}

BUG(pointer_set_on_one_path, "uninitialized value forms an address")
{
    local int *cell;
    if (in[GID])
        cell = first + LID;
    *cell = 1;
}

BUG(private_partly_filled, "uninitialized value is written to memory")
{
    int table[8];
    for (int i = 0; i < 7; i++)
        table[i] = in[i];
    out[GID] = table[in[GID] % 8];
}

BUG(large_private_partly_filled, "uninitialized value is written to memory")
{
    int table[256];
    for (int i = 1; i < 256; i++)
        table[i] = i;
    out[GID] = table[in[GID]];
}

BUG(component_never_set, "uninitialized value is written to memory")
{
    int4 v;
    v.xyz = GID;
    out[GID] = v.x + v.w;
}

BUG(member_never_set, "uninitialized value is written to memory")
{
    record r;
    r.tag = r.values[0] = 1;
    out[GID] = r.tag + r.values[1];
}

BUG(local_halo_never_loaded, "nothing has written offset 256 of local memory")
{
    local int tile[65];
    tile[LID] = in[GID];
    SYNC;
    out[GID] = tile[LID] + tile[LID + 1];
}

BUG(local_counter_never_cleared, "which nothing has written") { out[GID] = atomic_inc(&first[LID % 4]); }
BUG(buffer_never_written, "nothing has written offset 0 of argument fresh") { out[GID] = fresh[GID] + 1; }
BUG(bins_never_cleared, "argument fresh, which nothing has written") { atomic_inc(&fresh[in[GID] % 16]); }

/* Division */

BUG(divide_by_zero, "integer division by zero") { out[GID] = 100 / in[GID]; }
BUG(remainder_by_zero, "integer division by zero") { out[GID] = (uint)GID % (uint)in[0]; }
BUG(divide_long_by_zero, "integer division by zero") { out[GID] = ((long)GID << 33) / in[GID] >> 4; }

/* Images */

IMAGE_BUG(image_read_past_edge, "no sampler: x is 16, and the image ends at 16")
{
    out[GID] = read_imagei(ints, (int2)(GID % 16 + 1, GID / 16)).x;
}

IMAGE_BUG(image_read_above_top, "no sampler: y is -1")
{
    out[GID] = 255 * read_imagef(floats, (int2)(GID % 16, GID / 16 - 1)).x;
}

IMAGE_BUG(floats_read_as_integers, "read of the wrong type") { out[GID] = read_imageui(floats, (int2)(0)).x; }

IMAGE_BUG(integers_sampled_as_floats, "read of the wrong type")
{
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[GID] = read_imagef(ints, nearest, (int2)(GID, 0)).x;
}

IMAGE_BUG(integers_written_to_floats, "write of the wrong type")
{
    write_imagei(target, (int2)(GID % 16, GID / 16), GID);
}

IMAGE_BUG(neighbours_write_one_pixel, "race:")
{
    write_imagef(target, (int2)(GID % 16 / 2, GID / 16), GID / 255.0f);
}
