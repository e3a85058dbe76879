// Kernels whose work items exchange data, or diverge. Each work item has one input and one output.

#define ITEM                                                                  \
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0), v = in[i]; \
    uint lane = get_sub_group_local_id(), size = get_max_sub_group_size()
#define KERNEL(name, simd) \
    __attribute__((intel_reqd_sub_group_size(simd))) kernel void name(global const int *in, global int *out, int n)

#define REDUCTIONS(name, simd)                                                                           \
    KERNEL(name, simd)                                                                                   \
    {                                                                                                    \
        ITEM;                                                                                            \
        out[i] = sub_group_reduce_add(v) ^ sub_group_reduce_min(v) ^ sub_group_scan_exclusive_max(v) ^   \
                 as_int(sub_group_reduce_add(v * 0.3f)) ^ sub_group_scan_inclusive_add((long)v << 9) >> 20; \
    }
REDUCTIONS(reductions8, 8)
REDUCTIONS(reductions16, 16)
REDUCTIONS(reductions32, 32)

// The index is bounded, unbounded, the same in all lanes, or a constant.
#define SHUFFLES(name, simd)                                                                               \
    KERNEL(name, simd)                                                                                     \
    {                                                                                                      \
        ITEM;                                                                                              \
        int sum = intel_sub_group_shuffle(v, v & simd - 1) + intel_sub_group_shuffle_xor(v * 3, 1);        \
        for (int k = 0; k < n; k++)                                                                        \
            sum = 5 * sum + sub_group_broadcast(v, k) + intel_sub_group_shuffle(sum, (lane + k) % size) +  \
                  intel_sub_group_shuffle_down(v, sum, k) + intel_sub_group_shuffle_xor(v, k);             \
        out[i] = sum + intel_sub_group_shuffle_up(sum, v, 3) + intel_sub_group_shuffle((short)v, size - 1 - lane); \
    }
SHUFFLES(shuffles8, 8)
SHUFFLES(shuffles16, 16)
SHUFFLES(shuffles32, 32)

// On each path the value is the same in all lanes.
KERNEL(uniform_on_each_path, 16)
{
    ITEM;
    int rare = 0;
    if (v % 3 == 0) {
        rare = n;
        out[i] = v;
    }
    int sum = sub_group_reduce_add(rare);
    if (v % 3)
        out[i] = sum;
}

KERNEL(loop_of_votes, 32)
{
    ITEM;
    int steps = 0;
    for (uint left = v & 0xFFFF; sub_group_any(left > 9); steps++)
        left = left & 1 ? left / 3 : left - left / 4;
    out[i] = steps + (sub_group_all(v > -2000000000) << 8);
}

KERNEL(blocks, 16)
{
    int first = (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * get_num_sub_groups() + get_sub_group_id();
    uint4 v = intel_sub_group_block_read4((global const uint *)in + first / 4 * 64);
    intel_sub_group_block_write((global uint *)out + first * 16, v.x + 3 * v.y + 5 * v.z + 7 * v.w);
}

KERNEL(local_exchange, 32)
{
    ITEM;
    local int shared[256];
    local int *own = shared + get_sub_group_id() * size;
    for (int k = 0; k < n; k++) {
        if (lane == k)
            own[0] = v;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        v += own[0] ^ lane;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = v;
}

// Intel's compiler makes one atomic of a sub-group's.
KERNEL(merged_atomics, 32)
{
    ITEM;
    local int count;
    if (!get_local_id(0) && !get_local_id(1))
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int place = v & 4 ? atomic_inc(&count) : 0;
    atomic_add(out + 1, place);
    atomic_max(out + 2, v);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i > 2)
        out[i] = count;
}

KERNEL(divergent, 32)
{
    ITEM;
    uchar steps = 0;
    long product = 1;
    for (uint x = v & 1023; x > 1 && steps < 40; steps++)
        if (x & 1) {
            x = 3 * x + 1;
            product *= in[x & 63] | 1;
        } else {
            x /= 2;
        }
    out[i] = steps + lane + (product >> 30);
}

// Reads at constant distances in a loop, some of which leave the buffer.
KERNEL(runs_of_reads, 16)
{
    ITEM;
    global const uchar *bytes = (global const uchar *)in;
    int sum = 0, last = 4 * get_global_size(0) * get_global_size(1) - 1;
    for (int k = 0; k < n; k++) {
        int at = k ? (uint)(v + 77 * k) % last : last - lane;
        for (int j = 0; j < 11; j++)
            sum = 3 * sum + bytes[at + j];
    }
    out[i] = sum;
}

// It needs more registers than there are.
KERNEL(spills, 32)
{
    ITEM;
    int kept[36];
#pragma unroll
    for (int k = 0; k < 36; k++)
        kept[k] = v * k;
    for (int round = 0; round < n; round++)
#pragma unroll
        for (int k = 0; k < 36; k++)
            kept[k] += kept[(k + 7) % 36] >> 3;
    out[i] = kept[0] ^ kept[35];
}
