/* Kernels whose threads wait for each other. Each ends on a GPU that holds those threads at once. */

/* All groups meet at a counter, `rounds` times. Between meetings each reads what the next group wrote. */
kernel void meet(global uint *arrived, global uint *slots, global uint *out, uint rounds)
{
    uint group = get_group_id(0), groups = get_num_groups(0), sum = 0;
    for (uint round = 0; round < rounds; round++) {
        if (get_local_id(0) == 0) {
            slots[round * groups + group] = round + group;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_inc(arrived);
            while (atomic_add(arrived, 0) < (round + 1) * groups) {
            }
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        sum += ((volatile global uint *)slots)[round * groups + (group + 1) % groups];
    }
    out[get_global_id(0)] = sum;
}

/* The same meeting, but then every group writes one place. */
kernel void meet_and_race(global uint *arrived, global uint *out)
{
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        while (atomic_add(arrived, 0) < get_num_groups(0)) {
        }
        out[0] = get_group_id(0) + 1;
    }
}

/* Each even group waits for the next, in a loop that holds a barrier. Every work item keeps an array that is too
 * large for registers, and so lies in memory that the thread's id selects. */
kernel void pairs(global uint *ready, global uint *out, uint pick)
{
    local uint seen;
    volatile uint kept[300];
    uint group = get_group_id(0);
    kept[pick] = get_global_id(0);
    if (get_local_id(0) == 0 && group % 2)
        atomic_xchg(ready + group, 1);
    uint done;
    do {
        if (get_local_id(0) == 0)
            seen = atomic_add(ready + (group | 1), 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        done = seen;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!done);
    out[get_global_id(0)] = kept[pick];
}

/* The sub-groups of a group pass a counter around, from the last to the first, with plain reads and no barrier. */
__attribute__((intel_reqd_sub_group_size(16))) kernel void relay(volatile global uint *counters, global uint *out,
                                                                 uint pick)
{
    volatile global uint *counter = counters + get_group_id(0);
    volatile uint kept[300];
    uint count = get_num_sub_groups(), place = count - 1 - get_sub_group_id();
    kept[pick] = get_global_id(0);
    for (uint turn = place; turn < 3 * count; turn += count) {
        while (*counter != turn) {
        }
        if (get_sub_group_local_id() == 0)
            atomic_inc(counter);
    }
    out[get_global_id(0)] = kept[pick];
}

/* The first sub-group waits for the second, which instead writes to an address where there is no memory. */
__attribute__((intel_reqd_sub_group_size(16))) kernel void abandoned(global uint *flag, ulong address)
{
    if (get_sub_group_id() == 1)
        *(global uint *)address = 1;
    else
        while (!atomic_add(flag, 0)) {
        }
}
